#pragma once

#include "engine/plan/plan.hpp"

/// Where σ√T is large, paths too rare to be drawn carry the forward.
namespace ulam {

/// The mixture that brings those paths in, if this plan, which has none, needs one.
std::optional<MeasureChange> mixture_for(const Plan& plan);

/// Whether a plan's deviations are too small for any mixture, whatever its payoff.
bool has_light_tails(const Plan& plan);

/// The scheme for a trade's scenarios: that of its price, unless they make its tail heavier. The
/// plans are plain ones, for today's market and for the scenario with the most volatility.
PathScheme scheme_for_moved_markets(const Price& price, const Plan& today, const Plan& moved);
/// The plan with the deviations that so much more volatility would about give it.
Plan with_more_volatility(Plan plan, double volatility);

/// Whether the measure's spots can be too large for a float.
bool overflows_float(const MeasureChange& measure);

/// Whether the program uses a running maximum for more than comparisons. Each level that a spot
/// can reach then adds as much to the value, however far beyond a mixture's ceiling.
bool pays_a_maximum(const ir::Program& program);

/// If the market has such paths: the warning for a plan that may depend on them.
std::optional<std::string> tail_warning(const Plan& plan);

}  // namespace ulam
