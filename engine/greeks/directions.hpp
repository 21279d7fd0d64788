#pragma once

#include <vector>

#include "engine/greeks/inputs.hpp"
#include "engine/sensitivity.hpp"
#include "models/market.hpp"

namespace ulam {

/// The points of a finite difference. All are of second order but `forward`, which is of first.
enum class Stencil : std::uint8_t { central, upward, downward, forward };

/// A first-order sensitivity: the derivative along `move`.
struct Direction {
    SensitivityKey key;
    /// Among the trade's underlyings, or −1.
    int asset;
    Move move = {};
    /// A bump that is small, and not lost in the noise.
    double step = 0;
    Stencil stencil = Stencil::central;
    /// Differences of prices have less noise for the time than the adjoint, for the derivative
    /// along it and for the second derivative.
    bool first_by_prices = false;
    bool second_by_prices = false;
};

/// In the order of their keys. Without `every`, only delta, vega, rho and theta.
std::vector<Direction> directions_of(const MarketInputs& inputs, const Market& market, bool every);

}  // namespace ulam
