find_package(SQLite3 REQUIRED)

target_sources(ulam_output PRIVATE database.cpp differences.cpp stored_result.cpp)
target_include_directories(ulam_output SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(ulam_output PRIVATE ${SQLite3_LIBRARIES})
