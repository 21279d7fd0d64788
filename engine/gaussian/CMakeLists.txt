target_sources(ulam_engine PRIVATE program.cpp)
