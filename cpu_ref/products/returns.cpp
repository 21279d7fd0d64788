// Products on the returns between dates.

#include <cmath>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// `payoff` sees today's spot and then those of the schedule, and is paid at expiry.
Reference on_returns(const Schedule& schedule, const Time& expiry, const PathValue& payoff,
                     bool bounded, const QuantLibMarket& market, const Effort& effort) {
    std::vector<double> times = market.years(schedule, market.years(expiry));
    times.insert(times.begin(), 0);
    const double discount = market.discount(market.years(expiry));
    const auto value = [&](Spots spots) { return discount * payoff(spots); };
    return best_reference({[&] {
                              return simulate({times, value, 1, bounded}, market, effort);
                          }},
                          1, effort);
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
    const auto payoff = [&](Spots spots) {
        double total = 0;
        for (std::size_t i = 1; i < spots.size(); ++i) {
            total += held(spots[i] / spots[i - 1] - 1, terms.local_floor, terms.local_cap);
        }
        return held(total, terms.global_floor, terms.global_cap);
    };
    return on_returns(terms.resets, terms.expiry, payoff, terms.local_cap || terms.global_cap,
                      market, effort);
}

Reference reference_for(const VarianceSwap& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const auto payoff = [&](Spots spots) {
        double squares = 0;
        for (std::size_t i = 1; i < spots.size(); ++i)
            squares += std::pow(std::log(spots[i] / spots[i - 1]), 2);
        return squares / expiry - terms.strike;
    };
    // Squared logarithms have light tails at any volatility.
    return on_returns(terms.fixings, terms.expiry, payoff, true, market, effort);
}

}  // namespace ulam::cpu_ref
