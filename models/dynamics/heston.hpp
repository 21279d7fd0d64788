#pragma once

#include <algorithm>
#include <cmath>

#include "models/dynamics.hpp"

namespace ulam {

/// dS/S = (r − q) dt + √v dW,  dv = κ(θ − v) dt + ξ√v dB,  d⟨W, B⟩ = ρ dt.
///
/// Stepped by the quadratic-exponential scheme with martingale correction, from L. Andersen,
/// "Simple and efficient simulation of the Heston stochastic volatility model" (2008). The
/// quadratic arm is centred on its mean, with ξ cancelled, so that it holds in float down to
/// ξ = 0. The Feller condition may fail.
struct Heston {
    double v0 = 0;
    double kappa = 0;
    double theta = 0;
    double xi = 0;
    double rho = 0;

    static constexpr std::string_view name = "heston";
    static constexpr auto fields =
        std::tuple{required("v0", &Heston::v0), required("kappa", &Heston::kappa),
                   required("theta", &Heston::theta), required("xi", &Heston::xi),
                   required("rho", &Heston::rho)};
};

inline void check(const Heston& model, const Timeline& /*timeline*/) {
    require_between(model.v0, 0, 100, "v0");
    require_between(model.kappa, 0, 1000, "kappa");
    require_between(model.theta, 0, 100, "theta");
    require_between(model.xi, 0, 100, "xi");
    require_between(model.rho, -1, 1, "rho");
}

inline double expected_variance(const Heston& model, const Timeline& /*timeline*/, double years) {
    const double span = model.kappa > 0 ? -std::expm1(-model.kappa * years) / model.kappa : years;
    return model.theta * years + (model.v0 - model.theta) * span;
}

inline Stepping stepping(const Heston& model) {
    // The stable step keeps the argument of `log1p_excess` within its range.
    const double speed = std::max({model.kappa, 4 * model.xi, 1.0});
    double accurate = 1.0 / 64;
    while (accurate * speed > 0.125) accurate /= 2;
    return {.stable_step = 1 / speed, .accurate_step = accurate, .fewest_steps = 64};
}

/// log(1 + u) − u for |u| ≤ 0.2, within u⁷/6. A series keeps the digits that the difference loses.
inline Value log1p_excess(const Value& u) {
    return u * u * ((((u * (-1.0 / 6) + 0.2) * u - 0.25) * u + 1.0 / 3) * u - 0.5);
}

inline Evolution evolve(const Dynamics<Heston>& assets) {
    const Value kappa = assets.quote(&Heston::kappa);
    const Value theta = assets.quote(&Heston::theta);
    const Value xi = assets.quote(&Heston::xi);
    const Value rho = assets.quote(&Heston::rho);
    State v = assets.state(assets.quote(&Heston::v0));

    const Value dt = assets.stretch.step_length();
    const Value k = kappa * dt;
    const Value decay = exp(-k);
    const Value span = dt * select(scheme_less(k, 1e-4), 1 - k / 2 + k * k / 6, (1 - decay) / k);
    const Value pull = theta * kappa * span;
    const Value a = rho * (1 + k / 2) - xi * dt * rho * rho / 4;

    // A rotation of the spot's own driver, so that spots keep their correlation with each other.
    const Value rho_bar = sqrt(1 - rho * rho);
    const Value other = assets.normal("variance");
    const Value z = rho * assets.spot_normal + rho_bar * other;
    const Value residual = rho_bar * assets.spot_normal + -rho * other;

    // The next variance has mean m and variance ξ²·w.
    const Value m = decay * v + pull;
    const Value w = decay * span * v + pull * span / 2;
    const Value m2 = m * m;
    const Value h2 = -xi * xi / 2 * w + m2;
    const Condition near_zero = scheme_less(h2, 0.25 * m2);  // ψ > 1.5

    // Quadratic arm: v' = m + ξ·d. Each arm's shock is a·(v' − m)/ξ less the log of its mean exp.
    const Value h = sqrt(abs(h2));
    const Value q = w / (2 * (m + h) + 1e-30);
    const Value hq = h * q;
    const Value d = sqrt(4 * hq) * z + xi * q * (z * z - 1);
    const Value y = -2 * a * xi * q;
    const Value quadratic_v = max(xi * d + m, 0);
    const Value quadratic_shock = a * d + (0.5 * log1p_excess(y) + -2 * a * a * hq / (1 + y));

    // Exponential arm: v' is zero, or else exponential with mean `scale`.
    const Value a_over_xi = a / max(xi, 1e-30);
    const Value scale = xi * xi / 2 * w / (m + 1e-30) + 0.5 * m;
    const Value exponential_v = scale * log(max(m / (scale * normal_cdf(-z) + 1e-37), 1));
    const Value u = a_over_xi * m / (-a_over_xi * scale + 1);
    const Value exponential_shock = a_over_xi * exponential_v - (u + log1p_excess(u));

    const Value next_v = branch(near_zero, exponential_v, quadratic_v);
    const Value v_shock = branch(near_zero, exponential_shock, quadratic_shock);
    const Value ends = v + next_v;
    const Value s = dt * (1 - rho * rho) / 2 * ends;
    v = next_v;
    return {.shock = sqrt(s) * residual + (-0.5 * s + v_shock), .variance = dt / 2 * ends};
}

}  // namespace ulam
