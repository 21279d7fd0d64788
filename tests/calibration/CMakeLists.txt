ulam_test(calibration USES_PROGRAM SOURCES command.cpp fits.cpp LIBRARIES ulam_test_support)
