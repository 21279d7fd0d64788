#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

namespace ulam {

/// Moves a standard normal u to z(u), which is crowded about `centre`, and in its tails only
/// shifted. The weight then depends on one Sobol coordinate alone, so it adds no noise to a smooth
/// payoff.
struct Focus {
    double centre = 0;
    /// The slope of z at u = 0.
    double width = 1;

    /// The normal z, and its weight: φ(z)·z′(u)/φ(u).
    template <class Number>
    static std::pair<Number, Number> at(const Number& u, const Number& centre,
                                        const Number& width) {
        using std::exp;
        using std::sqrt;
        const Number fade = 1 / sqrt(u * u * (1 / (reach * reach)) + 1);
        const Number z = u + centre - (1 - width) * u * fade;
        return {z, (1 - (1 - width) * fade * fade * fade) * exp(0.5 * (u - z) * (u + z))};
    }

    bool operator==(const Focus&) const = default;

    /// How far the crowding reaches, in u.
    static constexpr double reach = 1.5;
    /// A pilot measures the payoff's variance in so many bins of u, of this width but for the two
    /// outermost.
    static constexpr int bins = 14;
    static constexpr double bin_width = 0.4;
};

/// Importance sampling: paths are drawn under another measure, and weighted to make up for it.
struct MeasureChange {
    enum class Kind : std::uint8_t {
        none,
        /// The Brownian motion that the spots have in common drifts.
        drift,
        /// That motion ends mostly where the payoff is hardest to tell: see `Focus`.
        focus,
        /// Half of the paths follow the share measure of one of the assets, so that no payoff which
        /// grows like a spot has a heavy tail.
        share_mixture,
    };

    Kind kind = Kind::none;
    /// The drift, a year.
    double drift = 0;
    Focus focus = {};
    /// The path's steps, for a focus. In a mixture, if not 0, half of the share measure's paths
    /// leave it after a random one of so many steps. That bounds what is fixed early and paid late,
    /// as an average is.
    int steps = 0;
    /// An asset follows its forward once its density's logarithm is this, before its spot
    /// overflows. That changes no payoff which is bounded or linear so far out.
    double ceiling = 0;

    bool operator==(const MeasureChange&) const = default;
};

}  // namespace ulam
