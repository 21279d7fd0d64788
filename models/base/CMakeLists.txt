target_sources(ulam_models PRIVATE
  errors.cpp
  implied_vol.cpp
  slips.cpp)
