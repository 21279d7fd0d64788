#include "models/rates/market_curves.hpp"

#include "models/rates/rate_market.hpp"

namespace ulam {
namespace {

TermStructure zero_rates_of(const Market& market, const rates::RateMarket& built,
                            std::size_t currency, DayCount day_count) {
    require(day_count == DayCount::act_365, "day_count",
            "must be act/365 where `rate` names a curve, as all of `curves` are");
    const std::size_t curve = built.currencies()[currency].curve.value();
    const NamedCurve& given =
        *std::ranges::find(market.curves, built.curves()[curve].name, &NamedCurve::name);
    return given.rate.value_or(built.zero_rates(curve));
}

}  // namespace

void build_curves(Market& market) {
    if (market.currency.empty()) market.currency = rates::currency_of_index(market, market.curve);
    const rates::RateMarket built(market);
    if (!market.curve.empty()) market.rate = zero_rates_of(market, built, 0, market.day_count);
    for (std::size_t i = 0; Currency & currency : market.currencies) {
        ++i;
        if (!currency.curve.empty())
            currency.rate =
                zero_rates_of(market, built, i, currency.day_count.value_or(market.day_count));
    }
}

}  // namespace ulam
