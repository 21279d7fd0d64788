#pragma once

#include "models/script/contract.hpp"

namespace ulam::script {

/// The size of a typical large payment, right to within a factor of a few.
double typical_payment(const Contract& contract);

}  // namespace ulam::script
