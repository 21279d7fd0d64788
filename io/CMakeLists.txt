find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

add_library(ulam_io STATIC
  book.cpp
  book_builder.cpp
  columns.cpp
  convert.cpp
  csv.cpp
  csv_book.cpp
  json.cpp
  json_book.cpp
  market_reader.cpp
  parse_date.cpp
  parse_number.cpp
  record.cpp
  spelling.cpp
  table.cpp
  text.cpp
  trade_reader.cpp)
target_include_directories(ulam_io SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(ulam_io PUBLIC ulam_models)

add_subdirectory(output)
