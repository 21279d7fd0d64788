target_sources(ulam_engine PRIVATE
  attribution.cpp
  ledger.cpp
  passage.cpp
  revalue.cpp
  shock.cpp
  shocked_plain.cpp
  simulated.cpp
  staged_trade.cpp
  standstill.cpp
  stress.cpp)
