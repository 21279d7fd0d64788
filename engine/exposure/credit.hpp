#pragma once

#include <cmath>
#include <span>

#include "models/ir/curve.hpp"

namespace ulam::exposure {

struct Credit {
    /// A curve of `Kind::rate`: each quote is the mean hazard rate until its time.
    ir::Curve hazard;
    double recovery = 0;

    [[nodiscard]] double survival(double time) const { return std::exp(-hazard.at(time)); }
};

/// The hazard rates, flat between the times, at which credit default swaps with these `spreads` are
/// worth nothing. Premiums are quarterly on Actual/360, and what has accrued is paid on default.
/// `spreads` rise in time. Throws `FieldError` if no hazard rate fits one.
Credit credit_of_spreads(std::span<const ir::Curve::Node> spreads, double recovery,
                         const ir::Curve& rate);

}  // namespace ulam::exposure
