ulam_test(exposure USES_PROGRAM SOURCES closed_forms.cpp command.cpp)
ulam_test(rate_exposure SOURCES rates.cpp LIBRARIES ulam_netting_checks)
ulam_test(exposure_on_gpu SOURCES on_gpu.cpp LIBRARIES ulam_netting_checks ulam_io)
