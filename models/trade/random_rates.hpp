#pragma once

#include "models/trade/market_index.hpp"
#include "models/trade/refits.hpp"

/// Which of a market's Hull–White models a simulated trade feels. All of these throw `FieldError`.
namespace ulam {

/// Gives `own`, a trade's part of the index's market, the short rates of its currency and of its
/// underlyings'.
void join_short_rates(const MarketIndex& index,
                      const std::shared_ptr<const rates::RateMarket>& curves,
                      const std::shared_ptr<Refits>& refits, Market& own);

/// Takes the random rates away from a payoff on one date, if a volatility stands for them exactly
/// and `terms` is not null. A volatility that the trade brings along is an implied one.
void fit_to_trade(const Terms* terms, bool has_own_vol, Market& own);

}  // namespace ulam
