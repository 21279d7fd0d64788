target_sources(ulam_models PRIVATE
  decisions.cpp
  knock.cpp
  normal_law.cpp
  offers.cpp
  payoff.cpp
  regressors.cpp
  replay.cpp
  variance_reduction.cpp)
