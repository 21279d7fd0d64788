ulam_test(command_line USES_PROGRAM SOURCES command_line.cpp LIBRARIES ulam_api)
