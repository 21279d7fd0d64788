#include "models/rates/rate_market.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "models/base/limits.hpp"
#include "models/base/slips.hpp"
#include "models/market/currencies.hpp"

namespace ulam::rates {
namespace {

/// Whole days, whatever the valuation's time of day.
ir::Curve zero_curve(TermStructure rates, DayCount day_count, std::optional<Date> today) {
    const Timeline timeline(today);
    rate_curve(rates, timeline, "rate");
    if (auto* pillars = std::get_if<std::vector<Pillar>>(&rates)) {
        for (Pillar& pillar : *pillars)
            pillar.was_date = !std::holds_alternative<double>(pillar.time);
    }
    restate_as_act_365(rates, day_count, timeline, limits::years / 2);
    return rate_curve(rates, timeline, "rate");
}

void check_normal_vol(double vol, std::string_view field) {
    require_non_negative(vol, field);
    if (vol <= limits::normal_vol) return;
    throw FieldError(field,
                     fmt::format("{} is too large for a normal volatility: for 80 basis points "
                                 "a year write 0.008",
                                 vol));
}

/// Runs `work`, and puts a fault in it under the market's `field`, and the `name` of its entry.
template <class Work>
void within(std::string_view field, std::string_view name, const Work& work) {
    try {
        work();
    } catch (const FieldError& error) {
        throw FieldError(field,
                         name.empty() ? error.what() : fmt::format("'{}': {}", name, error.what()));
    }
}

}  // namespace

RateMarket::RateMarket(const Market& market)
    : today_(market.date), indices_(std::make_shared<std::vector<RateIndex>>(indices_of(market))) {
    add_currency(market, {.name = market.currency,
                          .rate = market.rate.value_or(0.0),
                          .has_curve = market.rate.has_value(),
                          .curve = market.curve});
    for (const Currency& currency : market.currencies) add_currency(market, currency);
    for (const NamedCurve& curve : market.curves) {
        within("curves", curve.name, [&] {
            require(std::ranges::count(market.curves, curve.name, &NamedCurve::name) == 1, "name",
                    "is listed twice");
            add_named_curve(curve, market);
        });
    }
    for (const NamedCurve& curve : market.curves) {
        if (const auto place = find_curve(curve.name); place && !curve.quotes.empty())
            within("curves", curve.name, [&] { take_quotes(curve, curves_[*place]); });
    }
    for (std::size_t i = 0; i < currencies_.size(); ++i) {
        bootstrap_curves_of(i);
        const std::optional<HullWhite>& model =
            i == 0 ? market.hull_white : market.currencies[i - 1].hull_white;
        if (model) within("hull_white", currencies_[i].name, [&] { take_model(*model, i); });
    }
}

void RateMarket::add_currency(const Market& market, const Currency& currency) {
    CurrencyState& state = currencies_.emplace_back(CurrencyState{currency.name, currency.fx});
    if (!currency.has_curve && currency.curve.empty()) return;
    const std::string& name = currency.curve.empty() ? currency.name : currency.curve;
    if (find_curve(name))
        throw FieldError("rate", fmt::format("'{}' is the curve of two currencies", name));
    state.curve = curves_.size();
    Curve& curve = curves_.emplace_back(Curve{name, currencies_.size() - 1});
    if (currency.curve.empty()) {
        curve.factors.zero =
            zero_curve(currency.rate, currency.day_count.value_or(market.day_count), today_);
    } else if (std::ranges::count(market.curves, name, &NamedCurve::name) == 0) {
        std::vector<std::string_view> names;
        names.reserve(market.curves.size());
        for (const NamedCurve& one : market.curves) names.emplace_back(one.name);
        throw FieldError("rate", fmt::format("'{}' is neither a number nor among `curves`{}", name,
                                             did_you_mean(name, names)));
    }
}

void RateMarket::add_named_curve(const NamedCurve& given, const Market& market) {
    require(given.rate.has_value() == given.quotes.empty(), "rate",
            "a curve needs this or `quotes`, and not both");
    const std::string code = currency_of_index(market, given.name);
    require(given.rate || !code.empty(), "quotes",
            "need the conventions of an index: name the curve after one, or add it to `indices`");
    std::optional<std::size_t> place = find_curve(given.name);
    const std::size_t currency = code.empty() ? SIZE_MAX : find_currency(code).value_or(SIZE_MAX);
    if (place && !code.empty() && currency != curves_[*place].currency) {
        throw FieldError("name", fmt::format("is an index of {}, so it cannot discount {}", code,
                                             currencies_[curves_[*place].currency].name));
    }
    const ir::Curve zero =
        given.rate ? zero_curve(*given.rate, DayCount::act_365, today_) : DiscountCurve().zero;
    if (!place && currency != SIZE_MAX && currencies_[currency].curve) {
        place = curves_.size();
        curves_.push_back({given.name, currency});
    }
    if (place) curves_[*place].factors.zero = zero;
}

void RateMarket::take_quotes(const NamedCurve& given, Curve& curve) const {
    const RateIndex& own = index(given.name, "name");
    std::vector<QuotedSwap> instruments;
    for (const CurveQuote& quote : given.quotes) {
        check(quote.tenor, "tenor");
        check_rate(quote.rate, "rate");
        instruments.push_back(quoted_swap(quote, own, today()));
        if (instruments.size() > 1 && instruments.back().pillar <= instruments.end()[-2].pillar) {
            throw FieldError("tenor", fmt::format("{} does not end after the quote before it",
                                                  to_string(quote.tenor)));
        }
        curve.par_rates.push_back(quote.rate);
    }
    curve.instruments = std::make_shared<std::vector<QuotedSwap>>(std::move(instruments));
}

void RateMarket::take_model(const HullWhite& given, std::size_t currency) {
    CurrencyState& state = currencies_[currency];
    require_between(given.mean_reversion, limits::least_mean_reversion, limits::most_mean_reversion,
                    "mean_reversion");
    require(given.vol.has_value() == given.swaptions.empty(), "vol",
            "the model needs this or `swaptions`, and not both");
    state.model.mean_reversion = given.mean_reversion;
    if (given.vol) {
        const auto* pillars = std::get_if<std::vector<Pillar>>(&*given.vol);
        for (const Pillar& pillar :
             pillars ? *pillars : std::vector<Pillar>{{1.0, std::get<double>(*given.vol)}})
            check_normal_vol(pillar.value, "vol");
        state.model.vols = rate_curve(*given.vol, Timeline(today_), "vol").nodes;
        return;
    }
    require(!given.index.empty(), "index", "is missing: it is that of the swaptions");
    const RateIndex& own = index(given.index, "index");
    const Leg leg = leg_on(own);
    require(leg.currency == currency, "index", "is of another currency");
    std::vector<QuotedSwaption> swaptions;
    for (const SwaptionQuote& quote : given.swaptions) {
        check(quote.expiry, "expiry");
        check(quote.tenor, "tenor");
        check_normal_vol(quote.normal_vol, "normal_vol");
        swaptions.push_back(quoted_swaption(quote, own, leg.curve, today()));
        if (swaptions.size() > 1 && swaptions.back().expiry <= swaptions.end()[-2].expiry) {
            throw FieldError("expiry",
                             fmt::format("{} is not after the one before it: one volatility "
                                         "is fitted for each expiry",
                                         to_string(quote.expiry)));
        }
        state.normal_vols.push_back(quote.normal_vol);
    }
    state.swaptions = std::make_shared<std::vector<QuotedSwaption>>(std::move(swaptions));
    state.swaption_index = given.index;
    fit_model_of(currency, true);
}

void RateMarket::bootstrap_curves_of(std::size_t currency) {
    // The curve that discounts comes before the others of its currency.
    for (Curve& curve : curves_) {
        if (curve.currency != currency || !curve.instruments) continue;
        within("curves", curve.name, [&] {
            bootstrap(*curve.instruments, curve.par_rates, discount(currency), curve.factors);
        });
    }
}

void RateMarket::fit_model_of(std::size_t currency, bool must_fit) {
    CurrencyState& state = currencies_[currency];
    if (!state.swaptions) return;
    fit_vols(*state.swaptions, state.normal_vols, discount(currency),
             curves_[state.swaptions->front().curve].factors, must_fit, state.model);
}

void RateMarket::move_vols(const RateMove& move) {
    CurrencyState& state = currencies_[move.place];
    for (std::size_t i = 0; i < state.model.vols.size(); ++i) {
        double& vol = state.swaptions ? state.normal_vols[i] : state.model.vols[i].quote;
        const double size = move.size * move.tenor(state.model.vols[i].time);
        vol = std::max(vol + size * (move.kind == RateMove::Kind::vol ? 1 : vol), 0.0);
    }
}

RateMarket RateMarket::moved(std::span<const RateMove> moves, Day days) const {
    using Kind = RateMove::Kind;
    RateMarket result = *this;
    for (Curve& curve : result.curves_) curve.factors.daily.clear();
    std::vector<bool> has_new_quotes(currencies_.size());
    std::vector<bool> needs_fit(currencies_.size());
    for (const RateMove& move : moves) {
        if (move.kind != Kind::quotes) continue;
        Curve& curve = result.curves_[move.place];
        std::vector<ir::Curve::Node>& nodes = curve.factors.zero.nodes;
        for (std::size_t i = 0; i < nodes.size(); ++i)
            (curve.instruments ? curve.par_rates[i] : nodes[i].quote) +=
                move.size * move.tenor(nodes[i].time);
        has_new_quotes[curve.currency] = needs_fit[curve.currency] = true;
    }
    for (std::size_t i = 0; i < currencies_.size(); ++i) {
        if (has_new_quotes[i]) result.bootstrap_curves_of(i);
    }
    for (const RateMove& move : moves) {
        if (move.kind == Kind::quotes || move.size == 0) continue;
        CurrencyState& state = result.currencies_[move.place];
        if (move.kind == Kind::fx) state.fx *= std::max(1 + move.size, 1e-9);
        if (move.kind == Kind::mean_reversion) state.model.mean_reversion += move.size;
        if (move.kind == Kind::vol || move.kind == Kind::relative_vol) result.move_vols(move);
        if (move.kind != Kind::fx) needs_fit[move.place] = true;
        for (Curve& curve : result.curves_) {
            if (move.kind != Kind::zero_rates || curve.currency != move.place) continue;
            for (const double tenor : {move.tenor.before, move.tenor.peak, move.tenor.after}) {
                if (tenor > 0 && std::isfinite(tenor)) add_tenors(curve.factors.zero, {&tenor, 1});
            }
            for (ir::Curve::Node& node : curve.factors.zero.nodes)
                node.quote += move.size * move.tenor(node.time);
        }
    }
    for (std::size_t i = 0; i < currencies_.size(); ++i) {
        if (needs_fit[i]) result.fit_model_of(i, false);
    }
    if (days > 0) result.pass(days, quoted_later(days).moved(moves));
    return result;
}

RateMarket RateMarket::quoted_later(Day days) const {
    RateMarket later = moved({});
    const Date then = today() + std::chrono::days(days);
    later.today_ = then;
    for (Curve& curve : later.curves_) {
        if (!curve.instruments) {
            pass_time(curve.factors.zero, years_to(days));
            continue;
        }
        auto instruments = std::make_shared<std::vector<QuotedSwap>>();
        std::vector<double> par_rates;
        for (std::size_t i = 0; i < curve.par_rates.size(); ++i) {
            const QuotedSwap& one = (*curve.instruments)[i];
            QuotedSwap next = quoted_swap({one.type, one.tenor}, index(curve.name, "name"), then);
            // Two short quotes may now end on one day.
            if (!instruments->empty() && next.pillar <= instruments->back().pillar) continue;
            instruments->push_back(std::move(next));
            par_rates.push_back(curve.par_rates[i]);
        }
        curve.instruments = std::move(instruments);
        curve.par_rates = std::move(par_rates);
    }
    for (std::size_t i = 0; i < currencies_.size(); ++i) {
        later.bootstrap_curves_of(i);
        CurrencyState& state = later.currencies_[i];
        if (!state.swaptions) {
            ir::Curve vols = {ir::Curve::Kind::rate, state.model.vols};
            pass_time(vols, years_to(days));
            state.model.vols = std::move(vols.nodes);
            continue;
        }
        auto swaptions = std::make_shared<std::vector<QuotedSwaption>>();
        for (const QuotedSwaption& one : *state.swaptions)
            swaptions->push_back(quoted_swaption({one.label, one.swap.tenor},
                                                 index(state.swaption_index, "index"), one.curve,
                                                 then));
        state.swaptions = std::move(swaptions);
        later.fit_model_of(i, false);
    }
    return later;
}

void RateMarket::pass(Day days, const RateMarket& later) {
    elapsed_ = days;
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        DiscountCurve& factors = curves_[i].factors;
        factors.elapsed = days;
        factors.later = curves_[i].instruments ? later.curves_[i].factors.zero : factors.zero;
        pass_time(factors.later, years_to(days));
    }
    for (std::size_t i = 0; i < currencies_.size(); ++i) {
        ShortRate& model = currencies_[i].model = later.currencies_[i].model;
        model.elapsed = years_to(days);
        for (ir::Curve::Node& node : model.vols) node.time += model.elapsed;
    }
}

void RateMarket::tabulate(Day last, std::size_t lookups) {
    if (lookups < curves_.size() * static_cast<std::size_t>(last)) return;
    for (Curve& curve : curves_) curve.factors.tabulate(last);
}

TermStructure RateMarket::zero_rates(std::size_t curve) const {
    std::vector<Pillar> pillars;
    for (const ir::Curve::Node& node : curves_[curve].factors.zero.nodes)
        pillars.push_back({node.time, node.quote});
    return pillars;
}

Date RateMarket::today() const {
    require(today_.has_value(), "date", "is missing from the market, and rate products need it");
    return *today_;
}

const RateIndex& RateMarket::index(std::string_view name, std::string_view field) const {
    const auto found = std::ranges::find(*indices_, name, &RateIndex::name);
    if (found != indices_->end()) return *found;
    std::vector<std::string_view> names;
    for (const RateIndex& one : *indices_) names.emplace_back(one.name);
    throw FieldError(
        field, fmt::format("'{}' is not one of {}: add any other to the market's `indices`", name,
                           fmt::join(names, ", ")));
}

std::optional<std::size_t> RateMarket::find_currency(std::string_view code) const {
    if (code.empty() || currencies_.front().name.empty()) return 0;
    const auto found = std::ranges::find(currencies_, code, &CurrencyState::name);
    return found == currencies_.end() ? std::nullopt
                                      : std::optional<std::size_t>(found - currencies_.begin());
}

std::optional<std::size_t> RateMarket::find_curve(std::string_view name) const {
    const auto found = std::ranges::find(curves_, name, &Curve::name);
    return found == curves_.end() ? std::nullopt
                                  : std::optional<std::size_t>(found - curves_.begin());
}

std::size_t RateMarket::place_of_currency(std::string_view code) const {
    const std::optional<std::size_t> place = find_currency(code);
    if (place && currencies_[*place].curve) return *place;
    require(place != 0, "rate", "is missing from the market");
    throw missing_currency({.currency = currencies_.front().name}, code);
}

Leg RateMarket::leg_on(const RateIndex& index) const {
    const std::size_t currency = place_of_currency(index.currency);
    return {currency, find_curve(index.name).value_or(currencies_[currency].curve.value())};
}

}  // namespace ulam::rates
