target_sources(ulam_output PRIVATE groups.cpp histories.cpp history_file.cpp mapping.cpp)
