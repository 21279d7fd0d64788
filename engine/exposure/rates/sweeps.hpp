#pragma once

#include "engine/exposure/rates/noise_periods.hpp"
#include "engine/exposure/rates/state_tree.hpp"

namespace ulam::exposure {

/// Gives a set its sweeps, and returns which of the `NoisePeriods::slopes` each of their sums is
/// the adjoint of. Its rows are still provisional. The grown `tree` has the periods' stops.
std::vector<std::uint32_t> add_sweeps(gaussian::Set& set, const NoisePeriods& periods,
                                      const StateTree& tree);

}  // namespace ulam::exposure
