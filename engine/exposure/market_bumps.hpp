#pragma once

#include "engine/exposure/joint_set.hpp"

namespace ulam::exposure {

/// A market in which one input has moved.
struct MovedMarket {
    /// Only if the move is to the market's own entries.
    std::shared_ptr<const Market> market;
    MarketIndex index;
    /// The curve that discounts the set.
    ir::Curve rate;
    /// The price of this currency has been multiplied by `fx_ratio`.
    std::string currency = {};
    double fx_ratio = 1;
};

/// One input of a netting set's market, and a step for its central difference.
struct MarketBump {
    CvaSensitivity key;
    double step;
    /// Throws `FieldError`.
    std::function<MovedMarket(double size)> apply;
    /// The positions of the members that it reaches. Without them, it reaches the set's draws or
    /// exchange rates, and so all.
    std::optional<std::vector<std::size_t>> members = {};
    /// Whether it reaches rate products and the discount factor.
    bool moves_rates = true;
};

/// The spots, volatilities, exchange rates, curves and short-rate models that the set depends on,
/// and the market's `correlations` among them. Throws `FieldError`.
std::vector<MarketBump> market_bumps(const JointSet& set, const Job& job);

}  // namespace ulam::exposure
