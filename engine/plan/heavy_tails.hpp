#pragma once

#include "engine/plan/plan.hpp"

/// Where σ√T is large, paths too rare to be drawn carry the forward.
namespace ulam {

/// The mixture that brings those paths in, if this plan, which has none, needs one.
std::optional<MeasureChange> mixture_for(const Plan& plan);

/// Whether the measure's spots can be too large for a float.
bool overflows_float(const MeasureChange& measure);

/// Whether the program uses a running maximum for more than comparisons. Each level that a spot
/// can reach then adds as much to the value, however far beyond a mixture's ceiling.
bool pays_a_maximum(const ir::Program& program);

/// If the market has such paths: the warning for a plan that may depend on them.
std::optional<std::string> tail_warning(const Plan& plan);

}  // namespace ulam
