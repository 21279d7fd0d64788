target_sources(ulam_output PRIVATE scenario_reader.cpp)
