target_sources(ulam_output PRIVATE counterparties.cpp netting_sets.cpp netting_terms.cpp)
target_link_libraries(ulam_output PRIVATE pugixml::pugixml)
