#pragma once

#include "engine/risk/valuers.hpp"

namespace ulam::risk {

/// What the `unmoved` factors of each kind do to the portfolio, whose valuation today is `base`.
/// A kind that moves no trade's value is not listed.
std::vector<LeftOut> risks_left_out(const Portfolio& portfolio, const Valuation& base,
                                    std::span<const Factor> unmoved);

}  // namespace ulam::risk
