#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

// C++17, as rollback.cpp includes it.

namespace ulam::cpu_ref {

/// Poisson jumps whose logarithms are normal.
struct Jumps {
    double intensity = 0;
    double mean = 0;
    double vol = 0;

    /// The mean factor by which one moves the spot.
    [[nodiscard]] double factor() const { return std::exp(mean + vol * vol / 2); }
    /// The drift that they would add, which the diffusion gives up.
    [[nodiscard]] double compensation() const { return intensity * (factor() - 1); }
    /// The mean sum of the squared relative moves in a year.
    [[nodiscard]] double risk() const {
        return intensity *
               (std::pow(factor() - 1, 2) + factor() * factor() * std::expm1(vol * vol));
    }
};

/// The chances of `fewest` jumps, of one more, and so on. The rest come to less than 1e-15.
struct JumpCounts {
    int fewest;
    std::vector<double> chances;

    /// Works in logarithms, since exp(−`expected`) underflows beyond 745.
    explicit JumpCounts(double expected) {
        const double reach = 9 * std::sqrt(expected) + 15;
        fewest = static_cast<int>(std::max(expected - reach, 0.0));
        double total = 0;
        for (int n = fewest; n < expected + reach; ++n) {
            chances.push_back(std::exp(n * std::log(expected) - expected - std::lgamma(n + 1)));
            total += chances.back();
        }
        for (double& chance : chances) chance /= total;
    }
};

}  // namespace ulam::cpu_ref
