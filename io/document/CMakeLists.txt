find_path(XLSXWRITER_INCLUDE_DIR xlsxwriter.h REQUIRED)
find_library(XLSXWRITER_LIBRARY xlsxwriter REQUIRED)

target_sources(ulam_output PRIVATE
  arrow.cpp
  document.cpp
  for_people.cpp
  for_programs.cpp
  table.cpp
  workbook.cpp)
target_include_directories(ulam_output SYSTEM PRIVATE ${XLSXWRITER_INCLUDE_DIR})
target_link_libraries(ulam_output PRIVATE ${XLSXWRITER_LIBRARY})
