#pragma once

#include <memory>
#include <optional>

#include "models/curves/surface.hpp"
#include "models/dynamics.hpp"

namespace ulam {

/// dS/S = (r(t) − q(t)) dt + σ(t) dW. A step of any length is exact.
struct BlackScholes {
    /// Black volatilities. An empty list of pillars means that none was given.
    TermStructure vol = std::vector<Pillar>();
    /// An implied surface, in place of `vol`. `read_surfaces` turns it into each trade's `vol`.
    std::optional<Surface> surface = {};
    /// The surface and the point that `vol` was read at, if it came from one.
    std::shared_ptr<const SurfaceReading> reading = {};

    static constexpr std::string_view name = "black_scholes";
    static constexpr auto fields = std::tuple{defaulted("vol", &BlackScholes::vol),
                                              defaulted("surface", &BlackScholes::surface)};
};

inline void check(const BlackScholes& model, const Timeline& timeline) {
    const auto* pillars = std::get_if<std::vector<Pillar>>(&model.vol);
    const bool has_vol = !pillars || !pillars->empty();
    require(has_vol || model.surface, "vol", "is missing");
    require(!has_vol || !model.surface, "surface", "cannot be given beside `vol`");
    if (model.surface) return check(*model.surface, timeline);
    variance_curve(model.vol, timeline, "vol");
}

inline double expected_variance(const BlackScholes& model, const Timeline& timeline,
                                double /*spot*/, double years) {
    return variance_curve(model.vol, timeline, "vol").at(years);
}

inline Stepping stepping(const BlackScholes& /*model*/) { return {}; }

/// The variance of the step that is about to be taken.
inline Value variance_ahead(const Dynamics<BlackScholes>& assets) {
    return max(assets.stretch.per_step(assets.total_variance(&BlackScholes::vol)), 0);
}

inline Evolution evolve(const Dynamics<BlackScholes>& assets) {
    const auto total_variance = assets.total_variance(&BlackScholes::vol);
    const Value variance = max(assets.stretch.per_step(total_variance), 0);
    return {.shock = sqrt(variance) * assets.spot_normal,
            .variance = variance,
            .drift = [=](const Value& time) { return -0.5 * total_variance(time); },
            .linear = LinearDirection()};
}

}  // namespace ulam
