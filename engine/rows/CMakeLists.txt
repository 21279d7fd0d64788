target_sources(ulam_engine PRIVATE draws.cpp)
