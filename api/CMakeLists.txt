add_library(ulam_api STATIC
  cost.cpp engine.cpp explain.cpp exposure.cpp numeric_terms.cpp paths.cpp risk.cpp scenarios.cpp
  solve.cpp validate.cpp)
target_link_libraries(ulam_api PUBLIC ulam_cpu_ref ulam_engine ulam_gpu PRIVATE Boost::headers)
