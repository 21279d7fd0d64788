#pragma once

#include <string>

#include "models/payoff.hpp"

namespace ulam {

/// Pays at expiry Σ(ln Sᵢ/Sᵢ₋₁)²/expiry − strike, starting from today's spot. The strike is a
/// variance.
struct VarianceSwap {
    std::string underlying;
    double strike = 0;
    Time expiry;
    Schedule fixings;

    static constexpr std::string_view name = "variance_swap";
    static constexpr auto fields = std::tuple{required("underlying", &VarianceSwap::underlying),
                                              required("strike", &VarianceSwap::strike),
                                              required("expiry", &VarianceSwap::expiry),
                                              required("fixings", &VarianceSwap::fixings)};
};

inline void check(const VarianceSwap& terms) {
    require_non_negative(terms.strike, "strike");
    require(terms.strike <= 9, "strike", "must be a variance: for a volatility of 20% write 0.04");
}

inline void record(const VarianceSwap& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    require(expiry > same_time, "expiry",
            "is today, which leaves no time to measure a variance over");
    auto fixings = payoff.timeline().years(terms.fixings, expiry, "fixings");
    require(!fixings.empty(), "fixings", "has no dates");

    State previous = payoff.state(0);
    Sum squares = payoff.sum();
    payoff.set_size(1);
    payoff.at(std::move(fixings), [&] {
        const Value move = stock.log_return() - previous;
        squares += move * move;
        previous = stock.log_return();
    });
    payoff.at(expiry,
              [&] { payoff.pay(1 / payoff.term(expiry) * squares - payoff.term(terms.strike)); });
}

}  // namespace ulam
