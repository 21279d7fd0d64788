ulam_test(kernels_on_host SOURCES kernel_cache.cpp on_host.cpp pacer.cpp
  LIBRARIES ulam_netting_checks ulam_io ${CMAKE_DL_LIBS})
target_compile_definitions(test_kernels_on_host PRIVATE ULAM_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
# The kernels call back for the normal quantile.
set_target_properties(test_kernels_on_host PROPERTIES ENABLE_EXPORTS ON)

ulam_test(kernels_on_gpu SOURCES on_gpu.cpp LIBRARIES ulam_test_support)

if(CUDAToolkit_FOUND)
  ulam_test(cuda_toolkit SOURCES toolkit.cpp LIBRARIES ulam_test_support)
  target_include_directories(test_cuda_toolkit SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

  add_library(failing_driver MODULE failing_driver.cpp)
  target_link_libraries(failing_driver PRIVATE ulam_options)
  target_include_directories(failing_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(failing_driver PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/failing_driver)
endif()
