target_sources(ulam_io PRIVATE assets.cpp barrier.cpp bond.cpp cross_currency.cpp elements.cpp
  envelope.cpp leg.cpp leg_trades.cpp notionals.cpp period_fit.cpp portfolio.cpp rate_options.cpp
  schedule.cpp scripts.cpp settlement.cpp share_strike.cpp swap.cpp trade.cpp)
