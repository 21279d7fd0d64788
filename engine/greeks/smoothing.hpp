#pragma once

#include <span>

#include "engine/greeks/bandwidths.hpp"
#include "models/market/market_state.hpp"

namespace ulam {

/// Gives each of these conditions its derivative: a density of its gap, which the adjoint
/// multiplies by the difference that the condition makes. A path still takes one side of each, so
/// the value is not smoothed.
void attach_densities(Recording& recording, const Grid& grid,
                      std::span<const ConditionBandwidths> conditions);

/// Whether a span between two of the surface's times has next to no variance at the money.
bool has_quiet_span(const QuotedSurface& surface, double horizon);

/// A path's derivative in a step's variance v goes as 1/√v, so a step with none, such as a weekend
/// in business time, has no derivative to average. A volatility curve or a surface with such a span
/// has `share` of its variance spread evenly over the trade's life instead. Returns whether any had
/// one.
bool spread_some_variance(MarketState& market, const Grid& grid, double share);

}  // namespace ulam
