# The tests of what users link see only the public headers and the shared library.
add_executable(first_price consumer/first_price.cpp)
add_executable(main_jobs consumer/main_jobs.cpp)
target_link_libraries(first_price PRIVATE Ulam::ulam)
target_link_libraries(main_jobs PRIVATE Ulam::ulam)
add_test(NAME first_price COMMAND first_price)
set_tests_properties(first_price PROPERTIES PASS_REGULAR_EXPRESSION "^10\\.4[3-7]")
add_test(NAME main_jobs COMMAND main_jobs)

if(TARGET Ulam::quantlib)
  ulam_test(quantlib_adapter SOURCES adapter.cpp LIBRARIES Ulam::quantlib)
endif()
