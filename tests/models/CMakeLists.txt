ulam_test(models SOURCES markets.cpp LIBRARIES ulam_test_support)
