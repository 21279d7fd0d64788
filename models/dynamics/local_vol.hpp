#pragma once

#include "models/dynamics.hpp"
#include "models/dynamics/dupire.hpp"

namespace ulam {

/// dS/S = (r − q) dt + σ(t, S) dW, where σ is Dupire's volatility of an implied surface.
///
/// Stepped by Platen's explicit scheme of weak order two (Kloeden and Platen, "Numerical Solution
/// of Stochastic Differential Equations", 15.1), with the drift that makes the spot a martingale.
struct LocalVol {
    Surface surface;

    static constexpr std::string_view name = "local_vol";
    static constexpr auto fields = std::tuple{required("surface", &LocalVol::surface)};
};

inline void check(const LocalVol& model, const Timeline& timeline) {
    check(model.surface, timeline);
}

inline double expected_variance(const LocalVol& model, const Timeline& timeline, double spot,
                                double years) {
    return rough_variance(model.surface, timeline, spot, years);
}

/// The steps that read a surface's local volatility.
inline Stepping stepping_on(const Surface& surface) {
    const int steps = is_steep(surface) ? 256 : 64;
    return {.stable_step = 0.5,
            .accurate_step = 1.0 / steps,
            .fewest_steps = steps,
            .biased = true,
            .is_graded = true,
            .to_nodes = true};
}

inline Stepping stepping(const LocalVol& model) { return stepping_on(model.surface); }

inline Evolution evolve(const Dynamics<LocalVol>& assets) {
    std::vector<ir::SharedTable> tables;
    tables.reserve(assets.models.size());
    for (std::size_t lane = 0; lane < assets.models.size(); ++lane) {
        tables.push_back(
            dupire_table({assets.models[lane]->surface, assets.timeline, *assets.forwards[lane]},
                         assets.tables));
    }
    const auto dupire = read_tables(std::move(tables), assets.recorder, assets.stretch,
                                    assets.positions, assets.cash_share);
    const auto vol = [&](const Value& k) {
        return assets.own_vol ? assets.own_vol(dupire(k)) : dupire(k);
    };
    const Value root_dt = sqrt(assets.stretch.step_length());
    const Value x = assets.log_moneyness();

    const Value here = root_dt * vol(x);
    const Value centre = -0.5 * here * here + x;
    const Value above = vol(centre + here);
    const Value below = vol(centre - here);
    // The shock is a·z + b·z², less the logarithm of the mean of its exponential.
    const Value b = max(min(root_dt / 4 * (above - below), 0.1), -0.1);
    const Value a = root_dt / 4 * (above + below) + here * (0.5 - b);
    const Value z = assets.spot_normal;
    const Value shock =
        a * z + (b * (z * z - 1) + (a * a / (4 * b - 2) + log1p_excess(0.5, -2, b)));
    return {.shock = shock, .variance = max(2 * b * shock + a * a, a * a / 4), .skew = 4 * b};
}

}  // namespace ulam
