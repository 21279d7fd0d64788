add_library(ulam_output STATIC
  ../markets/market_writer.cpp
  escape.cpp
  formats.cpp
  sink.cpp
  text_table.cpp)
target_compile_definitions(ulam_output PUBLIC ULAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ulam_output PUBLIC ulam_engine ulam_io PRIVATE Boost::headers PNG::PNG)
