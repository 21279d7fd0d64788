#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cpu_ref/methods.hpp"

namespace ulam::cpu_ref {

/// A family of grids whose error is of second order. `density` divides every spacing.
struct Grids {
    std::string operator_name;
    std::function<double(int density)> solve;
    /// Nodes times steps.
    std::function<double(int density)> work;
    /// Kinks fall anywhere between nodes, so the error shrinks less evenly.
    bool uneven;
    /// The scale of the payoff, such as the spot.
    double size;
    /// Three of them can agree and all be wrong.
    bool needs_four = false;
};

struct Extrapolated {
    double value;
    double bias;
};

/// Richardson's extrapolation of three or more values, each on a grid twice as dense as the last.
inline Extrapolated extrapolate(std::span<const double> values, bool uneven) {
    const auto correction = [&](std::size_t i) { return (values[i] - values[i - 1]) / 3; };
    const auto extrapolated = [&](std::size_t i) { return values[i] + correction(i); };
    const auto bias = [&](std::size_t i) {
        // The roughest of uneven grids is erratic, and so is the first estimate, which rests on it.
        if (i == 1) return std::abs(correction(1)) + 4e-4 * std::abs(values[1]);
        // Two extrapolations can agree by chance, so the correction counts too.
        return std::abs(extrapolated(i) - extrapolated(i - 1)) +
               std::abs(correction(i)) / (uneven ? 1 : 4);
    };
    const std::size_t last = values.size() - 1;
    // Two uneven grids can agree by chance too: their error is not believed to fall faster than its
    // order.
    return {extrapolated(last), std::max(bias(last), uneven ? bias(last - 1) / 4 : 0)};
}

/// Halves all spacings until Richardson's extrapolation settles.
inline Reference refine(const Grids& grids, const Effort& effort) {
    // Of the finest grid, at a budget of 1.
    constexpr double most_work = 2e7;
    // An estimate of the error takes three grids, so they may run well over the budget.
    const int least_density = grids.needs_four ? 8 : 4;
    if (grids.work(least_density) > 4 * most_work * stretched_budget(effort)) {
        return no_reference("too many steps for a grid");
    }
    std::vector<double> values;
    for (int density = 1;; density *= 2) {
        values.push_back(grids.solve(density));
        if (density < least_density) continue;
        const Extrapolated best = extrapolate(values, grids.uneven);
        const double bias = best.bias + 1e-9 * grids.size;
        if (!std::isfinite(best.value) || bias <= error_goal(best.value, grids.size, effort) ||
            grids.work(2 * density) > most_work * effort.budget) {
            return {.value = best.value,
                    .method = grids.operator_name + " under FdmBackwardSolver",
                    .bias = bias,
                    .by_grid = std::move(values)};
        }
    }
}

}  // namespace ulam::cpu_ref
