#pragma once

#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// A call or a put, exercised at expiry.
struct European {
    std::string underlying;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;

    static constexpr std::string_view name = "european";
    static constexpr auto fields = std::tuple{
        required("underlying", &European::underlying), required("option", &European::option),
        free_term(required("strike", &European::strike)), required("expiry", &European::expiry)};
};

inline void check(const European& terms) { require_non_negative(terms.strike, "strike"); }

inline void record(const European& terms, Payoff& payoff) {
    const Value strike = payoff.term(terms.strike);
    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(payoff.intrinsic(terms.option, payoff.asset().spot(), strike)); });
}

}  // namespace ulam
