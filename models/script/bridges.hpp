#pragma once

#include <map>

#include "models/script/contract.hpp"

namespace ulam::script {

/// Records the events that watch the spot continuously, and rewrites the contract to read them
/// through new variables, whose values it returns. Throws `FieldError`.
std::map<int, Value> record_bridges(Contract& contract, Payoff& payoff);

}  // namespace ulam::script
