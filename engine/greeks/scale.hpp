#pragma once

#include <string_view>

namespace ulam {

/// What the accuracy of a trade's Greeks is judged against, since a Greek may happen to be near 0.
struct GreekScale {
    /// `payment` is `Plan::size`, and `years` the trade's life.
    GreekScale(double price, double payment, double years);

    /// The Greek of a trade of this size whose value moves by that much over a deviation, at a
    /// volatility of 20%. Only delta, gamma, vega, rho and theta have one, and others get 0.
    [[nodiscard]] double natural(std::string_view name, double spot) const;
    /// The Greek's own size, or a quarter of its natural size if that is larger.
    [[nodiscard]] double of(std::string_view name, double spot, double greek) const;

    /// The price, or 1% of a typical payment if that is larger.
    double size;
    double horizon;
};

inline bool is_second_order(std::string_view name) {
    return name.ends_with("gamma") || name == "vanna" || name == "volga";
}

/// Gamma's tolerance is this many times that of the others.
inline constexpr double gamma_leeway = 5;

}  // namespace ulam
