#pragma once

#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

/// A European option on Σ wᵢSᵢ. Weights and strike may be negative.
struct Basket {
    std::vector<std::string> underlyings;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;
    std::vector<double> weights;

    static constexpr std::string_view name = "basket";
    static constexpr auto fields =
        std::tuple{required("underlyings", &Basket::underlyings),
                   required("option", &Basket::option), required("strike", &Basket::strike),
                   required("expiry", &Basket::expiry), required("weights", &Basket::weights)};
};

inline void check(const Basket& terms) {
    require_finite(terms.strike, "strike");
    require(terms.weights.size() == terms.underlyings.size(), "weights",
            "must have one weight for each underlying");
    for (const double weight : terms.weights) require_finite(weight, "weights");
}

inline void record(const Basket& terms, Payoff& payoff) {
    const Value level = payoff.assets().sum(
        [&](const Asset& stock) { return stock.term(terms.weights) * stock.spot(); });
    const Value strike = payoff.term(terms.strike);
    payoff.set_size_by_weights(terms.weights);
    payoff.at(payoff.timeline().years(terms.expiry, "expiry"),
              [&] { payoff.pay(payoff.intrinsic(terms.option, level, strike)); });
}

}  // namespace ulam
