target_sources(ulam_engine PRIVATE
  bundles.cpp
  common_paths.cpp
  conversion_paths.cpp
  credit.cpp
  dates.cpp
  drivers.cpp
  exposure.cpp
  formula_trade.cpp
  least_squares.cpp
  measures.cpp
  members.cpp
  regressed.cpp
  shared_exposure.cpp
  spots.cpp
  trace.cpp
  watch.cpp)
