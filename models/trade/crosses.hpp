#pragma once

#include "models/trade/market_index.hpp"

/// A cross is a pair of two foreign currencies, and so the ratio of two exchange rates: its legs.
/// Volatilities here are those at the money, of a year.
namespace ulam {

/// The volatility that its legs give a cross. Nothing if `name` is no cross, or a leg has none.
std::optional<double> vol_of_legs(const MarketIndex& index, std::string_view name);
/// The volatility that the market gives a pair, if any.
std::optional<double> vol_of_pair(const MarketIndex& index, const std::string& name);

/// The correlation of two drivers, if one is a cross whose legs decide it. They do not if the
/// market itself correlates the cross with one of them.
std::optional<double> correlation_by_legs(const MarketIndex& index, std::string_view one,
                                          std::string_view other);

}  // namespace ulam
