target_sources(ulam_engine PRIVATE
  conditioning.cpp
  effort.cpp
  excursions.cpp
  grid.cpp
  heavy_tails.cpp
  odd_quotes.cpp
  plan.cpp
  runs.cpp
  shift_response.cpp
  short_returns.cpp
  templates.cpp
  training.cpp)
