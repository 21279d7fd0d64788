#pragma once

#include <array>
#include <span>

#include "engine/runtime/layout.hpp"

namespace ulam {

/// One estimate from each independent replicate of a simulation.
using ReplicateMeans = std::array<double, replicates>;

double mean_of(const ReplicateMeans& means);
/// The standard error of their mean, from their spread alone.
double spread_of_mean(const ReplicateMeans& means);
/// The standard error of their mean: from their spread, and a little more where they are skewed.
double standard_error_of(const ReplicateMeans& means);

inline constexpr std::size_t most_controls = 3;

/// `means`, less as much of some control variates of mean zero as helps. The other replicates
/// choose each one's share, so that there is no bias, and chance cannot narrow the spread.
ReplicateMeans controlled(const ReplicateMeans& means, std::span<const ReplicateMeans> controls);

}  // namespace ulam
