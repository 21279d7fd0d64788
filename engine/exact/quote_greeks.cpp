#include "engine/exact/quote_greeks.hpp"

#include <algorithm>

#include "engine/exact/rate_bumps.hpp"
#include "models/market/currencies.hpp"

namespace ulam {
namespace {

/// A derivative in one zero rate of a currency.
struct ZeroRateGreek {
    std::string_view currency;
    double time;
    const GreekEstimate* estimate;
};

bool feels_one_date(const Trade& trade, const Market& own) {
    return (std::holds_alternative<European>(trade.terms) ||
            std::holds_alternative<Digital>(trade.terms) ||
            std::holds_alternative<Forward>(trade.terms)) &&
           own.dates.expiry && own.underlyings.front().dividends.empty();
}

/// Empty if the estimates do not place all of the trade's risk.
std::vector<ZeroRateGreek> by_zero_rate(const Trade& trade, const Market& own,
                                        std::span<const GreekEstimate> estimates) {
    const std::string_view currency = unit_of(own.currency).major;
    const bool has_one_date = feels_one_date(trade, own);
    const auto has_quanto = [](const Underlying& one) { return one.quanto.has_value(); };
    if (!has_one_date && std::ranges::any_of(own.underlyings, has_quanto)) return {};
    std::vector<ZeroRateGreek> greeks;
    for (const GreekEstimate& estimate : estimates) {
        const SensitivityKey& key = estimate.key;
        if (has_one_date && key.name == "rho_by_curve") {
            greeks.push_back({key.underlying,
                              own.timeline().signed_years(*own.dates.expiry, "expiry"), &estimate});
        } else if (!has_one_date && key.name == "rho_by_pillar") {
            greeks.push_back({currency, key.time, &estimate});
        } else if (!has_one_date && key.name == "dividend_yield_by_pillar") {
            const auto pair = std::ranges::find(own.underlyings, key.underlying, &Underlying::name);
            if (pair->yields_base_rate)
                greeks.push_back({pair->base_currency, key.time, &estimate});
        }
    }
    std::erase_if(greeks, [&](const ZeroRateGreek& greek) {
        return greek.time <= same_time || (trade.quotes.rate && greek.currency == currency);
    });
    return greeks;
}

}  // namespace

bool QuoteGreeks::applies_to(const Market& market) {
    return std::ranges::any_of(market.curves, [&](const NamedCurve& curve) {
        return !curve.quotes.empty() &&
               (curve.name == market.curve ||
                std::ranges::count(market.currencies, curve.name, &Currency::curve) > 0);
    });
}

QuoteGreeks::QuoteGreeks(const MarketIndex& index) {
    const rates::RateMarket& curves = index.rates();
    for (const RateBump& bump : rate_bumps(curves, false)) {
        const auto& currency = curves.currencies()[bump.currency];
        if (bump.key.name != "rho_by_quote" || currency.curve != bump.move.place) continue;
        Slope slope = {bump.key, currency.name,
                       bump.applied(curves, 1).discount(bump.currency).zero};
        const ir::Curve down = bump.applied(curves, -1).discount(bump.currency).zero;
        for (std::size_t i = 0; i < down.nodes.size(); ++i) {
            double& rate = slope.zero_rates.nodes[i].quote;
            rate = (rate - down.nodes[i].quote) / (2 * bump.move.size);
        }
        slopes_.push_back(std::move(slope));
    }
}

void QuoteGreeks::add(const Trade& trade, const Market& own,
                      std::vector<GreekEstimate>& estimates) const {
    const std::vector<ZeroRateGreek> greeks = by_zero_rate(trade, own, estimates);
    std::vector<GreekEstimate> added;
    for (const Slope& slope : slopes_) {
        GreekEstimate sum = {slope.key, {}, desk_factor(slope.key.name, 0, 0)};
        for (const auto& [currency, time, estimate] : greeks) {
            const double weight = slope.zero_rates.at(time) / time;
            // Less than this is the bootstrap's rounding.
            if (currency != slope.currency || std::abs(weight) < 1e-7) continue;
            for (unsigned r = 0; r < replicates; ++r) sum.means[r] += weight * estimate->means[r];
            sum.least_error = std::hypot(sum.least_error, weight * estimate->least_error);
            sum.bias += weight * estimate->bias;
        }
        if (sum.means != ReplicateMeans{}) added.push_back(std::move(sum));
    }
    std::ranges::move(added, std::back_inserter(estimates));
    std::ranges::sort(estimates, std::less(), &GreekEstimate::key);
}

}  // namespace ulam
