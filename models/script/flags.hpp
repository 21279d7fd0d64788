#pragma once

#include "models/script/contract.hpp"

namespace ulam::script {

/// A flag that flips for good when something crosses a fixed level becomes a test of that thing's
/// running extreme. That is cheaper at each step, and lets trades with other levels share paths.
void turn_flags_into_extremes(Contract& contract);

}  // namespace ulam::script
