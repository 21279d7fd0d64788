#pragma once

#include <memory>
#include <shared_mutex>
#include <unordered_map>

#include "engine/device.hpp"
#include "models/market.hpp"
#include "models/payoff.hpp"
#include "models/products.hpp"

namespace ulam {

/// One trade, ready for a device.
struct Plan {
    Simulation simulation;
    /// Equal for equal simulations.
    std::uint64_t simulation_hash = 0;
    std::vector<double> own;

    /// Of a typical large payment.
    double size = 0;
    /// The lowest of its spots.
    double spot = 0;
    /// The highest σ√T among its underlyings.
    double deviation = 0;
    /// Its model has no exact step.
    bool has_step_bias = false;
    /// Reasons to doubt the price that are known before it is simulated.
    std::vector<std::string> warnings = {};

    [[nodiscard]] std::size_t bytes() const;
};

/// Records trades and compiles each shape once. Safe to call from several threads.
class Planner {
public:
    /// `market` is the trade's own, from `MarketIndex::market_of`. Throws `FieldError`.
    Plan plan(const Terms& terms, const Market& market, const Settings& settings);
    Plan plan(Recording recording, const Market& market, const Settings& settings);

    [[nodiscard]] std::size_t kernels() const;

private:
    struct Hash {
        std::size_t operator()(const Shape& shape) const;
    };

    std::shared_ptr<const Kernel> kernel_of(Shape shape);

    mutable std::shared_mutex mutex_;
    std::unordered_map<Shape, std::shared_ptr<const Kernel>, Hash> kernels_;
};

}  // namespace ulam
