#pragma once

#include "engine/risk/assessment.hpp"

/// The two ways in which past moves are chosen or changed before they are valued.
namespace ulam::risk {

/// Filtered historical simulation (Hull and White, "Incorporating volatility updating into the
/// historical simulation method for value-at-risk", 1998).
///
/// Each of the panel's `count` daily moves from `first` is multiplied by σ(tomorrow)/σ(its day),
/// where σ²(t + 1) = decay·σ²(t) + (1 − decay)·move(t)², from their mean square. The result has a
/// column for each overlapping run of so many `days`.
Dense filtered_moves(const Panel& panel, std::size_t first, std::size_t count, std::size_t days,
                     double decay);

/// A range of a panel's daily moves.
struct MoveRange {
    std::size_t first = 0;
    std::size_t count = 0;
};

/// Of the moves between `dates`, those that end within 365 days of one of the dates and give the
/// highest VaR. Ties go to the higher shortfall, and then to the later. `pnl` has a profit for each
/// overlapping move of so many `days`. Throws `InputError` if the dates span less.
MoveRange worst_twelve_months(std::span<const Date> dates, std::span<const double> pnl,
                              std::size_t days, double confidence, Quantile rule);

}  // namespace ulam::risk
