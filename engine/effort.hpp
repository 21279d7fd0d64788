#pragma once

#include "engine/plan.hpp"

/// About how long one core takes over a trade. Measured on a Xeon with AVX-512 and all cores busy.
namespace ulam {

/// Also about what it costs to settle one more trade on a path.
inline constexpr double seconds_a_draw = 1.45e-9;

/// What a trade typically needs for its tolerance, unless the paths are given.
double guess_paths(const Plan& plan, const Settings& settings);

double seconds_a_path(const Simulation& simulation);

/// For its exercise rule, dual bound and Greeks, which no two trades share.
double seconds_beyond_paths(const Trade& trade, const Plan& plan, double paths,
                            const Settings& settings);

}  // namespace ulam
