#pragma once

#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

/// A European option on the highest spot, or on the lowest.
template <bool Best>
struct Rainbow {
    std::vector<std::string> underlyings;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;

    static constexpr std::string_view name = Best ? "best_of" : "worst_of";
    static constexpr auto fields = std::tuple{
        required("underlyings", &Rainbow::underlyings), required("option", &Rainbow::option),
        required("strike", &Rainbow::strike), required("expiry", &Rainbow::expiry)};
};

using BestOf = Rainbow<true>;
using WorstOf = Rainbow<false>;

template <bool Best>
void check(const Rainbow<Best>& terms) {
    require_non_negative(terms.strike, "strike");
}

template <bool Best>
void record(const Rainbow<Best>& terms, Payoff& payoff) {
    const Assets& stocks = payoff.assets();
    const Value level = Best ? stocks.max(&Asset::spot) : stocks.min(&Asset::spot);
    const Value strike = payoff.term(terms.strike);
    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(payoff.intrinsic(terms.option, level, strike)); });
}

}  // namespace ulam
