#pragma once

#include "models/dynamics/dupire.hpp"
#include "models/dynamics/square_root.hpp"

namespace ulam {

/// The years past the last smile for which a leverage is fitted. By then a variance is about as
/// spread out as it will ever be.
inline constexpr double leverage_tail = 5;

/// The table of the leverage L that makes a volatility of L·√v reprice the surface: Dupire's
/// volatility over √E[v | spot]. Throws as `dupire_table` does.
ir::SharedTable leverage_table(const QuotedSurface& surface, const SquareRootVariance& variance,
                               ir::TableCache& cache);

/// The share of the volatility by which the particles of a fitted table miss its surface, at worst,
/// within a deviation of the forward and by about this time. Their noise alone gives about 0.5%.
double leverage_miss(const ir::Table& table, double years);

/// The refusal of every trade whose leverage has such a miss, if that is too large.
std::optional<FieldError> refusal_of_leverage(double miss);

/// A surface and a variance, and the size of the move that led to them.
struct LeverageMove {
    const QuotedSurface& surface;
    SquareRootVariance variance;
    double step;
};

/// As `dupire_tangent`, for a `table` of leverage. Local volatility's derivative comes from the
/// `tiny` move. The particles' sums are rounded, so theirs takes the `small` one.
ir::SharedTable leverage_tangent(const ir::Table& table, const LeverageMove& tiny,
                                 const LeverageMove& small, ir::TableCache& cache);

}  // namespace ulam
