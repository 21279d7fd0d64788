#pragma once

#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// Pays S − K at expiry.
struct Forward {
    std::string underlying;
    double strike = 0;
    Time expiry;

    static constexpr std::string_view name = "forward";
    static constexpr auto fields = std::tuple{required("underlying", &Forward::underlying),
                                              free_term(required("strike", &Forward::strike)),
                                              required("expiry", &Forward::expiry)};
};

inline void check(const Forward& terms) { require_non_negative(terms.strike, "strike"); }

inline void record(const Forward& terms, Payoff& payoff) {
    const Value strike = payoff.term(terms.strike);
    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(payoff.asset().spot() - strike); });
}

}  // namespace ulam
