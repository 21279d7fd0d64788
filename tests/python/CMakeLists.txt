if(NOT ULAM_PYTHON)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
foreach(suite calls payoffs talk ranks batches checkpoints manual studies on_gpu)
  add_test(NAME python_${suite}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider tests/python/test_${suite}.py
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python_${suite} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
