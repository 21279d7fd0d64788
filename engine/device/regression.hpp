#pragma once

// The regression of both devices. GPU kernels include this file, so it includes no library.
//
// It is Longstaff and Schwartz's ("Valuing American options by simulation", 2001), from the last
// decision to the first, with a hedge fitted alongside as in Potters, Bouchaud and Sestovic
// ("Hedged Monte-Carlo", 2001). Each path carries a value: what it pays under the later rules, less
// the gains of the later hedges. That value, less `basis::stop`, is regressed on `Columns`. Then
// the hedge's gain is taken off it, and where the new rule exercises it becomes `basis::stop`. The
// hedge removes most of the noise, so far fewer paths find the boundary.

#include "models/payoff/basis.hpp"

namespace ulam::regression {

constexpr int idle_terms = 4;
/// A martingale near 1 whose mean square move is less has moved by little but its float rounding,
/// as over a weekend with no variance. A hedge fitted to that would be enormous.
constexpr double least_hedged_variance = 1e-10;

/// The columns of one decision's design matrix. The target follows them.
struct Columns {
    /// The rule's terms come first, and are zero where exercise is not allowed.
    int terms;

    /// Powers of the hedge's regressor, where exercise is not allowed. They only soak up variance.
    [[nodiscard]] constexpr int idle(int power) const { return terms + power; }
    /// The same powers, times the martingale's move until the next decision.
    [[nodiscard]] constexpr int hedge(int power) const { return idle(idle_terms) + power; }
    [[nodiscard]] constexpr int count() const { return hedge(basis::hedge_terms); }
    /// The normal equations: a row for each column, ending with its product with the target.
    [[nodiscard]] constexpr int width() const { return count() + 1; }

    /// Whether a column is fitted. Few paths get few terms, and with none the rule never exercises.
    [[nodiscard]] constexpr bool is_fitted(int column, double allowed, double paths) const {
        const auto earns = [](int term, double count) { return count >= 8 + 32 * term; };
        if (column < terms) return earns(column, allowed);
        return column >= hedge(0) || earns(column - terms, paths - allowed);
    }
};

/// Sets the scale and shift that standardise a regressor. One that hardly varies becomes 0.
template <class Root>
constexpr void standardise(double count, double sum, double squares, Root root, float* scale) {
    const double mean = count > 0 ? sum / count : 0;
    const double variance = count > 0 ? squares / count - mean * mean : 0;
    const double inverse = variance > 1e-9 * mean * mean + 1e-30 ? 1 / root(variance) : 0;
    scale[0] = static_cast<float>(inverse);
    scale[1] = static_cast<float>(-mean * inverse);
}

/// A date may see few jumps or none. Its martingale then moves by little but a drift, which a hedge
/// would fit in place of the rule's constant. So the hedge is drawn towards that of the next date,
/// whose rule follows, as if by paths whose squared moves add up to `stiffness`.
constexpr void lean_on_next_hedge(basis::Layout layout, double* equations, double stiffness,
                                  const float* rule, bool is_last) {
    const Columns columns{layout.terms};
    for (int power = 0; power < basis::hedge_terms; ++power) {
        double* row = equations + columns.hedge(power) * columns.width();
        row[columns.hedge(power)] += stiffness;
        if (!is_last)
            row[columns.count()] += stiffness * rule[layout.lanes() + layout.hedge(power)];
    }
}

/// Solves `equations` by Gauss–Jordan elimination, and writes the rule's coefficients. A column
/// that the earlier ones nearly span is left out. `threads` callers share the work, and `wait`
/// for each other. `pivots` is room for a number for each column.
template <class Wait>
constexpr void solve(basis::Layout layout, double* equations, double* pivots, double paths,
                     float* rule, int thread, int threads, Wait wait) {
    const Columns columns{layout.terms};
    const int count = columns.count();
    const int width = columns.width();
    const bool has_moved =
        equations[columns.hedge(0) * (width + 1)] > least_hedged_variance * paths;
    // The first term is 1 where exercise is allowed, so its square counts those paths.
    for (int k = thread; k < count; k += threads) {
        const bool fitted =
            columns.is_fitted(k, equations[0], paths) && (k < columns.hedge(0) || has_moved);
        // A hedge that offsets the rule's terms on a few paths would grow from date to date.
        const double independent = k < columns.hedge(0) ? 1e-10 : 1e-3;
        pivots[k] = fitted ? independent * equations[k * width + k] + 1e-20 : 1e300;
    }
    wait();
    for (int k = 0; k < count; ++k) {
        const double* pivot_row = equations + k * width;
        if (!(pivot_row[k] > pivots[k])) continue;
        const double inverse = 1 / pivot_row[k];
        for (int entry = thread; entry < count * width; entry += threads) {
            const int row = entry / width;
            const int column = entry % width;
            if (row == k || column <= k) continue;
            equations[entry] -= equations[row * width + k] * inverse * pivot_row[column];
        }
        wait();
    }
    for (int k = thread; k < count; k += threads) {
        const double* row = equations + k * width;
        const auto value = static_cast<float>(row[k] > pivots[k] ? row[count] / row[k] : 0);
        if (k < columns.terms) rule[layout.coefficient(k)] = value;
        if (k >= columns.hedge(0)) rule[layout.hedge(k - columns.hedge(0))] = value;
    }
}

}  // namespace ulam::regression
