#pragma once

#include "models/market.hpp"

namespace ulam::exposure {

/// How a foreign currency's price in the reporting one strays from its forward: as a lognormal
/// martingale on the Brownian motion of their pair. That martingale is also the density of the
/// foreign currency's measure, in which its trades are valued, over the set's.
struct Conversion {
    std::string currency;
    /// The pair alone, with a spot of 1 and no drift.
    Market market;
    /// 1 if the pair is the price of `currency`, and −1 if it is the inverse.
    double sign;
    ir::Curve variance;

    [[nodiscard]] const std::string& pair() const { return market.underlyings.front().name; }
};

}  // namespace ulam::exposure
