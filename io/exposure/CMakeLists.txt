target_sources(ulam_output PRIVATE counterparties.cpp netting_sets.cpp)
