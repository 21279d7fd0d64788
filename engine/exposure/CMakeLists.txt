target_sources(ulam_engine PRIVATE
  bundles.cpp
  dates.cpp
  drivers.cpp
  exposure.cpp
  least_squares.cpp
  measures.cpp
  members.cpp
  plain.cpp
  regressed.cpp
  spots.cpp
  trace.cpp
  watch.cpp)
