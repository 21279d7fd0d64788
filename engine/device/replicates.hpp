#pragma once

#include <array>

#include "engine/runtime/layout.hpp"

namespace ulam {

/// One estimate from each independent replicate of a simulation.
using ReplicateMeans = std::array<double, replicates>;

double mean_of(const ReplicateMeans& means);
/// The standard error of their mean, from their spread alone.
double spread_of_mean(const ReplicateMeans& means);
/// The standard error of their mean: from their spread, and a little more where they are skewed.
double standard_error_of(const ReplicateMeans& means);

/// `means`, less as much of a control variate of mean zero as helps. The other replicates choose
/// each one's share, so that there is no bias, and chance cannot narrow the spread.
ReplicateMeans controlled(const ReplicateMeans& means, const ReplicateMeans& control);

}  // namespace ulam
