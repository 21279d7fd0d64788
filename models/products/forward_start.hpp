#pragma once

#include <string>

#include "models/payoff.hpp"
#include "models/products/european.hpp"

namespace ulam {

/// An option struck at `moneyness` times the spot on the reset date.
struct ForwardStart {
    std::string underlying;
    OptionType option = OptionType::call;
    Time reset;
    Time expiry;
    double moneyness = 1;

    static constexpr std::string_view name = "forward_start";
    static constexpr auto fields = std::tuple{
        required("underlying", &ForwardStart::underlying),
        required("option", &ForwardStart::option), required("reset", &ForwardStart::reset),
        required("expiry", &ForwardStart::expiry), required("moneyness", &ForwardStart::moneyness)};
};

inline void check(const ForwardStart& terms) { require_positive(terms.moneyness, "moneyness"); }

std::optional<European> age(ForwardStart& terms, History& history);

inline void record(const ForwardStart& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double reset = payoff.timeline().years(terms.reset, "reset");
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    require(reset <= expiry, "reset", "is after the expiry");

    const Value moneyness = payoff.term(terms.moneyness);
    State fixed = payoff.state(0);
    payoff.at(reset, [&] { fixed = stock.spot(); });
    payoff.at(expiry,
              [&] { payoff.pay(payoff.intrinsic(terms.option, stock.spot(), moneyness * fixed)); });
}

}  // namespace ulam
