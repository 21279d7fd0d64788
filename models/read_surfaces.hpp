#pragma once

#include <string>
#include <vector>

#include "models/market.hpp"
#include "models/products.hpp"

namespace ulam {

/// In a trade's own market, gives each Black–Scholes underlying that has a surface the one
/// volatility of the trade's strike and expiry. Without a strike of its own it takes the forward.
/// Returns warnings where a surface is not fully honoured. Throws `FieldError`.
std::vector<std::string> read_surfaces(const Terms& terms, Market& market);

/// Reads the same quotes after the forwards or the trade's expiry have moved. Throws `FieldError`.
void read_surfaces_again(const Terms& terms, Market& market);

}  // namespace ulam
