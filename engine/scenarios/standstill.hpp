#pragma once

#include <span>

#include "engine/grid.hpp"
#include "engine/plan.hpp"

/// Time passes inside the simulation. For the first years of each path the market's clock stands
/// still: nothing drifts, diffuses, jumps or is discounted, while the trade's own dates go by. So
/// any product takes its fixings and makes its payments, with no code of its own. The market's
/// curves and surfaces start when the standstill ends.
namespace ulam {

/// With labels. If `years` is not 0, its first term is the length of the standstill, at first 0,
/// and steps end at `closes` wherever the spot is watched continuously. Throws `FieldError`.
Recording record_for_standstill(const Position& position, RecordingOptions options, double years,
                                std::span<const double> closes);

/// It serves with the standstill and without, so that both take the same draws.
Grid grid_for_standstill(Recording& recording, double years, const Settings& settings);

/// The places of the curves that follow the market's clock, and not the trade's.
std::vector<std::size_t> market_curves(const Recording& recording);

/// Makes a curve start after `years`. Until then, a yield steers the spot along `route`.
void delay(ir::Curve& curve, double years, std::span<const ir::Curve::Node> route = {});

}  // namespace ulam
