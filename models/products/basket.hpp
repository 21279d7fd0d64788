#pragma once

#include <string>
#include <vector>

#include "models/exercise/option.hpp"

namespace ulam {

/// An option on Σ wᵢSᵢ. Weights and strike may be negative.
struct Basket {
    std::vector<std::string> underlyings;
    OptionType option = OptionType::call;
    double strike = 0;
    Time expiry;
    std::vector<double> weights;
    std::optional<Schedule> exercises = {};

    static constexpr std::string_view name = "basket";
    static constexpr auto fields = std::tuple{
        required("underlyings", &Basket::underlyings), required("option", &Basket::option),
        required("strike", &Basket::strike),           required("expiry", &Basket::expiry),
        required("weights", &Basket::weights),         defaulted("exercises", &Basket::exercises)};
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
    payoff.set_size_by_weights(terms.weights);
    record_option(payoff, terms.option, level, terms.strike, terms.expiry, terms.exercises);
}

}  // namespace ulam
