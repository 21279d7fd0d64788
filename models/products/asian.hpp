#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

enum class Average : std::uint8_t { arithmetic, geometric };

constexpr Words<Average, 2> words(Average /*tag*/) {
    return {{{"arithmetic", Average::arithmetic}, {"geometric", Average::geometric}}};
}

/// An option on the average of its fixings, past and to come, which all weigh the same. Without
/// a strike, it is an option on the final spot struck at that average. Pays at expiry.
struct Asian {
    std::string underlying;
    OptionType option = OptionType::call;
    std::optional<double> strike;
    Time expiry;
    Average average = Average::arithmetic;
    Schedule fixings;
    std::vector<double> past_fixings = {};

    static constexpr std::string_view name = "asian";
    static constexpr auto fields = std::tuple{
        required("underlying", &Asian::underlying),     required("option", &Asian::option),
        free_term(defaulted("strike", &Asian::strike)), required("expiry", &Asian::expiry),
        required("average", &Asian::average),           required("fixings", &Asian::fixings),
        defaulted("past_fixings", &Asian::past_fixings)};
};

inline void check(const Asian& terms) {
    if (terms.strike) require_non_negative(*terms.strike, "strike");
    for (const double fixing : terms.past_fixings) require_positive(fixing, "past_fixings");
}

void age(Asian& terms, History& history);

inline void control_by_geometric_average(const Asian& terms, const std::vector<double>& fixings,
                                         double past_total, Payoff& payoff) {
    const std::optional<NormalLaw> law = payoff.control_law(fixings, std::array{1.0});
    if (!law) return;
    const auto to_come = static_cast<double>(fixings.size());
    const double count = to_come + static_cast<double>(terms.past_fixings.size());
    const double scale = payoff.spots_today().front() * to_come / count;
    const double strike = *terms.strike - past_total / count;
    Sum logs = payoff.sum();
    payoff.at(fixings, [&] { logs += payoff.asset().log_return(); });
    const Value geometric = payoff.term(scale) * exp(payoff.term(1 / to_come) * logs);
    payoff.control(payoff.intrinsic(terms.option, geometric, payoff.term(strike)) -
                   payoff.term(law->option(sign_of(terms.option), scale, strike)));
}

inline void record(const Asian& terms, Payoff& payoff) {
    const Asset stock = payoff.asset();
    const double expiry = payoff.timeline().years(terms.expiry, "expiry");
    auto fixings = payoff.timeline().years(terms.fixings, expiry, "fixings");
    const std::size_t count = fixings.size() + terms.past_fixings.size();
    require(count > 0, "fixings", "is empty, and so is past_fixings: there is nothing to average");

    const bool arithmetic = terms.average == Average::arithmetic;
    double past_total = 0;
    for (const double fixing : terms.past_fixings) {
        past_total += arithmetic ? fixing : std::log(fixing);
    }
    const Value weight = 1 / payoff.term(static_cast<double>(count));
    const Value past = payoff.term(past_total);
    const Value past_count = payoff.term(static_cast<double>(terms.past_fixings.size()));

    if (arithmetic && terms.strike)
        control_by_geometric_average(terms, fixings, past_total, payoff);

    Sum total = payoff.sum();
    payoff.at(std::move(fixings), [&] { total += arithmetic ? stock.spot() : stock.log_return(); });
    payoff.at(expiry, [&] {
        const Value today = stock.spot_today();
        const Value average = arithmetic
                                  ? weight * (past + total)
                                  : today * exp(weight * (past - past_count * log(today) + total));
        payoff.pay(terms.strike
                       ? payoff.intrinsic(terms.option, average, payoff.term(*terms.strike))
                       : payoff.intrinsic(terms.option, stock.spot(), average));
    });
}

}  // namespace ulam
