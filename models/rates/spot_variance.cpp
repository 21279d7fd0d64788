#include "models/rates/spot_variance.hpp"

#include <fmt/format.h>

#include "models/market/currencies.hpp"

namespace ulam::rates {
namespace {

int sign_for(const DriverCorrelation& entry, const Market& market, std::string_view one,
             std::string_view other) {
    if (entry.between.size() != 2) return 0;
    const auto sign = [&](std::string_view first, std::string_view second) {
        return likeness(market, entry.between[0], first) *
               likeness(market, entry.between[1], second);
    };
    return sign(one, other) != 0 ? sign(one, other) : sign(other, one);
}

}  // namespace

int likeness(const Market& market, std::string_view one, std::string_view other) {
    if (one == other) return 1;
    const std::optional<CurrencyPair> first = pair_in(market, one);
    const std::optional<CurrencyPair> second = pair_in(market, other);
    if (!first || !second) return 0;
    if (first->base == second->base && first->quote == second->quote) return 1;
    return first->base == second->quote && first->quote == second->base ? -1 : 0;
}

std::optional<double> driver_correlation(const Market& market, std::string_view one,
                                         std::string_view other) {
    for (const DriverCorrelation& entry : market.correlations) {
        if (const int sign = sign_for(entry, market, one, other); sign != 0)
            return sign * entry.value;
    }
    return std::nullopt;
}

void check(const DriverCorrelation& correlation, const Market& market) {
    const std::vector<std::string>& names = correlation.between;
    require(names.size() == 2 && likeness(market, names[0], names[1]) == 0, "between",
            "must name two drivers");
    require_between(correlation.value, -1, 1, "value");
    for (const std::string& name : names) {
        const bool is_listed = std::ranges::count(market.underlyings, name, &Underlying::name) > 0;
        if (is_listed || name == market.currency || pair_in(market, name) ||
            std::ranges::count(market.currencies, name, &Currency::name) > 0)
            continue;
        throw FieldError(
            "between",
            fmt::format("'{}' is not a currency, a pair or an underlying of the market", name));
    }
    const auto is_it = [&](const DriverCorrelation& entry) {
        return sign_for(entry, market, names[0], names[1]) != 0;
    };
    require(std::ranges::count_if(market.correlations, is_it) <= 1, "between",
            "these two are listed twice");
}

SpotUnderRates::SpotUnderRates(const Market& market, const RateMarket& rates, std::string_view name,
                               std::string_view quote, std::string_view base) {
    const auto take = [&](std::string_view code, ShortRate& model, double& correlation) {
        const std::optional<std::size_t> place = rates.find_currency(code);
        if (place) model = rates.currencies()[*place].model;
        if (!model.vols.empty()) correlation = driver_correlation(market, name, code).value_or(0);
    };
    take(quote, quote_, with_quote_);
    if (base.empty()) return;
    take(base, base_, with_base_);
    between_rates_ = driver_correlation(market, quote, base).value_or(0);
}

double SpotUnderRates::implied_variance(std::span<const ir::Curve::Node> vols, double expiry,
                                        double from) const {
    const ShortRate spot = {.vols = {vols.begin(), vols.end()}};
    std::vector<double> steps;
    for (const ShortRate* one : {&spot, &quote_, &base_}) one->append_steps(steps);
    std::ranges::sort(steps);
    double sum = 0;
    integrate(from, expiry, steps, [&](double time, double weight) {
        const double own = spot.vol_at(time);
        const double quote = quote_.vol_at(time) * quote_.loading(expiry - time);
        const double base = base_.vol_at(time) * base_.loading(expiry - time);
        sum += weight * (own * own + quote * quote + base * base +
                         2 * (with_quote_ * own * quote - with_base_ * own * base -
                              between_rates_ * quote * base));
    });
    return sum;
}

double SpotUnderRates::cross_term(double time, double expiry) const {
    return 2 * (with_quote_ * quote_.vol_at(time) * quote_.loading(expiry - time) -
                with_base_ * base_.vol_at(time) * base_.loading(expiry - time));
}

std::vector<ir::Curve::Node> SpotUnderRates::own_vols(const ir::Curve& implied,
                                                      std::span<const double> times) const {
    std::vector<ir::Curve::Node> vols;
    for (const double time : times) {
        vols.push_back({time, 0});
        // The variance is a quadratic in the last volatility.
        const auto variance_at = [&](double vol) {
            vols.back().quote = vol;
            return implied_variance(vols, time);
        };
        const double square = time - (vols.size() == 1 ? 0 : vols.end()[-2].time);
        const double constant = variance_at(0);
        const double centre = (constant + square - variance_at(1)) / (2 * square);
        const double root =
            centre +
            std::sqrt(std::max(centre * centre + (implied.at(time) - constant) / square, 0.0));
        vols.back().quote = std::max(root, 0.0);
    }
    return vols;
}

SpotUnderRates spot_under_rates(std::span<const ShortRateState> models, const Matrix& correlation,
                                std::size_t asset, const TradeRates::Link& link) {
    const std::size_t first = correlation.size() - models.size();
    const auto model = [&](int place) {
        return place < 0 ? ShortRate()
                         : ShortRate{models[place].mean_reversion, models[place].vols};
    };
    const auto with = [&](std::size_t driver, int place) {
        return place < 0 ? 0 : correlation[driver][first + place];
    };
    return {model(link.earned), with(asset, link.earned), model(link.yielded),
            with(asset, link.yielded),
            link.earned < 0 ? 0 : with(first + link.earned, link.yielded)};
}

SpotUnderRates spot_under_rates(const TradeRates& rates, std::size_t asset) {
    std::vector<ShortRateState> models;
    models.reserve(rates.short_rates.size());
    for (const TradeRates::ShortRate& rate : rates.short_rates) models.push_back(rate.today);
    return spot_under_rates(models, rates.correlation, asset, rates.links[asset]);
}

std::vector<ir::Curve::Node> forward_vols(const ir::Curve& variance) {
    std::vector<ir::Curve::Node> vols;
    for (double before = 0; const ir::Curve::Node& node : variance.nodes) {
        const double added = variance.at(node.time) - variance.at(before);
        vols.push_back({node.time, std::sqrt(std::max(added, 0.0) / (node.time - before))});
        before = node.time;
    }
    if (vols.size() > 1) vols.push_back({vols.back().time + 1, variance.nodes.back().quote});
    return vols;
}

}  // namespace ulam::rates
