#pragma once

#include "models/trade/market_index.hpp"

namespace ulam::exposure {

/// A recording that writes out each path's state. Its own events have no times yet.
struct Watched {
    Recording recording;
    /// The events that need the times of writing. The last is the program's last.
    std::vector<std::size_t> events = {};
    int martingales = 0;
    /// The outputs whose being exactly 0 sets a path apart, as when knocked out.
    int first_flag = 0;
    int end_flag = 0;
};

/// Records a trade to write each `rows::Output`. Its features are all that the trade's future
/// depends on, found in its program: spots, a stochastic volatility, short rates, the payoff's
/// states, and whatever the payoff compares.
Watched watch_trade(const Position& position, std::optional<double> exercises_per_year,
                    ir::TableCache& tables);

/// Writes the log return of the market's one underlying, and under random rates each
/// `rows::RateRow`.
Watched watch_spots(const Market& market, double horizon, ir::TableCache& tables);
/// Writes the spot of each of the market's underlyings.
Watched watch_levels(const Market& market, double horizon, ir::TableCache& tables);

}  // namespace ulam::exposure
