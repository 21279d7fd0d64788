ulam_test(exposure USES_PROGRAM SOURCES closed_forms.cpp command.cpp)
ulam_test(exposure_on_gpu SOURCES on_gpu.cpp LIBRARIES ulam_api ulam_io)
