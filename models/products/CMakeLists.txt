target_sources(ulam_models PRIVATE
  past_fixings.cpp
  past_knocks.cpp
  rate_terms.cpp)
