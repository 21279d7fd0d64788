#pragma once

#include <optional>
#include <string>

#include "models/knock.hpp"

namespace ulam {

/// With a strike, a call on the highest spot or a put on the lowest. Without, a call struck at
/// the lowest or a put struck at the highest. Pays at expiry.
struct Lookback {
    std::string underlying;
    OptionType option = OptionType::call;
    std::optional<double> strike;
    Time expiry;
    Monitoring monitoring;
    /// The extreme so far. It counts as an observation, and is today's spot by default.
    std::optional<double> extreme = {};

    static constexpr std::string_view name = "lookback";
    static constexpr auto fields = std::tuple{required("underlying", &Lookback::underlying),
                                              required("option", &Lookback::option),
                                              free_term(defaulted("strike", &Lookback::strike)),
                                              required("expiry", &Lookback::expiry),
                                              required("monitoring", &Lookback::monitoring),
                                              defaulted("extreme", &Lookback::extreme)};
};

inline void check(const Lookback& terms) {
    if (terms.strike) require_non_negative(*terms.strike, "strike");
    if (terms.extreme) require_positive(*terms.extreme, "extreme");
}

/// A draw of the Brownian bridge's highest log return over the step just taken, or for a `side`
/// of −1 its lowest.
inline Value bridge_extreme(const Asset& stock, const Value& side, const Value& normal) {
    const Value middle = 0.5 * (stock.bridge_start() + stock.bridge_end());
    const Value half_move = stock.bridge_end() - middle;
    const Value spread = -0.5 * log(min(max(normal_cdf(normal), 1e-37), 1));
    const auto at = [&](const Value& variance) {
        return side * sqrt(abs(spread) * variance + half_move * half_move) + middle;
    };
    return at(variance_towards(at(stock.step_variance()), stock));
}

void age(Lookback& terms, History& history);

inline void record(const Lookback& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    const bool highest = (terms.option == OptionType::call) == terms.strike.has_value();
    const auto further = [&](const Value& a, const Value& b) {
        return highest ? max(a, b) : min(a, b);
    };

    const auto* schedule = std::get_if<Schedule>(&terms.monitoring);
    State reached = payoff.state(!schedule ? 0 : highest ? -beyond_all : beyond_all);
    if (schedule) {
        payoff.at(payoff.timeline().years(*schedule, expiry, "monitoring"),
                  [&] { reached = further(reached, stock.log_return()); });
    } else {
        const Value normal = payoff.extra_normal("extreme");
        payoff.continuously(
            [&] { reached = further(reached, bridge_extreme(stock, highest ? 1 : -1, normal)); });
    }
    const Value so_far =
        stock.log_level(payoff.term(terms.extreme.value_or(payoff.spots_today().front())));
    payoff.at(expiry, [&] {
        const Value extreme = stock.spot_today() * exp(further(reached, so_far));
        payoff.pay(terms.strike
                       ? payoff.intrinsic(terms.option, extreme, payoff.term(*terms.strike))
                       : payoff.intrinsic(terms.option, stock.spot(), extreme));
    });
}

}  // namespace ulam
