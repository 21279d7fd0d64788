#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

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

/// Halves all spacings until Richardson's extrapolation settles.
inline Reference refine(const Grids& grids, const Effort& effort) {
    // Of the finest grid, at a budget of 1.
    constexpr double most_work = 2e7;
    // An estimate of the error takes three grids, so they may run well over the budget.
    const int least_density = grids.needs_four ? 8 : 4;
    if (grids.work(least_density) > 4 * most_work * stretched_budget(effort)) {
        return no_reference("too many steps for a grid");
    }
    const double roughest = grids.solve(1);
    double coarse = grids.solve(2);
    double extrapolated = coarse + (coarse - roughest) / 3;
    // The roughest of uneven grids is erratic, and so is the first estimate, which rests on it.
    double last_bias = std::abs(coarse - roughest) / 3 + 4e-4 * std::abs(coarse);
    for (int density = 4;; density *= 2) {
        const double fine = grids.solve(density);
        const double correction = (fine - coarse) / 3;
        // Two extrapolations can agree by chance, so the correction counts too. So can two uneven
        // grids, whose error is not believed to fall faster than its order.
        const double own_bias = std::abs(fine + correction - extrapolated) +
                                std::abs(correction) / (grids.uneven ? 1 : 4) + 1e-9 * grids.size;
        const double bias = std::max(own_bias, grids.uneven ? last_bias / 4 : 0);
        last_bias = own_bias;
        extrapolated = fine + correction;
        coarse = fine;
        if (density < least_density) continue;
        if (!std::isfinite(extrapolated) || bias <= error_goal(extrapolated, grids.size, effort) ||
            grids.work(2 * density) > most_work * effort.budget) {
            return {.value = extrapolated,
                    .method = grids.operator_name + " under FdmBackwardSolver",
                    .bias = bias};
        }
    }
}

}  // namespace ulam::cpu_ref
