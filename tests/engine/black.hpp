#pragma once

#include <cmath>
#include <numbers>

namespace ulam::test {

inline double phi(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Undiscounted.
inline double black_call(double forward, double strike, double variance) {
    const double d1 = std::log(forward / strike) / std::sqrt(variance) + std::sqrt(variance) / 2;
    return forward * phi(d1) - strike * phi(d1 - std::sqrt(variance));
}

}  // namespace ulam::test
