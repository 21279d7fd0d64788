ulam_test(command_line SOURCES command_line.cpp LIBRARIES ulam_api)
target_include_directories(test_command_line SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_compile_definitions(test_command_line PRIVATE ULAM_PROGRAM="$<TARGET_FILE:ulam>")
add_dependencies(test_command_line ulam)
