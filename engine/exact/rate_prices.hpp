#pragma once

#include "engine/greeks/estimate.hpp"
#include "engine/job/results.hpp"
#include "models/rates/cash_flows.hpp"
#include "models/trade/market_index.hpp"

/// Prices and Greeks of rate products, which need no paths.
namespace ulam {

Price price_of(const rates::CashFlows& trade, const rates::RateMarket& market);

/// Sets the outcome of each rate product among `trades`, and returns their positions.
std::vector<std::size_t> price_on_curves(std::span<const Trade> trades, const MarketIndex& index,
                                         unsigned threads, std::span<Outcome> outcomes);

/// A trade's payments, and the currency pair that it is on, if any.
struct RatePosition {
    rates::CashFlows flows;
    std::string pair;
};

/// Each trade's Greeks, in the order of their keys, by central differences. Each bumped market is
/// bootstrapped and fitted again, once for all the trades. A Greek whose bump is refused is NaN.
std::vector<std::vector<GreekEstimate>> greeks_on_curves(
    std::span<const RatePosition* const> trades, const rates::RateMarket& market, Greeks which,
    unsigned threads);

}  // namespace ulam
