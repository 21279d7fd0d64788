#include "models/trade/crosses.hpp"

#include <algorithm>
#include <cmath>

#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam {
namespace {

/// From the market's `correlations` or its matrix.
std::optional<double> given_correlation(const Market& market, std::string_view one,
                                        std::string_view other) {
    if (const int sign = rates::likeness(market, one, other); sign != 0) return sign;
    if (const auto listed = rates::driver_correlation(market, one, other)) return listed;
    const auto place_of = [&](std::string_view name) -> std::pair<std::size_t, int> {
        for (std::size_t i = 0; i < market.correlation.size(); ++i) {
            if (const int sign = rates::likeness(market, market.underlyings.at(i).name, name))
                return {i, sign};
        }
        return {0, 0};
    };
    const auto [row, row_sign] = place_of(one);
    const auto [column, column_sign] = place_of(other);
    if (row_sign * column_sign == 0) return std::nullopt;
    return row_sign * column_sign * market.correlation[row].at(column);
}

/// A cross's Brownian motion is the sum of its legs', each times its loading over `vol`.
struct Legs {
    std::array<std::string, 2> names;
    std::array<double, 2> loadings;
    double vol;
};

std::optional<Legs> legs_of(const MarketIndex& index, std::string_view name) {
    const Market& market = index.market();
    const std::optional<CurrencyPair> pair = pair_in(market, name);
    if (!pair || pair->base == market.currency || pair->quote == market.currency)
        return std::nullopt;
    const std::array names = {pair->base + market.currency, pair->quote + market.currency};
    const std::optional<double> first = vol_of_pair(index, names[0]);
    const std::optional<double> second = vol_of_pair(index, names[1]);
    if (!first || !second) return std::nullopt;
    const double correlation = given_correlation(market, names[0], names[1]).value_or(0);
    const double variance =
        *first * *first + *second * *second - 2 * correlation * *first * *second;
    if (variance < 1e-12) return std::nullopt;
    return Legs{names, {*first, -*second}, std::sqrt(variance)};
}

std::optional<double> through_legs(const MarketIndex& index, std::string_view cross,
                                   std::string_view other) {
    const Market& market = index.market();
    const std::optional<Legs> legs = legs_of(index, cross);
    if (!legs) return std::nullopt;
    double covariance = 0;
    for (const int leg : {0, 1}) {
        const std::string& name = legs->names[leg];
        if (given_correlation(market, cross, name)) return std::nullopt;
        std::optional<double> with_leg = given_correlation(market, name, other);
        if (!with_leg) with_leg = through_legs(index, other, name);
        covariance += legs->loadings[leg] * with_leg.value_or(0);
    }
    return std::clamp(covariance / legs->vol, -1.0, 1.0);
}

}  // namespace

std::optional<double> vol_of_pair(const MarketIndex& index, const std::string& name) {
    const Market& market = index.market();
    const auto listed = std::ranges::find_if(market.underlyings, [&](const Underlying& one) {
        return rates::likeness(market, one.name, name) != 0;
    });
    const std::string& own_name = listed == market.underlyings.end() ? name : listed->name;
    try {
        const Market own = index.market_of({own_name, Stock{own_name}});
        Underlying underlying = own.underlyings.front();
        if (const Surface* surface = surface_of(underlying.model))
            underlying.model = LocalVol{Surface(*surface)};
        const double variance = expected_variance(underlying, own.timeline(), 1);
        return variance > 0 ? std::optional(std::sqrt(variance)) : std::nullopt;
    } catch (const FieldError&) {
        // A pair may be listed for its spot alone. The trades that need more say so.
        return std::nullopt;
    }
}

std::optional<double> vol_of_legs(const MarketIndex& index, std::string_view name) {
    const std::optional<Legs> legs = legs_of(index, name);
    return legs ? std::optional(legs->vol) : std::nullopt;
}

std::optional<double> correlation_by_legs(const MarketIndex& index, std::string_view one,
                                          std::string_view other) {
    const std::optional<double> found = through_legs(index, one, other);
    return found ? found : through_legs(index, other, one);
}

}  // namespace ulam
