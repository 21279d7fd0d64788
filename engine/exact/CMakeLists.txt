target_sources(ulam_engine PRIVATE
  american.cpp
  exact_batch.cpp
  exact_greeks.cpp
  exact_price.cpp
  exact_trade.cpp
  fourier.cpp
  grid_nodes.cpp
  grid_problem.cpp
  grid_steps.cpp
  pending_values.cpp
  quote_greeks.cpp
  rate_bumps.cpp
  rate_prices.cpp
  valuer.cpp
  vanilla.cpp)
