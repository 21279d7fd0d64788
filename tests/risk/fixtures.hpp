#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/risk/sampler.hpp"

namespace ulam::test {

/// With one common factor, unequal sizes and a drift.
inline risk::Dense synthetic_moves(std::size_t factors, std::size_t days, unsigned seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    risk::Dense moves(factors, days);
    for (std::size_t day = 0; day < days; ++day) {
        const double common = normal(random);
        for (std::size_t i = 0; i < factors; ++i)
            moves(i, day) =
                0.001 + 0.005 * static_cast<double>(1 + i % 3) * (common + normal(random));
    }
    return moves;
}

/// With every cross term, or only those of neighbours.
inline risk::Quadratic synthetic_quadratic(std::uint32_t factors, bool is_dense) {
    risk::Quadratic quadratic;
    for (std::uint32_t i = 0; i < factors; ++i) {
        quadratic.terms.push_back({i, {}, 1000 * std::sin(i + 1.0)});
        for (std::uint32_t j = i; j < (is_dense ? factors : std::min(i + 2, factors)); ++j)
            quadratic.terms.push_back({i, j, 5000 * std::cos(3.0 * i + j)});
    }
    return quadratic;
}

inline risk::Dense drawn(risk::Sampler& sampler, const std::vector<std::size_t>& scenarios) {
    risk::Dense all;
    sampler.moves(scenarios, [&](std::size_t, risk::Dense& tile) {
        all.rows = tile.rows;
        all.columns += tile.columns;
        all.values.insert(all.values.end(), tile.values.begin(), tile.values.end());
    });
    return all;
}

/// As a share of the largest of `right`. Infinite if sizes differ or a number is NaN.
inline double largest_gap(const std::vector<double>& found, const std::vector<double>& right) {
    if (found.size() != right.size()) return HUGE_VAL;
    double gap = 0;
    double size = 1e-300;
    for (std::size_t i = 0; i < right.size(); ++i) {
        if (std::isnan(found[i] - right[i])) return HUGE_VAL;
        gap = std::max(gap, std::abs(found[i] - right[i]));
        size = std::max(size, std::abs(right[i]));
    }
    return gap / size;
}

}  // namespace ulam::test
