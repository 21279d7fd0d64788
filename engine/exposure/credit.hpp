#pragma once

#include <cmath>
#include <span>

#include "models/ir/curve.hpp"

namespace ulam::exposure {

struct Credit {
    /// A curve of `Kind::rate`: each quote is the mean hazard rate until its time.
    ir::Curve hazard;
    double recovery = 0;
    /// What `credit_of_spreads` was given, if it made the curve.
    std::vector<ir::Curve::Node> spreads = {};
    ir::Curve rate = {ir::Curve::Kind::rate, {}};

    [[nodiscard]] double survival(double time) const { return std::exp(-hazard.at(time)); }
    /// The share of an exposure that is expected to be lost by a default between two times.
    [[nodiscard]] double loss(double from, double until) const {
        return (1 - recovery) * (survival(from) - survival(until));
    }
    /// The curve after one of its spreads, or else the hazard rate until one of its times, has
    /// moved by a small `step`.
    [[nodiscard]] Credit with_quote_moved(std::size_t pillar, double step) const;
};

/// The hazard rates, flat between the times, at which credit default swaps with these `spreads` are
/// worth nothing. Premiums are quarterly on Actual/360, and what has accrued is paid on default.
/// `spreads` rise in time. Throws `FieldError` if no hazard rate fits one.
Credit credit_of_spreads(std::span<const ir::Curve::Node> spreads, double recovery,
                         const ir::Curve& rate);

}  // namespace ulam::exposure
