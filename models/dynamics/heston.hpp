#pragma once

#include <algorithm>
#include <cmath>

#include "models/dynamics.hpp"

namespace ulam {

/// dS/S = (r − q) dt + √v dW,  dv = κ(θ − v) dt + ξ√v dB,  d⟨W, B⟩ = ρ dt.
/// The Feller condition may fail.
struct Heston {
    double v0 = 0;
    double kappa = 0;
    double theta = 0;
    double xi = 0;
    double rho = 0;

    static constexpr std::string_view name = "heston";
    static constexpr auto fields =
        std::tuple{variance_field("v0", &Heston::v0), required("kappa", &Heston::kappa),
                   variance_field("theta", &Heston::theta), required("xi", &Heston::xi),
                   required("rho", &Heston::rho)};
};

inline void check(const Heston& model, const Timeline& /*timeline*/) {
    require_between(model.v0, 0, 100, "v0");
    require_between(model.kappa, 0, 1000, "kappa");
    require_between(model.theta, 0, 100, "theta");
    require_between(model.xi, 0, 100, "xi");
    require_between(model.rho, -1, 1, "rho");
}

inline double expected_variance(const Heston& model, const Timeline& /*timeline*/, double /*spot*/,
                                double years) {
    const double span = model.kappa > 0 ? -std::expm1(-model.kappa * years) / model.kappa : years;
    return model.theta * years + (model.v0 - model.theta) * span;
}

/// The total variance beyond `expected_variance` under the forward's measure, where κ is κ − ρξ.
inline double excess_variance(const Heston& model, double years) {
    const auto total = [&](double speed) {
        if (std::abs(speed) * years < 1e-6)
            return (model.v0 + model.kappa * model.theta * years / 2) * years;
        const double span = -std::expm1(std::min(-speed * years, 100.0)) / speed;
        return model.v0 * span + model.kappa * model.theta * (years - span) / speed;
    };
    return total(model.kappa - model.rho * model.xi) - total(model.kappa);
}

/// About the standard deviation, among paths, of a total variance whose mean is `variance`.
inline double spread_of_variance(const Heston& model, double variance, double years) {
    const double speed = std::max(model.kappa - model.rho * model.xi, 0.0);
    return model.xi * std::sqrt(variance) * years / std::max(std::sqrt(3.0), speed * years);
}

Stepping stepping(const Heston& model);
Evolution evolve(const Dynamics<Heston>& assets);

}  // namespace ulam
