# The page's charts are drawn with D3's modules, from Debian's packages or conda-forge's. They go
# into the program with their licences. Each module comes after those that it needs.
set(d3_modules array collection color format interpolate time time-format scale selection axis path shape)
find_path(D3_MODULES_DIR d3-scale/dist/d3-scale.min.js
  PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH /usr
  PATH_SUFFIXES lib/node_modules/d3/node_modules share/nodejs)
set(page_files "")
if(D3_MODULES_DIR)
  foreach(module IN LISTS d3_modules)
    file(READ ${D3_MODULES_DIR}/d3-${module}/dist/d3-${module}.min.js text)
    string(APPEND d3 "${text}\n")
    set(licence ${D3_MODULES_DIR}/d3-${module}/LICENSE)
    if(NOT EXISTS ${licence})
      set(licence ${D3_MODULES_DIR}/../doc/node-d3-${module}/copyright)
    endif()
    if(NOT EXISTS ${licence})
      message(STATUS "${licence} is missing, so there is no `ulam live`")
      set(d3 "")
      break()
    endif()
    file(READ ${licence} text)
    string(APPEND licences "d3-${module}\n\n${text}\n\n")
  endforeach()
else()
  message(STATUS "D3 was not found, so there is no `ulam live`")
endif()
if(NOT "${d3}" STREQUAL "")
  string(APPEND page_files "{\"d3.js\", R\"ulam(${d3})ulam\"},\n")
  string(APPEND page_files "{\"licences.txt\", R\"ulam(${licences})ulam\"},\n")
  file(GLOB files CONFIGURE_DEPENDS page/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND page_files "{\"${name}\", R\"ulam(${text})ulam\"},\n")
  endforeach()
endif()
configure_file(page_files.cpp.in page_files.cpp @ONLY)

add_library(ulam_live STATIC
  book_view.cpp desk.cpp exposure_view.cpp moved_book.cpp question.cpp replay_view.cpp
  script_view.cpp server.cpp stage.cpp worker.cpp ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
target_include_directories(ulam_live SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(ulam_live PUBLIC ulam_commands Boost::headers)
# Beast is slow to compile, and the page is edited far more often than any of the code.
set_source_files_properties(server.cpp ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
