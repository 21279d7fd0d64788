#pragma once

#include <optional>
#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// Pays at expiry the sum of the periods' simple returns. Each return is held between the local
/// limits, and the sum between the global ones. The first period starts today.
struct Cliquet {
    std::string underlying;
    Time expiry;
    Schedule resets;
    std::optional<double> local_floor = {};
    std::optional<double> local_cap = {};
    std::optional<double> global_floor = {};
    std::optional<double> global_cap = {};

    static constexpr std::string_view name = "cliquet";
    static constexpr auto fields = std::tuple{required("underlying", &Cliquet::underlying),
                                              required("expiry", &Cliquet::expiry),
                                              required("resets", &Cliquet::resets),
                                              defaulted("local_floor", &Cliquet::local_floor),
                                              defaulted("local_cap", &Cliquet::local_cap),
                                              defaulted("global_floor", &Cliquet::global_floor),
                                              defaulted("global_cap", &Cliquet::global_cap)};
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
}

inline void record(const Cliquet& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    auto resets = payoff.timeline().years(terms.resets, expiry, "resets");
    require(!resets.empty(), "resets", "has no dates");
    const auto held = [&](const Value& value, std::optional<double> floor,
                          std::optional<double> cap) {
        const Value floored = floor ? max(value, payoff.term(*floor)) : value;
        return cap ? min(floored, payoff.term(*cap)) : floored;
    };

    State start = payoff.state(0);
    Sum total = payoff.sum();
    payoff.set_size(1);
    payoff.at(std::move(resets), [&] {
        total += held(exp(stock.log_return() - start) - 1, terms.local_floor, terms.local_cap);
        start = stock.log_return();
    });
    payoff.at(expiry, [&] { payoff.pay(held(total, terms.global_floor, terms.global_cap)); });
}

}  // namespace ulam
