ulam_test(validation SOURCES choice.cpp validation.cpp LIBRARIES ulam_test_support)
