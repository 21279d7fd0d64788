target_sources(ulam_output PRIVATE
  pnl_output.cpp
  scenario_reader.cpp
  shared_parts.cpp
  stress_output.cpp)
