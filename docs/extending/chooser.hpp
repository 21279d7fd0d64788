#pragma once

#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// A straddle that gives up a leg: on the date `choice`, it keeps the call if the spot is above the
/// strike, and otherwise the put.
struct Chooser {
    std::string underlying;
    double strike = 0;
    Time choice;
    Time expiry;

    static constexpr std::string_view name = "chooser";
    static constexpr auto fields = std::tuple{
        required("underlying", &Chooser::underlying), required("strike", &Chooser::strike),
        required("choice", &Chooser::choice), required("expiry", &Chooser::expiry)};
};

inline void check(const Chooser& terms) { require_positive(terms.strike, "strike"); }

inline void record(const Chooser& terms, Payoff& payoff) {
    const double choice = payoff.timeline().years(terms.choice, "choice");
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    require(choice <= expiry, "choice", "is after the expiry");

    const Value moneyness = payoff.asset().spot() - payoff.term(terms.strike);
    State sign = payoff.state(0);
    payoff.at(choice, [&] { sign = select(moneyness > 0, 1, -1); });
    payoff.at(expiry, [&] { payoff.pay(max(sign * moneyness, 0)); });
}

}  // namespace ulam
