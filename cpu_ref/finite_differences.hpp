#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cpu_ref/quantlib_market.hpp"
#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {

/// Increasing times, or if absent all the time.
using Dates = std::optional<std::vector<double>>;

/// A claim ends when the spot is at `level` or beyond. It is not hit today.
struct KnockOut {
    double level;
    bool up;
    Dates monitoring;
    double paid_at_hit;
};

/// When the holder may take the payoff before expiry.
struct EarlyExercise {
    Dates dates;
};

/// On one asset.
struct Claim {
    double expiry;
    /// Of the spot. It is smooth except at `strike`.
    std::function<double(double)> payoff;
    double strike;
    /// At most one of these two.
    std::optional<KnockOut> knock_out = {};
    std::optional<EarlyExercise> exercise = {};
    /// Added to the value, so that the error is judged against the whole trade.
    double value_of_rest = 0;
};

/// By QuantLib's Black–Scholes or Heston operator and its time stepping, under any model.
Reference finite_differences(const Claim& claim, const QuantLibMarket& market,
                             const Effort& effort);

}  // namespace ulam::cpu_ref
