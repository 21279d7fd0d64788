#pragma once

#include <vector>

#include "models/market.hpp"

namespace ulam {

/// Checks the dividends and the quanto. Throws `FieldError`.
void check_carry(const Underlying& underlying, const Timeline& timeline);

/// How an underlying drifts, in its own currency and whatever its model.
struct ForwardCurve {
    /// The spot becomes max(kept·spot − cash, 0).
    struct Drop {
        double time;
        double kept;
        double cash;
    };

    /// `market` is a trade's own.
    ForwardCurve(const Underlying& underlying, const Market& market);

    [[nodiscard]] double at(double years) const;
    /// The forward, over what it would be without the drops.
    [[nodiscard]] double share_left(double years) const;

    double spot;
    /// For a future it is zero, and for a quanto the foreign rate.
    ir::Curve rate;
    ir::Curve yield;
    /// After today, in order, each at its own time.
    std::vector<Drop> drops;
};

}  // namespace ulam
