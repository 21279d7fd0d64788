#pragma once

#include <vector>

#include "engine/greeks/inputs.hpp"
#include "engine/sensitivity.hpp"
#include "models/market.hpp"

namespace ulam {

/// A first-order sensitivity: the derivative along `move`.
struct Direction {
    SensitivityKey key;
    /// Among the trade's underlyings, or −1.
    int asset;
    Move move = {};
    /// A bump that is small, and not lost in the noise.
    double step = 0;
};

/// In the order of their keys. Without `every`, only delta, vega, rho and theta.
std::vector<Direction> directions_of(const MarketInputs& inputs, const Market& market, bool every);

}  // namespace ulam
