target_sources(ulam_models PRIVATE
  cash_flows.cpp
  coupons.cpp
  exercise.cpp
  growth.cpp
  indices.cpp
  layout.cpp
  market_curves.cpp
  periods.cpp
  quoted_swaps.cpp
  rate_market.cpp
  short_rate.cpp
  spot_variance.cpp
  valuation.cpp)
