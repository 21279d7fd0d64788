#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cpu_ref/quantlib_market.hpp"
#include "cpu_ref/reference.hpp"

/// The last resort: a plain payoff over paths of QuantLib's processes.
namespace ulam::cpu_ref {

/// The spots at a payoff's times. With several assets, they run through the assets first.
using Spots = std::span<const double>;

/// All that a path pays, discounted to today.
using PathValue = std::function<double(Spots)>;

/// A payoff on the same spots whose value is known.
struct Control {
    PathValue value;
    double mean;
    double bias;
};

struct PathPayoff {
    /// In order, and at least one. They may repeat, and may be today.
    std::vector<double> times;
    PathValue value;
    /// The scale of what it pays, such as the spot.
    double size;
    /// An unbounded payoff is refused where its error bar would lie.
    bool bounded;
    std::optional<Control> control = {};
};

/// Sobol points in 32 randomly shifted replicates, whose spread is the standard error. Under
/// Heston, each path is also taken in steps of twice the length, and the difference is the bias.
Reference simulate(const PathPayoff& payoff, const QuantLibMarket& market, const Effort& effort);

}  // namespace ulam::cpu_ref
