find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS unit_test_framework)

# The time of a test is in the libraries, and that of compiling it mostly in the optimiser.
add_compile_options($<IF:$<BOOL:${ULAM_SANITIZE}>,-Og,$<$<CONFIG:Release>:-O1>>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 then finds faults that are not there, in std::variant, std::string and Boost.
  add_compile_options(-Wno-maybe-uninitialized)
endif()

add_library(ulam_test_main OBJECT main.cpp)
target_compile_definitions(ulam_test_main PUBLIC BOOST_TEST_DYN_LINK)
target_link_libraries(ulam_test_main PUBLIC ulam_options Boost::unit_test_framework)

add_library(ulam_test_support STATIC support/books.cpp support/device_checks.cpp
  support/random_programs.cpp)
target_compile_definitions(ulam_test_support PUBLIC BOOST_TEST_DYN_LINK)
target_link_libraries(ulam_test_support PUBLIC ulam_api Boost::unit_test_framework)

# A unity build is made from scratch, and there the tests' headers cost more than their code. All
# that share a precompiled header must be compiled alike, so programs too get -fPIC.
if(CMAKE_UNITY_BUILD)
  set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
  add_compile_options(-fPIC)
  target_precompile_headers(ulam_test_support PRIVATE
    <boost/test/unit_test.hpp> <models/market.hpp> <models/trade/trade.hpp>)
endif()

add_library(ulam_netting_checks STATIC support/netting_checks.cpp)
target_link_libraries(ulam_netting_checks PUBLIC ulam_test_support PRIVATE ulam_output)

# One executable and one CTest test. Exit status 77 means that it could not run here.
function(ulam_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "USES_PROGRAM" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ulam_test_main ${arg_LIBRARIES})
  if(CMAKE_UNITY_BUILD)
    target_precompile_headers(test_${name} REUSE_FROM ulam_test_support)
  endif()
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${asan_options};${ubsan_options}")
  if(arg_USES_PROGRAM)
    target_include_directories(test_${name} SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
    target_compile_definitions(test_${name} PRIVATE ULAM_PROGRAM="$<TARGET_FILE:ulam>")
    add_dependencies(test_${name} ulam)
  endif()
endfunction()

add_test(NAME layers COMMAND ${PROJECT_SOURCE_DIR}/tests/layers)
add_test(NAME search_paths COMMAND ${PROJECT_SOURCE_DIR}/tests/search_paths ${PROJECT_BINARY_DIR})

foreach(folder models dates script engine gpu cpu_ref io api scenarios risk exposure calibration page
    tools library python fuzz)
  add_subdirectory(${folder})
endforeach()
