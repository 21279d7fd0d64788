#pragma once

#include <string>
#include <vector>

#include "models/payoff/option.hpp"

namespace ulam {

/// An option on the highest spot, or on the lowest.
template <bool Best>
struct Rainbow {
    std::vector<std::string> underlyings;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;
    std::optional<Schedule> exercises = {};

    static constexpr std::string_view name = Best ? "best_of" : "worst_of";
    static constexpr auto fields = std::tuple{
        required("underlyings", &Rainbow::underlyings), required("option", &Rainbow::option),
        free_term(required("strike", &Rainbow::strike)), required("expiry", &Rainbow::expiry),
        defaulted("exercises", &Rainbow::exercises)};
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
    if (terms.exercises) {
        // Whether to wait depends on how close the runners-up are.
        std::vector<Value> ranked =
            stocks.highest([](const Asset& stock) { return Best ? stock.spot() : -stock.spot(); },
                           std::min<std::size_t>(stocks.size(), 3));
        ranked.erase(ranked.begin());
        for (Value& spot : ranked) spot = spot / level;
        payoff.regress_on(std::move(ranked));
    }
    record_option(payoff, terms.option, level, terms.strike, terms.expiry, terms.exercises);
}

}  // namespace ulam
