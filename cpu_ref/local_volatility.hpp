#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "models/surface.hpp"

namespace ulam::cpu_ref {

/// What local volatility is where the quotes do not say: beyond their strikes, after their last
/// time, and where they have an arbitrage. What a value moves between the two is a bias.
enum class Unquoted : std::uint8_t { held, changed };

/// An implied surface, and Dupire's volatility of it. Total variance is QuantLib's natural cubic
/// spline in k = log(strike / forward) at each time, and linear between times.
class LocalVolatility {
public:
    /// `times` are those of the surface, in years.
    LocalVolatility(const Surface& surface, std::vector<double> times,
                    const std::function<double(double)>& forward, Unquoted unquoted);
    ~LocalVolatility();
    LocalVolatility(const LocalVolatility&) = delete;
    LocalVolatility& operator=(const LocalVolatility&) = delete;

    [[nodiscard]] const std::vector<double>& times() const { return times_; }

    /// Absent beyond the quotes.
    [[nodiscard]] std::optional<double> implied_variance(double time, double k) const;
    /// Total variance at the forward, or as near to it as there are quotes.
    [[nodiscard]] double forward_variance(double time) const;

    /// At a time after today.
    [[nodiscard]] double operator()(double time, double k) const;

private:
    struct Smile;
    struct Point;
    /// At the nearest k that is quoted.
    [[nodiscard]] Point point(double time, double k) const;

    std::vector<double> times_;
    std::vector<Smile> smiles_;
    Unquoted unquoted_;
};

}  // namespace ulam::cpu_ref
