target_sources(ulam_engine PRIVATE
  effort.cpp
  grid.cpp
  odd_quotes.cpp
  plan.cpp
  runs.cpp
  templates.cpp
  training.cpp)
