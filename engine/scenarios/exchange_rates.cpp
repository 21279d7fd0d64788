#include "engine/scenarios/exchange_rates.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "models/market/currencies.hpp"

namespace ulam {
namespace {

/// The book's underlyings if every one is an exchange rate, and otherwise none. A name that has
/// no spot anywhere does not count: its trade is refused.
std::set<std::string> pairs_of_a_currency_book(const Market& market,
                                               std::span<const Trade> trades) {
    std::set<std::string> names;
    for (const Trade& trade : trades) {
        for (std::string& name : underlying_names(trade.terms)) {
            // An index has no spot.
            if (is_on_rates(trade.terms) && !pair_in(market, name)) continue;
            if (pair_in(market, name)) {
                names.insert(std::move(name));
            } else if (!trade.quotes.spot.empty() ||
                       std::ranges::count(market.underlyings, name, &Underlying::name) > 0) {
                return {};
            }
        }
    }
    return names;
}

}  // namespace

ExchangeRates::ExchangeRates(std::span<const Factor> factors, const Market& market,
                             std::span<const Trade> trades)
    : currencies_{market.currency}, is_pair_(factors.size()) {
    for (const Currency& currency : market.currencies) currencies_.push_back(currency.name);
    const auto add = [&](std::size_t factor, std::string_view name) {
        const std::optional<CurrencyPair> pair = pair_in(market, name);
        if (pair) pairs_.push_back({factor, place_of(pair->base), place_of(pair->quote)});
        return pair.has_value();
    };
    const auto put_crosses_last = [&](std::ptrdiff_t first) {
        std::stable_partition(pairs_.begin() + first, pairs_.end(), [](const ShockedPair& pair) {
            return pair.base == 0 || pair.quote == 0;
        });
    };
    for (std::size_t i = 0; i < factors.size(); ++i)
        is_pair_[i] = factors[i].kind == FactorKind::spot && add(i, factors[i].name);
    put_crosses_last(0);
    const auto all = std::ranges::find(factors, Factor{FactorKind::spot});
    if (all == factors.end()) return;
    const std::ptrdiff_t named = std::ssize(pairs_);
    for (const std::string& name : pairs_of_a_currency_book(market, trades))
        add(all - factors.begin(), name);
    put_crosses_last(named);
}

std::size_t ExchangeRates::place_of(std::string_view currency) const {
    return (std::ranges::find(currencies_, unit_of(currency).major) - currencies_.begin()) %
           currencies_.size();
}

void ExchangeRates::moves(std::span<const double> shocks, std::span<double> ratios) const {
    std::ranges::fill(ratios, 1);
    // Currencies that earlier shocks have tied together move as one, and those tied to the
    // reporting currency no longer move.
    std::vector<std::size_t> groups(ratios.size());
    std::iota(groups.begin(), groups.end(), 0);
    for (const auto& [factor, base, quote] : pairs_) {
        if (shocks[factor] == 0 || groups[base] == groups[quote]) continue;
        const double missing = std::max(1 + shocks[factor], 1e-9) * ratios[quote] / ratios[base];
        const bool moves_base = groups[base] != 0;
        const std::size_t moving = groups[moves_base ? base : quote];
        const std::size_t staying = groups[moves_base ? quote : base];
        for (std::size_t i = 0; i < ratios.size(); ++i) {
            if (groups[i] != moving) continue;
            ratios[i] = moves_base ? ratios[i] * missing : ratios[i] / missing;
            groups[i] = staying;
        }
    }
}

}  // namespace ulam
