#include "engine/risk/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "engine/risk/trading_days.hpp"
#include "models/market.hpp"
#include "models/market/currencies.hpp"
#include "models/market/trade_rates.hpp"
#include "models/rates/rate_market.hpp"

namespace ulam::risk {
namespace {

/// Sets the level of each date in turn that has none, from the one before it in that order.
template <class Iterator>
void follow_proxy(Iterator day, Iterator end, double beta, Factor::Kind kind, bool forwards) {
    std::optional<double> own;
    std::optional<double> proxy;
    for (; day != end; ++day) {
        auto& [own_today, proxy_today] = day->second;
        if (!own_today && own && proxy) {
            const double move = beta * (forwards ? move_between(*proxy, *proxy_today, kind)
                                                 : move_between(*proxy_today, *proxy, kind));
            if (is_relative(kind)) {
                // A large beta must not take a price below zero.
                const double growth = std::max(1 + move, 0.01);
                own_today = forwards ? *own * growth : *own / growth;
            } else {
                own_today = forwards ? *own + move : *own - move;
            }
        }
        if (own_today) own = own_today;
        if (proxy_today) proxy = proxy_today;
    }
}

/// A history of swaption volatilities moves them relatively, so it may be in any unit.
std::vector<Factor> factors_on_curves(const Trade& trade, const MarketIndex& index) {
    std::vector<Factor> factors;
    const std::string name = underlying_names(trade.terms).front();
    if (pair_in(index.market(), name)) factors.push_back({Factor::Kind::spot, name});
    try {
        const rates::CashFlows flows = index.cash_flows(trade);
        const auto& currencies = index.rates().currencies();
        for (std::size_t i = 0; i < currencies.size(); ++i) {
            if (flows.depends_on(i)) factors.push_back({Factor::Kind::rate, currencies[i].name});
        }
        if (flows.has_options())
            factors.push_back({Factor::Kind::relative_vol, currencies[flows.currency].name});
    } catch (const FieldError&) {
        // Pricing reports it.
    }
    return factors;
}

/// Those of the short rates that a simulated trade feels.
void add_normal_vols(const Trade& trade, const MarketIndex& index, std::vector<Factor>& factors) {
    const auto has_model = [&](const Factor& factor) {
        return factor.kind == Factor::Kind::rate && hull_white_of(index.market(), factor.name);
    };
    if (std::ranges::none_of(factors, has_model)) return;
    try {
        const Market own = index.market_of(trade);
        if (!own.rates) return;
        for (const TradeRates::ShortRate& rate : own.rates->short_rates)
            factors.push_back({Factor::Kind::relative_vol, rate.currency});
    } catch (const FieldError&) {
        // Pricing reports it.
    }
}

void merge_dates(std::vector<Date>& all, const std::vector<Date>& more) {
    std::vector<Date> both;
    std::ranges::set_union(all, more, std::back_inserter(both));
    all = std::move(both);
}

}  // namespace

std::string label_of(const Factor& factor) {
    std::string label = factor.name;
    const auto add = [&](std::string_view word) {
        label.append(label.empty() || word.empty() ? "" : " ").append(word);
    };
    add(factor.other);
    switch (factor.kind) {
        case Factor::Kind::spot: break;
        case Factor::Kind::rate: add("rate"); break;
        case Factor::Kind::dividend_yield: add("dividend yield"); break;
        case Factor::Kind::dividends: add("dividends"); break;
        case Factor::Kind::skew: add("skew"); break;
        case Factor::Kind::correlation: add("correlation"); break;
        default: add("vol");
    }
    if (factor.tenor > 0)
        add(factor.tenor < 1 ? fmt::format("{:.3g}m", 12 * factor.tenor)
                             : fmt::format("{:g}y", factor.tenor));
    return label;
}

std::vector<Factor> factors_of(const Trade& trade, const std::string& currency,
                               const MarketIndex& index) {
    if (is_rate_product(trade.terms)) return factors_on_curves(trade, index);
    const bool is_stock = std::holds_alternative<Stock>(trade.terms);
    const bool is_linear = is_stock || std::holds_alternative<Forward>(trade.terms);
    std::vector<Factor> factors;
    const auto add_rate = [&](std::string_view code) {
        if (!is_stock) factors.push_back({Factor::Kind::rate, std::string(unit_of(code).major)});
    };
    for (const std::string& name : underlying_names(trade.terms)) {
        if (is_on_rates(trade.terms)) break;
        factors.push_back({Factor::Kind::spot, name});
        if (!is_linear) factors.push_back({Factor::Kind::vol, name});
        if (const std::optional<CurrencyPair> pair = pair_in(index.market(), name)) {
            add_rate(pair->base);
            add_rate(pair->quote);
        } else if (const Underlying* listed = index.find(name);
                   listed && listed->quanto && !listed->currency.empty()) {
            add_rate(listed->currency);
            // A quanto's drift depends on both volatilities.
            const std::string from(unit_of(listed->currency).major);
            if (is_stock || from == currency) continue;
            if (is_linear) factors.push_back({Factor::Kind::vol, name});
            if (pair_in(index.market(), from + currency))
                factors.push_back({Factor::Kind::vol, from + currency});
        }
    }
    add_rate(currency);
    add_normal_vols(trade, index, factors);
    return factors;
}

std::vector<std::string> pairs_of(const std::string& currency, const Market& market) {
    std::vector<std::string> names;
    const std::string& home = market.currency;
    for (const Underlying& underlying : market.underlyings) {
        const std::optional<CurrencyPair> pair = pair_in(market, underlying.name);
        if (pair && std::minmax(pair->base, pair->quote) == std::minmax(currency, home))
            names.push_back(underlying.name);
    }
    for (const char* form : {"{}{}", "{}/{}", "{}{}=X"}) {
        names.push_back(fmt::format(fmt::runtime(form), currency, home));
        names.push_back(fmt::format(fmt::runtime(form), home, currency));
    }
    return names;
}

std::vector<Factor> factors_of(std::span<const Trade> trades, const Market& market) {
    const MarketIndex index(market);
    std::set<Factor> distinct;
    for (const Trade& trade : trades) {
        for (Factor& factor : factors_of(trade, market.currency, index))
            distinct.insert(std::move(factor));
    }
    for (const Currency& currency : market.currencies) {
        distinct.insert({Factor::Kind::rate, currency.name});
        for (std::string& name : pairs_of(currency.name, market))
            distinct.insert({Factor::Kind::spot, std::move(name)});
    }
    return {distinct.begin(), distinct.end()};
}

double move_between(double before, double after, Factor::Kind kind) {
    return is_relative(kind) ? after / before - 1 : after - before;
}

Series filled_from(const Series& own, const Series& proxy, double beta, Factor::Kind kind) {
    if (proxy.dates.empty()) return own;
    std::map<Date, std::pair<std::optional<double>, std::optional<double>>> days;
    for (std::size_t i = 0; i < own.dates.size(); ++i) days[own.dates[i]].first = own.levels[i];
    for (std::size_t i = 0; i < proxy.dates.size(); ++i)
        days[proxy.dates[i]].second = proxy.levels[i];
    if (own.dates.empty()) {
        days.begin()->second.first = proxy.levels.front();
    } else if (proxy.dates.back() < own.dates.front() || own.dates.back() < proxy.dates.front()) {
        return own;
    }
    follow_proxy(days.begin(), days.end(), beta, kind, true);
    follow_proxy(days.rbegin(), days.rend(), beta, kind, false);
    Series result;
    result.heavy_falls = own.heavy_falls;
    for (const auto& [date, levels] : days) {
        if (!levels.first) continue;
        result.dates.push_back(date);
        result.levels.push_back(*levels.first);
    }
    return result;
}

Panel::Panel(std::span<const FactorHistory* const> histories, Gaps gaps, const Calendar& calendar) {
    std::deque<Series> traded;
    std::vector<const Series*> series;
    std::vector<Date> written_dates;
    std::vector<Date> traded_dates;
    // Spots give the dates, or in a book that has none, rates.
    const auto is_spot = [](const FactorHistory* one) {
        return one->factor.kind == Factor::Kind::spot;
    };
    const Factor::Kind leading =
        std::ranges::any_of(histories, is_spot) ? Factor::Kind::spot : Factor::Kind::rate;
    for (const FactorHistory* history : histories) {
        factors.push_back(history->factor);
        series.push_back(&history->series);
        if (history->factor.kind != leading) continue;
        series.back() = &traded.emplace_back(trading_days(history->series, calendar));
        merge_dates(written_dates, history->series.dates);
        merge_dates(traded_dates, traded.back().dates);
    }
    std::ranges::set_difference(written_dates, traded_dates, std::back_inserter(filled));
    line_up(series, traded_dates, gaps);
    drop_days_without_trading();
}

void Panel::line_up(std::span<const Series* const> series, std::span<const Date> candidates,
                    Gaps gaps) {
    levels.rows = series.size();
    const auto oldest = gaps == Gaps::carry ? longest_carry : std::chrono::days(0);
    std::vector<std::size_t> known(series.size());
    std::vector<double> column;
    for (const Date date : candidates) {
        column.clear();
        std::size_t stale = 0;
        for (std::size_t i = 0; i < series.size(); ++i) {
            const Series& own = *series[i];
            while (known[i] < own.dates.size() && own.dates[known[i]] <= date) ++known[i];
            // A series that has ended is not on holiday.
            if (known[i] == 0 || date - own.dates[known[i] - 1] > oldest || date > own.dates.back())
                break;
            stale += own.dates[known[i] - 1] == date ? 0 : 1;
            column.push_back(own.levels[known[i] - 1]);
        }
        if (column.size() < series.size()) {
            skipped.push_back(date);
            continue;
        }
        dates.push_back(date);
        carried.push_back(stale);
        levels.values.insert(levels.values.end(), column.begin(), column.end());
    }
    levels.columns = dates.size();
}

void Panel::drop_days_without_trading() {
    const std::vector<std::size_t> idle = days_without_trading(factors, levels);
    if (idle.empty()) return;
    std::size_t kept = 0;
    for (std::size_t j = 0; j < dates.size(); ++j) {
        if (std::ranges::binary_search(idle, j)) {
            filled.push_back(dates[j]);
            continue;
        }
        dates[kept] = dates[j];
        carried[kept] = carried[j];
        for (std::size_t i = 0; i < levels.rows; ++i) levels(i, kept) = levels(i, j);
        ++kept;
    }
    dates.resize(kept);
    carried.resize(kept);
    levels.columns = kept;
    levels.values.resize(kept * levels.rows);
    std::ranges::sort(filled);
}

Dense Panel::moves(std::size_t first, std::size_t count, std::size_t dates_apart) const {
    Dense result(factors.size(), count);
    for (std::size_t j = 0; j < count; ++j) {
        for (std::size_t i = 0; i < factors.size(); ++i) {
            result(i, j) = move_between(levels(i, first + j), levels(i, first + j + dates_apart),
                                        factors[i].kind);
        }
    }
    return result;
}

}  // namespace ulam::risk
