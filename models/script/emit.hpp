#pragma once

#include <map>

#include "models/script/contract.hpp"

namespace ulam::script {

/// Records the contract's events. `given` are the variables that other events keep.
/// Throws `FieldError`.
void emit(Contract& contract, const std::map<int, Value>& given, bool regress_on_spots,
          Payoff& payoff);

}  // namespace ulam::script
