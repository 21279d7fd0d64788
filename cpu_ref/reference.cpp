#include "cpu_ref/reference.hpp"

#include <algorithm>
#include <cmath>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/products/products.hpp"
#include "cpu_ref/random_rates.hpp"
#include "cpu_ref/restated.hpp"
#include "models/trade/diffusions.hpp"

namespace ulam::cpu_ref {
namespace {

/// A leverage that misprices a call by some share is taken to misprice the trade by as much.
Reference with_miss_of_leverage(Reference result, const QuantLibMarket& market) {
    constexpr double most_missed = 0.02;
    double miss = 0;
    for (std::size_t asset = 0; asset < market.assets() && result.value; ++asset)
        miss = std::max(miss, market.leverage(asset) ? market.leverage(asset)->miss() : 0);
    if (miss > most_missed) return no_reference("QuantLib's leverage does not reprice the surface");
    result.bias += miss * std::abs(result.value.value_or(0));
    return result;
}

Reference reference_on(const Terms& terms, const Market& market, Unquoted unquoted,
                       const Effort& effort) {
    return attempt([&] {
        const Market restated = with_funding_in_rates(market);
        const Terms shifted = with_shifted_levels(terms);
        const QuantLibMarket quantlib_market(restated, unquoted, effort.budget);
        const Reference result = visit_payoff(
            [&](const auto& product) { return reference_for(product, quantlib_market, effort); },
            shifted);
        return unquoted == Unquoted::held ? with_miss_of_leverage(result, quantlib_market) : result;
    });
}

}  // namespace

Reference reference(const Terms& terms, const Market& market, const Effort& effort) {
    const auto pays_in_base = [](const Underlying& one) {
        return one.quanto && one.quanto->is_on_itself;
    };
    if (std::ranges::any_of(market.underlyings, pays_in_base))
        return no_reference("it pays in its pair's first currency");
    if (has_random_rates(market)) {
        if (std::string obstacle = obstacle_with_random_rates(terms, market); !obstacle.empty())
            return no_reference(std::move(obstacle));
    }
    Reference result = reference_on(terms, market, Unquoted::held, effort);
    if (!result.value ||
        std::ranges::none_of(market.underlyings, reprices_surface, &Underlying::model))
        return result;

    const Reference changed = reference_on(terms, market, Unquoted::changed, effort);
    const double doubt = changed.value ? std::abs(*changed.value - *result.value) : HUGE_VAL;
    if (doubt > std::max({effort.target_error, 0.02 * std::abs(*result.value),
                          3 * result.std_error + result.bias})) {
        return no_reference(
            "the value depends on how the surface goes on beyond its quotes, or on the fit of a "
            "leverage");
    }
    result.bias += doubt;
    return result;
}

}  // namespace ulam::cpu_ref
