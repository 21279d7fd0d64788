ulam_test(validation SOURCES validation.cpp LIBRARIES ulam_test_support)
