#pragma once

#include "engine/risk/scope.hpp"
#include "engine/risk/valuers.hpp"

namespace ulam::risk {

/// What the methods of one run share.
struct Workings {
    /// The covariance of `count` of the panel's moves, from `first` on.
    [[nodiscard]] Covariance estimate(std::size_t first, std::size_t count) const;
    /// The profits of the panel's overlapping moves of so many `days` between its dates `first` and
    /// `last`. Each is valued only once.
    FullValuer::Profits past_profits(std::size_t first, std::size_t last, std::size_t days);

    const Request& request;
    const Scope& scope;
    /// The number of trades in the book, refused ones included.
    std::size_t book_size;
    const Groups& groups;
    FullValuer full;
    /// The rest are set only if a method needs them.
    std::optional<GreeksValuer> greeks = {};
    Matrices* device = nullptr;
    Draws draws = {};
    Covariance covariance = {};

    /// By days, the profits of the latest moves that are used.
    std::map<std::size_t, FullValuer::Profits> valued = {};
};

/// One method's result, all but its forecasts. `count` is that of the scenarios to draw.
MethodResult run_method(Workings& workings, Method method, std::size_t count);

/// Backtests each measure whose horizon fits in the days tested, drawing `count` scenarios.
std::vector<Forecasts> backtest(Workings& workings, Method method, std::size_t count);

}  // namespace ulam::risk
