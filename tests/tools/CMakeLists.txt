ulam_test(command_line USES_PROGRAM SOURCES command_line.cpp LIBRARIES ulam_api)
ulam_test(commands_on_gpu USES_PROGRAM SOURCES on_gpu.cpp LIBRARIES ulam_api)
