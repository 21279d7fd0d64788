#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cpu_ref/quantlib_market.hpp"
#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {

/// A claim on one asset that ends when the spot is at a level or beyond.
struct KnockOut {
    double expiry;
    /// Of the final spot. It is smooth except at `strike`.
    std::function<double(double)> payoff;
    double strike;
    double level;
    bool up;
    /// Absent if the level is watched all the time. It is not hit today.
    std::optional<std::vector<double>> monitoring;
    double paid_at_hit;
    /// Added to the value, so that the error is judged against the whole trade.
    double value_of_rest;
};

/// By QuantLib's Black–Scholes or Heston operator and its time stepping. All spacings are halved
/// until Richardson's extrapolation settles.
Reference finite_differences(const KnockOut& claim, const QuantLibMarket& market,
                             const Effort& effort);

}  // namespace ulam::cpu_ref
