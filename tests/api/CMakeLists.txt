ulam_test(validation SOURCES choice.cpp validation.cpp LIBRARIES ulam_test_support)
ulam_test(teams SOURCES teams.cpp threads.cpp LIBRARIES ulam_test_support)
