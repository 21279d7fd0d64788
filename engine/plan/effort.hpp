#pragma once

#include "engine/plan/plan.hpp"

/// About how long one core takes over a trade. Measured on a Xeon with AVX-512 and all cores busy.
namespace ulam {

/// Seconds for one draw, and about what it costs to settle one more trade on a path.
inline constexpr double seconds_a_draw = 1.45e-9;
/// An adjoint's time, over its price's.
inline constexpr double adjoint_cost = 3;
/// The fewest paths for a trade's Greeks, unless the paths are given.
inline constexpr std::uint64_t fewest_greeks_paths = 131'072;

/// The paths that a trade typically needs for its tolerance, unless they are given.
double guess_paths(const Plan& plan, const Settings& settings);

/// The paths that a trade's Greeks typically need, unless they are given.
double guess_greeks_paths(const Plan& plan, const Settings& settings);
/// Whether Greeks are given so few paths that most of their time is the host's.
bool is_greeks_draft(const Settings& settings);
/// How many exercise rules a trade's Greeks are at first averaged over.
int rules_for_greeks(const Plan& plan);

double seconds_a_path(const Simulation& simulation);

/// Seconds for a trade's exercise rule, dual bound and Greeks, which no two trades share.
double seconds_beyond_paths(const Trade& trade, const Plan& plan, const Settings& settings);

}  // namespace ulam
