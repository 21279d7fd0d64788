target_sources(ulam_models PRIVATE
  asset.cpp
  assets.cpp
  carry.cpp
  clock.cpp
  joint_model.cpp
  measure.cpp
  rate_coupling.cpp
  short_rates.cpp)
