#pragma once

#include <optional>

#include "models/payoff.hpp"
#include "models/trade/market_index.hpp"

namespace ulam {

/// The mean length in years of the returns that a payoff caps, floors or compares, if they start
/// from levels that it fixes on later dates, as a cliquet's and a forward start's do.
std::optional<double> period_of_returns(const Recording& recording);

/// Records a position. A rough volatility is as rough within a day as within a year, so under such
/// a model each of those returns gets many steps, and the model's kernel is laid out for them.
Recording record_position(const Position& position, const RecordingOptions& options);

}  // namespace ulam
