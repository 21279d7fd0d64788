#pragma once

#include <vector>

#include "models/payoff.hpp"

namespace ulam {

/// For products that pay on the returns of periods: the log return at which the running period
/// began. That is the last of `past_fixings`, or else the spot at the trade's start.
inline State period_start(const std::vector<double>& past_fixings, Payoff& payoff) {
    const Asset stock = payoff.asset();
    if (!past_fixings.empty())
        return payoff.state(stock.log_level(payoff.term(past_fixings.back())));
    State level = payoff.state(0);
    if (const double start = payoff.timeline().start(); start > 0) {
        payoff.at(start, [&] { level = stock.log_return(); });
    }
    return level;
}

}  // namespace ulam
