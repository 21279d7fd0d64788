#pragma once

#include <vector>

#include "engine/job/sensitivity.hpp"
#include "models/market/shift.hpp"

namespace ulam {

/// The points of a finite difference. All are of second order but `forward`, which is of first.
enum class Stencil : std::uint8_t { central, upward, downward, forward };

/// A first-order sensitivity: the derivative along some moves of the market, or in time.
struct BumpDirection {
    SensitivityKey key;
    /// The position among the trade's underlyings, or −1.
    int asset;
    /// The moves of the market for a step of 1.
    std::vector<FactorMove> moves = {};
    /// The bump's size: small, but not lost in the noise.
    double step = 0;
    Stencil stencil = Stencil::central;
    /// Whether differences of prices have less noise for their cost than the adjoint: for the first
    /// derivative along this direction, and for the second.
    bool first_by_prices = false;
    bool second_by_prices = false;
    /// So small a step that all that it moves is linear in it.
    double tiny_step = 0;

    [[nodiscard]] bool is_time() const { return key.name == "theta"; }
    /// Whether it is among the directions of `Greeks::usual`.
    [[nodiscard]] bool is_usual() const {
        return is_time() || key.name == "delta" || key.name == "vega" || key.name == "rho" ||
               key.name == "rho_by_curve" || key.name == "normal_vega" ||
               key.name == "relative_vega";
    }
    void add_to(Shift& shift, double size) const;
};

/// A trade's directions, in the order of their keys. Without `every`, only delta, vega, rho, theta,
/// the rho of each other currency that the trade feels, and the vegas of each random short rate.
/// `state` is that of `market`.
std::vector<BumpDirection> directions_of(const MarketState& state, const Market& market,
                                         bool every);

}  // namespace ulam
