#include "models/ir/cholesky.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ulam::ir {

bool cholesky(std::span<const double> matrix, std::span<double> lower) {
    // Dropping a pivot p moves correlations by at most √p.
    constexpr double zero_pivot = 1e-12;
    constexpr double slack = 2e-6;
    const auto size = static_cast<std::size_t>(std::lround(std::sqrt(matrix.size())));
    std::fill(lower.begin(), lower.end(), 0.0);
    bool exact = true;
    for (std::size_t i = 0; i < size; ++i) {
        double* row = &lower[i * size];
        for (std::size_t j = 0; j <= i; ++j) {
            const double* above = &lower[j * size];
            const double rest = matrix[i * size + j] - std::inner_product(row, row + j, above, 0.0);
            if (i == j && rest > zero_pivot) {
                row[j] = std::sqrt(rest);
            } else if (i != j && above[j] > 0) {
                row[j] = rest / above[j];
            } else if (std::abs(rest) > slack) {
                exact = false;
            }
        }
    }
    return exact;
}

}  // namespace ulam::ir
