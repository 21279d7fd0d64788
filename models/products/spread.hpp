#pragma once

#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

/// A European option on S₁ − S₂. The strike may be negative.
struct Spread {
    std::vector<std::string> underlyings;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;

    static constexpr std::string_view name = "spread";
    static constexpr auto fields = std::tuple{
        required("underlyings", &Spread::underlyings), required("option", &Spread::option),
        free_term(required("strike", &Spread::strike)), required("expiry", &Spread::expiry)};
};

inline void check(const Spread& terms) {
    require(terms.underlyings.size() == 2, "underlyings", "a spread has exactly two");
    require_finite(terms.strike, "strike");
}

inline void record(const Spread& terms, Payoff& payoff) {
    const Value level = payoff.assets()[0].spot() - payoff.assets()[1].spot();
    const Value strike = payoff.term(terms.strike);
    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(payoff.intrinsic(terms.option, level, strike)); });
}

}  // namespace ulam
