// Products on the returns between dates.

#include <cmath>
#include <utility>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// Pays `payoff` of the sum of `term` over the periods, past and to come. `term` is of the ratio
/// of a period's last level to its first.
template <class Term, class Paid>
Reference on_periods(const std::vector<double>& past_fixings, const Schedule& schedule,
                     double expiry, const Term& term, const Paid& payoff, bool bounded,
                     const QuantLibMarket& market, const Effort& effort) {
    double past = 0;
    for (std::size_t i = 1; i < past_fixings.size(); ++i) {
        past += term(past_fixings[i] / past_fixings[i - 1]);
    }
    std::vector<double> times = market.years(schedule, expiry);
    times.insert(times.begin(), past_fixings.empty() ? std::max(market.start(), 0.0) : 0);
    const double discount = market.discount(expiry);
    const auto value = [&](Spots spots) {
        double total = past;
        double previous = past_fixings.empty() ? spots[0] : past_fixings.back();
        for (const double spot : spots.subspan(1))
            total += term(spot / std::exchange(previous, spot));
        return discount * payoff(total);
    };
    const Method on_paths = [&] { return simulate({times, value, 1, bounded}, market, effort); };
    return best_reference({on_paths}, 1, effort);
}

double held(double value, std::optional<double> floor, std::optional<double> cap) {
    return std::clamp(value, floor.value_or(-HUGE_VAL), cap.value_or(HUGE_VAL));
}

}  // namespace

Reference reference_for(const ForwardStart& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const double reset = market.years(terms.reset);
    const double expiry = market.years(terms.expiry);
    const double discount = market.discount(expiry);
    if (market.is_lognormal(expiry)) {
        return black_option(
            terms.option,
            {market.forward(expiry), market.variance(expiry) - market.variance(reset)},
            terms.moneyness * market.forward(reset), discount);
    }
    const auto value = [&](Spots spots) {
        return discount * intrinsic(terms.option, spots[1], terms.moneyness * spots[0]);
    };
    const Method on_paths = [&] {
        return simulate({{reset, expiry}, value, market.spot(), false}, market, effort);
    };
    return best_reference({on_paths}, market.spot(), effort);
}

Reference reference_for(const Cliquet& terms, const QuantLibMarket& market, const Effort& effort) {
    return on_periods(
        terms.past_fixings, terms.resets, market.years(terms.expiry),
        [&](double ratio) { return held(ratio - 1, terms.local_floor, terms.local_cap); },
        [&](double total) { return held(total, terms.global_floor, terms.global_cap); },
        terms.local_cap || terms.global_cap, market, effort);
}

Reference reference_for(const VarianceSwap& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const double life = expiry - market.start();
    // Squared logarithms have light tails at any volatility.
    Reference result = on_periods(
        terms.past_fixings, terms.fixings, expiry,
        [](double ratio) { return std::pow(std::log(ratio), 2); },
        [&](double squares) { return squares / life - terms.strike; }, true, market, effort);
    // However short the life, jumps add as much to its yearly variance, and the paths may see none.
    if (const Jumps& jumps = market.jumps(); jumps.intensity * expiry < 0.005) {
        result.bias +=
            jumps.intensity * (jumps.mean * jumps.mean + jumps.vol * jumps.vol) * expiry / life;
    }
    return result;
}

}  // namespace ulam::cpu_ref
