find_path(CEREAL_INCLUDE_DIR cereal/cereal.hpp REQUIRED)

target_sources(ulam_engine PRIVATE
  checkpoint.cpp
  local_team.cpp
  messages.cpp
  share_out.cpp
  shared_exposure.cpp
  shared_pricing.cpp
  shared_scenarios.cpp
  team.cpp)
target_include_directories(ulam_engine SYSTEM PRIVATE ${CEREAL_INCLUDE_DIR})
