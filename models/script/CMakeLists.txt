target_sources(ulam_models PRIVATE script.cpp)
