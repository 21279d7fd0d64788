#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "models/ir/curve.hpp"

namespace ulam::rates {

/// Hull and White's model as Andersen and Piterbarg write it (Interest Rate Modeling,
/// section 10.1): a bond is P(t, T) = P(0, T) / P(0, t) · exp(−B(T − t)·x − ½·B(T − t)²·y(t)), and
/// y is the variance of x. Times are years from the valuation date.
struct ShortRate {
    /// B(τ) = (1 − exp(−aτ)) / a.
    [[nodiscard]] double loading(double span) const { return decayed(mean_reversion, span); }
    [[nodiscard]] double vol_at(double time) const;
    /// y(t).
    [[nodiscard]] double variance(double time) const;
    /// Appends the times at which σ changes.
    void append_steps(std::vector<double>& times) const;

    static double decayed(double rate, double span) {
        return rate == 0 ? span : -std::expm1(-rate * span) / rate;
    }

    double mean_reversion = 0;
    /// Each σ holds until its time, and the last goes on. Without any, rates are sure.
    std::vector<ir::Curve::Node> vols = {};
    /// Nothing is random until this time, since it has passed.
    double elapsed = 0;
};

/// Calls `add(time, weight)` at the nodes of a Gauss–Legendre rule from `from` to `until`, for a
/// product of exponentials that is smooth between the sorted `steps`. It is good to about 1e-12.
template <class Add>
void integrate(double from, double until, std::span<const double> steps, const Add& add) {
    constexpr std::array nodes = {0.2386191860831969, 0.6612093864662645, 0.9324695142031521};
    constexpr std::array weights = {0.4679139345726910, 0.3607615730481386, 0.1713244923791704};
    constexpr double longest_piece = 1;
    for (auto step = std::ranges::upper_bound(steps, from); from < until;) {
        while (step != steps.end() && *step <= from) ++step;
        const double end =
            std::min({until, from + longest_piece, step == steps.end() ? until : *step});
        const double half = (end - from) / 2;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            add(from + half * (1 - nodes[i]), half * weights[i]);
            add(from + half * (1 + nodes[i]), half * weights[i]);
        }
        from = end;
    }
}

}  // namespace ulam::rates
