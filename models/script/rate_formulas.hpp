#pragma once

#include "models/payoff.hpp"
#include "models/script/observation.hpp"

namespace ulam::script {

/// The observation's value in an event at one of its times that are not past. A compounded rate
/// adds an event of its own, so call this before those that read it. Throws `FieldError`.
Value record_observation(const Observation& observation, Payoff& payoff);

}  // namespace ulam::script
