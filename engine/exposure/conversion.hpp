#pragma once

#include "models/market.hpp"

namespace ulam::exposure {

/// The exchange rate that turns `currency` into another: the reporting one, or one that has a
/// conversion in turn.
struct Conversion {
    std::string currency;
    std::string into;
    /// 1 if the pair is the price of `currency`, and −1 if it is the inverse.
    double sign;
    /// The pair alone, under its own model.
    Market market;
    /// The pair as a lognormal martingale with about that `variance`. It stands for the density of
    /// the measure of `currency` over that of `into`, so that the drift between them needs no path.
    Market lognormal;
    ir::Curve variance;

    [[nodiscard]] const std::string& pair() const { return market.underlyings.front().name; }
};

}  // namespace ulam::exposure
