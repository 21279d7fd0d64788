#include <cmath>

#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {

Reference reference_for(const Lookback& terms, const QuantLibMarket& market, const Effort& effort) {
    const double expiry = market.years(terms.expiry);
    const bool highest =
        terms.strike ? terms.option == OptionType::call : terms.option == OptionType::put;
    const auto further = [&](double a, double b) {
        return highest ? std::max(a, b) : std::min(a, b);
    };
    const double so_far = terms.extreme.value_or(market.spot());

    const auto* schedule = std::get_if<Schedule>(&terms.monitoring);
    if (!schedule && expiry > 0) {
        // The formulas divide by the drift.
        const bool drifts = std::abs(std::log(market.forward(expiry) / market.spot())) > 1e-7;
        if (!drifts || market.variance(expiry) == 0 || !market.is_lognormal(expiry) ||
            !market.is_flat(expiry)) {
            return no_reference(
                "QuantLib values a continuous lookback only on a flat Black–Scholes market with "
                "a drift and a volatility");
        }
        return analytic_lookback(terms, further(so_far, market.spot()), market);
    }

    std::vector<double> times = schedule ? market.years(*schedule, expiry) : std::vector{0.0};
    times.push_back(expiry);
    const double discount = market.discount(expiry);
    const auto value = [&](Spots spots) {
        double extreme = so_far;
        for (const double spot : spots.first(spots.size() - 1)) extreme = further(extreme, spot);
        return discount * (terms.strike ? intrinsic(terms.option, extreme, *terms.strike)
                                        : intrinsic(terms.option, spots.back(), extreme));
    };
    const Method on_paths = [&] {
        return simulate({times, value, market.spot(), terms.strike && !highest}, market, effort);
    };
    return best_reference({on_paths}, market.spot(), effort);
}

}  // namespace ulam::cpu_ref
