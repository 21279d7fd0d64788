#pragma once

#include <string>
#include <vector>

#include "models/payoff/option.hpp"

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
        required("underlyings", &Basket::underlyings),  required("option", &Basket::option),
        free_term(required("strike", &Basket::strike)), required("expiry", &Basket::expiry),
        required("weights", &Basket::weights),          defaulted("exercises", &Basket::exercises)};
};

inline void check(const Basket& terms) {
    require_finite(terms.strike, "strike");
    require(terms.weights.size() == terms.underlyings.size(), "weights",
            "must have one weight for each underlying");
    for (const double weight : terms.weights) require_finite(weight, "weights");
}

inline void control_by_geometric_basket(const Basket& terms, Payoff& payoff) {
    std::vector<double> shares = payoff.spots_today();
    double today = 0;
    for (std::size_t i = 0; i < shares.size(); ++i) {
        if (terms.weights[i] <= 0) return;
        today += shares[i] *= terms.weights[i];
    }
    for (double& share : shares) share /= today;
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    const std::optional<NormalLaw> law = payoff.control_law({&expiry, 1}, shares);
    if (!law) return;
    const Value geometric = payoff.term(today) * exp(payoff.assets().sum([&](const Asset& stock) {
                                return stock.term(shares) * stock.log_return();
                            }));
    payoff.control(payoff.intrinsic(terms.option, geometric, payoff.term(terms.strike)) -
                   payoff.term(law->option(sign_of(terms.option), today, terms.strike)));
}

inline void record(const Basket& terms, Payoff& payoff) {
    const Value level = payoff.assets().sum(
        [&](const Asset& stock) { return stock.term(terms.weights) * stock.spot(); });
    payoff.set_size_by_weights(terms.weights);
    if (!terms.exercises) control_by_geometric_basket(terms, payoff);
    record_option(payoff, terms.option, level, terms.strike, terms.expiry, terms.exercises);
}

}  // namespace ulam
