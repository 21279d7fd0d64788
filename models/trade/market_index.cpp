#include "models/trade/market_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "models/base/limits.hpp"
#include "models/market/currencies.hpp"
#include "models/market/settlement.hpp"
#include "models/market/trade_rates.hpp"
#include "models/rates/layout.hpp"
#include "models/rates/spot_variance.hpp"
#include "models/script/syntax_tree.hpp"
#include "models/trade/delivery.hpp"
#include "models/trade/diffusions.hpp"
#include "models/trade/misfit.hpp"
#include "models/trade/odd_terms.hpp"
#include "models/trade/random_rates.hpp"
#include "models/trade/read_surfaces.hpp"
#include "models/trade/today.hpp"

namespace ulam {
namespace {

/// A trade's currency: its own, or else that of its underlyings or index, or else the reporting
/// one.
std::string currency_of(const Trade& trade, const std::vector<Underlying>& underlyings,
                        const Market& market) {
    if (!trade.currency.empty()) return trade.currency;
    if (underlyings.empty() && !market.currency.empty()) {
        std::string code = rates::currency_of_index(market, underlying_names(trade.terms).front());
        if (!code.empty()) return code;
    }
    const bool is_held = std::holds_alternative<Stock>(trade.terms);
    for (const Underlying& underlying : underlyings) {
        if (!underlying.currency.empty() && (is_held || !underlying.quanto))
            return underlying.currency;
    }
    return market.currency;
}

}  // namespace

struct MarketIndex::LazyRates {
    std::once_flag once;
    std::optional<rates::RateMarket> built;
    std::optional<FieldError> fault;
    Refits refits;
};

MarketIndex::MarketIndex(const Market& market)
    : market_(market), rates_(std::make_shared<LazyRates>()) {
    if (market.underlyings.size() > limits::underlyings) {
        throw InputError(fmt::format("the market has {} underlyings; the limit is {}",
                                     market.underlyings.size(), limits::underlyings));
    }
    for (const Currency& one : market.currencies) {
        const bool lacks_rates =
            !one.forward_points.empty() && std::holds_alternative<double>(one.rate);
        if (lacks_rates || (one.spot_lag > 0 && !one.spot_fx))
            throw InputError(fmt::format(
                "{} has forward points or a spot lag, so it needs build_currency", one.name));
    }
    positions_.reserve(market.underlyings.size());
    for (std::size_t i = 0; i < market.underlyings.size(); ++i) {
        const std::string& name = market.underlyings[i].name;
        if (!positions_.emplace(name, i).second) {
            throw InputError(fmt::format("the market has two underlyings named '{}'", name));
        }
    }
}

const Underlying* MarketIndex::find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? nullptr : &market_.underlyings[found->second];
}

const rates::RateMarket& MarketIndex::rates() const {
    std::call_once(rates_->once, [&] {
        try {
            rates_->built.emplace(market_);
        } catch (const FieldError& error) {
            rates_->fault = error;
        }
    });
    if (rates_->fault) throw FieldError(*rates_->fault);
    return rates_->built.value();
}

rates::CashFlows MarketIndex::cash_flows(const Trade& trade, std::optional<Date> since) const {
    check(trade);
    rates::Viewpoint view(rates().today());
    view.since = since.value_or(view.today);
    return rates::lay_out(trade.terms, trade.currency, market_, rates(), view);
}

std::optional<TermStructure> MarketIndex::fx_vol_of(std::string_view pair) const {
    const std::optional<CurrencyPair> codes = pair_in(market_, pair);
    if (!codes) return std::nullopt;
    std::optional<TermStructure> base = currency_in(market_, codes->base).fx_vol;
    std::optional<TermStructure> quote = currency_in(market_, codes->quote).fx_vol;
    if (codes->quote == market_.currency) return base;
    if (codes->base == market_.currency) return quote;
    if (!base || !quote) return std::nullopt;
    const std::optional<double> correlation = rates::driver_correlation(
        market_, codes->base + market_.currency, codes->quote + market_.currency);
    if (!correlation) {
        throw FieldError(
            "vol", fmt::format("is missing: that of a cross needs the market's `correlations` to "
                               "have {0}{2} with {1}{2}",
                               codes->base, codes->quote, market_.currency));
    }
    const auto vols_of = [&](const TermStructure& quotes) {
        return rates::ShortRate{
            .vols = rates::forward_vols(variance_curve(quotes, market_.timeline(), "fx_vol"))};
    };
    const std::array legs = {vols_of(*base), vols_of(*quote)};
    std::vector<double> times;
    for (const rates::ShortRate& leg : legs) leg.append_steps(times);
    std::ranges::sort(times);
    times.push_back(limits::years / 2);
    std::vector<Pillar> vols;
    double before = 0;
    double total = 0;
    for (const double time : times) {
        if (time <= before + same_time) continue;
        const double one = legs[0].vol_at(time);
        const double other = legs[1].vol_at(time);
        total += (time - before) *
                 std::max(one * one + other * other - 2 * *correlation * one * other, 0.0);
        vols.push_back({before = time, std::sqrt(total / time)});
    }
    return vols.size() == 1 ? TermStructure(vols[0].value) : TermStructure(vols);
}

void MarketIndex::add_short_rates(Market& own) const {
    const auto has_model = [](const Currency& currency) { return currency.hull_white.has_value(); };
    if (!market_.hull_white && std::ranges::none_of(market_.currencies, has_model)) return;
    join_short_rates(*this, {rates_, &rates()}, {rates_, &rates_->refits}, own);
}

void MarketIndex::add_rates(const Trade& trade, Market& own) const {
    const Terms& terms = trade.terms;
    if (const auto* script = std::get_if<Script>(&terms); script && !script->tree->rates.empty()) {
        TradeRates read = {.indices = {rates_, &rates()}};
        for (const std::string& name : index_names(terms)) {
            const std::optional<std::size_t> place = rates().find_curve(name);
            if (!place ||
                std::ranges::count(read.projections, name, &TradeRates::Projection::name) > 0)
                continue;
            const auto& curve = rates().curves()[*place];
            if (rates().currencies()[curve.currency].curve != place)
                read.projections.push_back({name, curve.factors.zero});
        }
        own.rates = std::make_shared<const TradeRates>(std::move(read));
    }
    // A trade that has no time left is worth what is known.
    const bool is_over =
        !own.dates.expiry || own.timeline().signed_years(*own.dates.expiry, "expiry") <= same_time;
    if (!is_over) add_short_rates(own);
    if (has_random_rates(own))
        fit_to_trade(is_for_paths_ ? nullptr : &terms, !trade.quotes.vol.empty(), own);
}

TermStructure MarketIndex::rate_of(const std::string& currency) const {
    Currency found = currency_in(market_, currency);
    if (found.day_count.value_or(market_.day_count) == market_.day_count) return found.rate;
    require(
        market_.day_count == DayCount::act_365, "day_count",
        "of a currency differs from the market's, so its pairs need their own `dividend_yield`");
    restate_as_act_365(found.rate, *found.day_count, market_.timeline(), limits::years / 2);
    return found.rate;
}

/// An underlying that names no currency is in the trade's, unless it is a quanto.
void MarketIndex::pay_in(const std::string& currency, Underlying& underlying) const {
    if (underlying.currency.empty()) return;
    if (underlying.currency == currency) {
        underlying.quanto.reset();
    } else if (!underlying.quanto && underlying.base_currency == currency) {
        // Under other models, the change of currency changes more than the spot's drift.
        require(
            std::holds_alternative<BlackScholes>(underlying.model) ||
                reprices_surface(underlying.model),
            "currency",
            "is its pair's first, which needs black_scholes, local_vol or slv: give the market the "
            "inverse pair");
        underlying.quanto =
            Quanto{.foreign_rate = rate_of(underlying.currency), .is_on_itself = true};
    } else if (!underlying.quanto) {
        if (unit_of(underlying.currency).major == unit_of(currency).major) {
            throw FieldError(
                "currency",
                fmt::format(
                    "is '{}', but '{}' is quoted in '{}': write that, with the strike in it too",
                    currency, underlying.name, underlying.currency));
        }
        throw FieldError("currency", fmt::format("the trade pays in '{}', but '{}' is in '{}' and "
                                                 "has no `quanto` in the market",
                                                 currency, underlying.name, underlying.currency));
    }
}

Underlying MarketIndex::underlying_of(const Trade& trade, const std::string& name,
                                      std::size_t position) const {
    const OwnQuotes& own = trade.quotes;
    Underlying result{.name = name, .model = BlackScholes{0.0}};
    result.yields_base_rate = true;
    const std::optional<CurrencyPair> pair = pair_in(market_, name);
    const bool has_spot = pair || !own.spot.empty();
    if (const Underlying* listed = find(name)) {
        result = *listed;
    } else if (auto vol = pair && own.vol.empty() ? fx_vol_of(name) : std::nullopt) {
        result.model = BlackScholes{std::move(*vol)};
    } else if (!has_spot && own.vol.empty()) {
        throw FieldError("underlying", fmt::format("'{}' is not in the market, and the trade has "
                                                   "no spot and vol of its own",
                                                   name));
    } else if (!has_spot || (own.vol.empty() && !std::holds_alternative<Stock>(trade.terms))) {
        throw FieldError(has_spot ? "vol" : "spot",
                         fmt::format("is missing, and '{}' is not in the market", name));
    }
    if (pair && result.spot == 0) result.spot = spot_of(*pair, market_);
    if (pair && (result.currency.empty() || result.currency == pair->quote)) {
        result.base_currency = pair->base;
        result.currency = pair->quote;
        if (result.yields_base_rate && own.dividend_yield.empty())
            result.dividend_yield = rate_of(pair->base);
    }
    // Without a random variance, a leverage is local volatility, which has grids.
    if (const auto* slv = std::get_if<StochasticLocalVol>(&result.model);
        slv && slv->variance().xi == 0)
        result.model = LocalVol{Surface(slv->surface)};
    if (!own.spot.empty()) result.spot = own.spot[position];
    if (!own.dividend_yield.empty()) result.dividend_yield = own.dividend_yield[position];
    if (!own.vol.empty()) {
        // It takes the place of a surface, under whichever model.
        if (reprices_surface(result.model)) result.model = BlackScholes{};
        if (BlackScholes* model = black_scholes_of(result.model)) *model = {};
        TermStructure* vol = vol_field_of(result.model);
        require(vol != nullptr, "vol", "cannot be used: the underlying's model has no such field");
        *vol = own.vol[position];
    }
    return result;
}

Matrix MarketIndex::correlation_of(const Trade& trade,
                                   const std::vector<std::string>& names) const {
    const std::size_t count = names.size();
    if (count == 0) return {};
    if (count == 1) return {{1.0}};
    Matrix result(count, std::vector<double>(count, trade.quotes.correlation.value_or(0)));
    for (std::size_t i = 0; i < count; ++i) result[i][i] = 1;
    if (trade.quotes.correlation) {
        check_correlation(result, count);
        return result;
    }
    if (market_.correlation.empty()) {
        for (std::size_t i = 0; i < count; ++i) {
            for (std::size_t j = 0; j < i; ++j) {
                const std::optional<double> entry =
                    rates::driver_correlation(market_, names[i], names[j]);
                require(entry.has_value(), "correlation",
                        "is missing: a trade on several underlyings needs the market's matrix");
                result[i][j] = result[j][i] = *entry;
            }
        }
        check_correlation(result, count);
        return result;
    }
    const auto is_whole = [&](const auto& list) {
        return list.size() == market_.underlyings.size();
    };
    if (!is_whole(market_.correlation) || !std::ranges::all_of(market_.correlation, is_whole))
        check_correlation(market_.correlation, market_.underlyings.size());
    std::vector<std::size_t> rows;
    for (const std::string& name : names) {
        const auto found = positions_.find(name);
        if (found == positions_.end()) {
            throw FieldError("correlation", fmt::format("the market has none for '{}'", name));
        }
        rows.push_back(found->second);
    }
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < count; ++j)
            result[i][j] = market_.correlation[rows[i]][rows[j]];
    }
    check_correlation(result, count);
    return result;
}

DateRules MarketIndex::date_rules_of(const Trade& trade,
                                     const std::vector<Underlying>& underlyings) const {
    const Conventions& own = trade.conventions;
    DateRules rules = market_.dates;
    rules.calendar = market_.holidays.joined(own.calendar.value_or(Calendar()));
    if (underlyings.empty() && !own.calendar) {
        const std::string name = underlying_names(trade.terms).front();
        const bool is_index = !rates::currency_of_index(market_, name).empty();
        rules.calendar = rules.calendar.joined(is_index ? rates().index(name, "script").calendar
                                                        : market_.dates.calendar);
    }
    for (const Underlying& underlying : underlyings) {
        if (own.calendar) break;
        rules.calendar =
            rules.calendar.joined(underlying.calendar.value_or(market_.dates.calendar));
    }
    rules.expiry = expiry_of(trade.terms);
    // What has no expiry is held already.
    if (!rules.expiry) return rules;
    rules.roll = own.roll;
    rules.start = own.start;
    rules.payment_lag = static_cast<int>(own.payment_lag);
    return rules;
}

Market MarketIndex::market_of(const Trade& trade) const {
    if (is_rate_product(trade.terms)) throw has_no_payoff();
    check(trade);
    const Timeline timeline = market_.timeline();
    Market result{.date = market_.date, .day_count = market_.day_count};
    std::vector<std::string> names;
    if (!is_on_rates(trade.terms)) names = underlying_names(trade.terms);
    for (std::size_t i = 0; i < names.size(); ++i) {
        result.underlyings.push_back(underlying_of(trade, names[i], i));
        check(result.underlyings.back(), timeline);
    }
    result.currency = currency_of(trade, result.underlyings, market_);
    const Currency currency = currency_in(market_, result.currency);
    const bool is_foreign = !market_.currency.empty() && currency.name != market_.currency;
    if (!currency.has_curve) throw missing_currency(market_, currency.name);
    if (is_foreign) check(currency, timeline);
    for (Underlying& underlying : result.underlyings) pay_in(result.currency, underlying);
    // A holding is not converted one for one.
    require(!std::holds_alternative<Stock>(trade.terms) || !result.underlyings[0].quanto ||
                result.underlyings[0].currency.empty(),
            "currency", "of a stock must be that of its underlying");

    if (trade.quotes.rate) {
        result.rate = *trade.quotes.rate;
    } else {
        result.rate = is_foreign ? currency.rate : market_.rate;
    }
    // A share is worth its spot at any rate.
    if (!result.rate && std::holds_alternative<Stock>(trade.terms)) result.rate = 0.0;
    require(result.rate.has_value(), "rate", "is missing from both the trade and the market");
    rate_curve(*result.rate, timeline, "rate");
    if (trade.conventions.is_funded()) result.funding_spread = trade.conventions.funding_spread;
    result.correlation = correlation_of(trade, names);
    result.dates = date_rules_of(trade, result.underlyings);
    resolve_times(result, currency.day_count.value_or(market_.day_count));
    deliver(trade, market_, result);
    if (move_) move_(result);
    add_rates(trade, result);
    return result;
}

MarketIndex MarketIndex::for_paths(Move move) const {
    MarketIndex index = *this;
    index.is_for_paths_ = true;
    index.move_ = std::move(move.own);
    if (!move.curves) return index;
    index.rates_ = std::make_shared<LazyRates>();
    std::call_once(index.rates_->once, [&] { index.rates_->built = *move.curves; });
    return index;
}

Position MarketIndex::resolve(const Trade& trade) const {
    Position position{trade.terms, market_of(trade)};
    position.fx = currency_in(market_, position.market.currency).fx;
    for (const Underlying& own : position.market.underlyings) {
        if (own.currency.empty() || own.currency != market_.currency || own.quanto) continue;
        const Underlying* listed = find(own.name);
        if (!listed || !listed->quanto) continue;
        position.warnings.push_back(fmt::format(
            "the `quanto` of {} is not applied, since the trade pays in its currency", own.name));
    }
    if (position.market.rates && position.market.rates->indices) {
        const std::vector<std::string> names = index_names(trade.terms);
        for (const std::string& name : std::set(names.begin(), names.end())) {
            const std::string code = rates::currency_of_index(market_, name);
            if (code.empty() || code != position.market.currency) continue;
            if (auto warning =
                    rates::basis_warning(rates().index(name, "script"), market_, rates()))
                position.warnings.push_back(std::move(*warning));
        }
    }
    warn_of_odd_terms(trade, position.market, position.warnings);
    bring_to_today(position);
    if (std::holds_alternative<Settled>(position.terms)) position.market.rates.reset();
    for (std::string& warning : read_surfaces(position.terms, position.market))
        position.warnings.push_back(std::move(warning));
    if (has_random_rates(position.market)) set_misfit(position.market);
    return position;
}

}  // namespace ulam
