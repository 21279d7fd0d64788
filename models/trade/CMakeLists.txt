target_sources(ulam_models PRIVATE
  market_index.cpp
  read_surfaces.cpp
  template_key.cpp
  today.cpp
  trade.cpp
  wings.cpp)
