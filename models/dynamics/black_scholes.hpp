#pragma once

#include "models/dynamics.hpp"

namespace ulam {

/// dS/S = (r(t) − q(t)) dt + σ(t) dW. A step of any length is exact.
struct BlackScholes {
    TermStructure vol;

    static constexpr std::string_view name = "black_scholes";
    static constexpr auto fields = std::tuple{required("vol", &BlackScholes::vol)};
};

inline void check(const BlackScholes& model, const Timeline& timeline) {
    variance_curve(model.vol, timeline, "vol");
}

inline double expected_variance(const BlackScholes& model, const Timeline& timeline, double years) {
    return variance_curve(model.vol, timeline, "vol").at(years);
}

inline Stepping stepping(const BlackScholes& /*model*/) { return {}; }

inline Evolution evolve(const Dynamics<BlackScholes>& assets) {
    const auto total_variance = assets.total_variance(&BlackScholes::vol);
    const Value variance = max(assets.stretch.per_step(total_variance), 0);
    return {.shock = sqrt(variance) * assets.spot_normal,
            .variance = variance,
            .drift = [=](const Value& time) { return -0.5 * total_variance(time); }};
}

}  // namespace ulam
