if(NOT ULAM_PYTHON)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(ULAM_SANITIZE STREQUAL address)
  # Python is not instrumented, so the runtime must be loaded first. Python and MPI leak at exit.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND environment ${asan_options}:detect_leaks=0 ${ubsan_options}
    LD_PRELOAD=${runtime}:libstdc++.so.6)
endif()
foreach(suite calls commands tables markets measures book_changes week diff exposure cva
    hybrid_exposure rates rate_scripts payoffs greeks talk ranks batches outputs guest checkpoints
    manual term_sheet fx model_risk studies live live_server on_gpu)
  add_test(NAME python_${suite}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider tests/python/test_${suite}.py
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python_${suite} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endforeach()
