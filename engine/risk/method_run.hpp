#pragma once

#include "engine/risk/scope.hpp"
#include "engine/risk/valuers.hpp"

namespace ulam::risk {

/// What the methods of one run share.
struct Workings {
    /// From `count` of the panel's moves.
    [[nodiscard]] Covariance estimate(std::size_t first, std::size_t count) const;
    /// Of `count` of the panel's one-day moves. Each is valued only once.
    FullValuer::Profits past_profits(std::size_t first, std::size_t count);

    const Request& request;
    const Scope& scope;
    /// With the refused trades.
    std::size_t book_size;
    FullValuer full;
    /// The rest are set only if a method needs them.
    std::optional<GreeksValuer> greeks = {};
    Matrices* device = nullptr;
    Draws draws = {};
    Covariance covariance = {};

    /// From the panel's move `first_valued` to the last that is used.
    FullValuer::Profits valued = {};
    std::size_t first_valued = scope.first + scope.count;
};

/// All but the forecasts, on `count` scenarios.
MethodResult run_method(Workings& workings, Method method, std::size_t count);

/// `count` is of the scenarios to draw for each day.
std::vector<Forecasts> backtest(Workings& workings, Method method, std::size_t count,
                                std::span<const double> outcomes);

}  // namespace ulam::risk
