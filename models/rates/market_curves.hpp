#pragma once

#include "models/market.hpp"

namespace ulam {

/// Checks a market's curves, indices and short rates, and copies each curve that
/// discounts a currency into that currency's `rate`, where all other products read it. A market
/// that was not read from a file needs this once its `curves` are set. Throws `FieldError`.
void build_curves(Market& market);

}  // namespace ulam
