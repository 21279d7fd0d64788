add_library(ulam_models STATIC
  assets.cpp
  errors.cpp
  ir/cholesky.cpp
  ir/curve.cpp
  ir/instruction.cpp
  ir/value.cpp
  knock.cpp
  market.cpp
  market_index.cpp
  payoff.cpp
  term_structure.cpp
  time.cpp
  trade.cpp)
target_link_libraries(ulam_models PUBLIC ulam_options)
