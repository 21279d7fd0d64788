#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "models/products/periods.hpp"

namespace ulam {

/// Pays at expiry the sum of the periods' simple returns. Each return is held between the local
/// limits, and the sum between the global ones. The first period begins at the trade's start.
struct Cliquet {
    std::string underlying;
    Time expiry;
    Schedule resets;
    std::optional<double> local_floor = {};
    std::optional<double> local_cap = {};
    std::optional<double> global_floor = {};
    std::optional<double> global_cap = {};
    /// The level at the start, and at each reset that has passed.
    std::vector<double> past_fixings = {};

    static constexpr std::string_view name = "cliquet";
    static constexpr auto fields = std::tuple{required("underlying", &Cliquet::underlying),
                                              required("expiry", &Cliquet::expiry),
                                              required("resets", &Cliquet::resets),
                                              defaulted("local_floor", &Cliquet::local_floor),
                                              defaulted("local_cap", &Cliquet::local_cap),
                                              defaulted("global_floor", &Cliquet::global_floor),
                                              defaulted("global_cap", &Cliquet::global_cap),
                                              defaulted("past_fixings", &Cliquet::past_fixings)};
};

inline void check(const Cliquet& terms) {
    const auto check_limits = [](std::optional<double> floor, std::optional<double> cap,
                                 const std::string& scope) {
        require_finite(floor.value_or(0), scope + "_floor");
        require_finite(cap.value_or(0), scope + "_cap");
        require(!floor || !cap || *floor <= *cap, scope + "_cap", "is below its floor");
    };
    check_limits(terms.local_floor, terms.local_cap, "local");
    check_limits(terms.global_floor, terms.global_cap, "global");
    for (const double fixing : terms.past_fixings) require_positive(fixing, "past_fixings");
}

void age(Cliquet& terms, History& history);

inline void record(const Cliquet& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    auto resets = payoff.timeline().years(terms.resets, expiry, "resets");
    const std::vector<double>& past = terms.past_fixings;
    require(!resets.empty() || past.size() > 1, "resets", "has no dates");
    const auto held = [&](const Value& value, std::optional<double> floor,
                          std::optional<double> cap) {
        const Value floored = floor ? max(value, payoff.term(*floor)) : value;
        return cap ? min(floored, payoff.term(*cap)) : floored;
    };

    double past_total = 0;
    for (std::size_t i = 1; i < past.size(); ++i) {
        past_total += std::clamp(past[i] / past[i - 1] - 1, terms.local_floor.value_or(-HUGE_VAL),
                                 terms.local_cap.value_or(HUGE_VAL));
    }
    State start = period_start(past, payoff);
    Sum total = payoff.sum();
    payoff.set_size(1);
    payoff.at(std::move(resets), [&] {
        total += held(exp(stock.log_return() - start) - 1, terms.local_floor, terms.local_cap);
        start = stock.log_return();
    });
    payoff.at(expiry, [&] {
        payoff.pay(held(payoff.term(past_total) + total, terms.global_floor, terms.global_cap));
    });
}

}  // namespace ulam
