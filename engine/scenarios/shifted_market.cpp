#include "engine/scenarios/shifted_market.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/scenarios/exchange_rates.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/rate_market.hpp"
#include "models/trade/market_index.hpp"

namespace ulam {
namespace {

void add_to_curve(TermStructure& curve, double shock) {
    if (auto* flat = std::get_if<double>(&curve)) return void(*flat += shock);
    for (Pillar& pillar : std::get<std::vector<Pillar>>(curve)) pillar.value += shock;
}

/// Gives a model the numbers of `moved`, which is its state after a shift.
void take_moved_fields(const AssetState& moved, Model& any_model) {
    const auto take = [&]<class Member>(std::string_view name, Member& member) {
        if constexpr (std::is_same_v<Member, double>) member = moved.parameter(name);
        if constexpr (std::is_same_v<Member, TermStructure>) {
            const std::vector<ir::Curve::Node>& nodes = moved.volatility(name).nodes;
            if (auto* flat = std::get_if<double>(&member)) return void(*flat = nodes[0].quote);
            auto node = nodes.begin();
            for (Pillar& pillar : std::get<std::vector<Pillar>>(member))
                pillar.value = node++->quote;
        }
        if constexpr (std::is_same_v<Member, Surface>) {
            const QuotedSurface& surface = moved.surface.value();
            const double ratio = surface.strikes[0] / member.strikes_at(0)[0];
            for (std::vector<double>& range : member.quoted) {
                for (double& strike : range) strike *= ratio;
            }
            if (member.strikes_by_time.empty()) member.strikes = surface.strikes;
            for (std::size_t row = 0; row < member.strikes_by_time.size(); ++row)
                std::ranges::copy(surface.strikes_at(row), member.strikes_by_time[row].begin());
            member.from_quotes.reset();
            auto vol = surface.vols.begin();
            for (std::vector<double>& row : member.vols) {
                for (double& cell : row) cell = *vol++;
            }
        }
    };
    std::visit(
        [&](auto& model) {
            std::apply([&](const auto&... field) { (take(field.name, model.*field.member), ...); },
                       model.fields);
        },
        any_model);
}

/// A shock is to zero rates, so a curve of par quotes that it moves becomes one of zero rates.
template <class ShockOf>
void move_named_curves(Market& market, const ShockOf& shock_of) {
    if (market.curves.empty()) return;
    const rates::RateMarket built(market);
    for (NamedCurve& curve : market.curves) {
        const std::optional<std::size_t> place = built.find_curve(curve.name);
        const double shock =
            place ? shock_of(built.currencies()[built.curves()[*place].currency].name) : 0;
        if (shock == 0) continue;
        if (!curve.rate) curve.rate = built.zero_rates(*place);
        curve.quotes.clear();
        add_to_curve(*curve.rate, shock);
    }
}

void move_vols(std::optional<TermStructure>& vols, double shock) {
    if (!vols) return;
    if (auto* flat = std::get_if<double>(&*vols)) return void(*flat = std::max(*flat + shock, 0.0));
    for (Pillar& pillar : std::get<std::vector<Pillar>>(*vols))
        pillar.value = std::max(pillar.value + shock, 0.0);
}

void move_normal_vols(std::optional<HullWhite>& model, const std::string& currency,
                      const NamedScenario& scenario) {
    for (const auto& [factor, shock] : scenario.shocks) {
        if (!model || currency.empty() || factor.kind != FactorKind::vol || factor.name != currency)
            continue;
        move_vols(model->vol, shock);
        for (SwaptionQuote& quote : model->swaptions)
            quote.normal_vol = std::max(quote.normal_vol + shock, 0.0);
    }
}

void require_known_names(const Market& market, const NamedScenario& scenario) {
    for (const auto& shock : scenario.shocks) {
        const auto& [kind, name, tenor, other] = shock.first;
        const bool is_known =
            kind == FactorKind::rate
                ? name == market.currency ||
                      std::ranges::count(market.currencies, name, &Currency::name) > 0
                : std::ranges::count(market.underlyings, name, &Underlying::name) > 0 ||
                      (kind == FactorKind::spot && pair_in(market, name)) ||
                      (kind == FactorKind::vol &&
                       (hull_white_of(market, name) || MarketIndex(market).fx_vol_of(name)));
        if (!name.empty() && !is_known)
            throw InputError(fmt::format("'{}' is not in the market", name));
    }
}

}  // namespace

void move_underlying(const Market& market, std::vector<FactorMove> moves, Sticky sticky,
                     Underlying& underlying) {
    Market own = {
        .date = market.date, .rate = 0.0, .underlyings = {underlying}, .dates = market.dates};
    Model& model = own.underlyings[0].model;
    auto* reads_one_vol = std::get_if<BlackScholes>(&underlying.model);
    const bool has_surface = reads_one_vol && reads_one_vol->surface;
    if (has_surface) model = LocalVol{*reads_one_vol->surface};
    const MarketState before(own);
    MarketState after = before;
    shift(before, {.moves = std::move(moves), .sticky = sticky}, after);
    take_moved_fields(after.assets[0], model);
    underlying.smile.clear();
    underlying.spot = after.assets[0].forward.spot;
    if (has_surface) {
        reads_one_vol->surface = std::get<LocalVol>(model).surface;
    } else {
        underlying.model = model;
    }
}

Market shifted(Market market, const NamedScenario& scenario, Sticky sticky,
               std::span<const Trade> book) {
    require_known_names(market, scenario);
    const ScenarioSet set = StressPlan{.days = {}, .named = {scenario}}.scenarios(market);
    check(set);
    const auto shock_of = [&](FactorKind kind, std::string_view name) {
        double total = 0;
        for (std::size_t i = 0; i < set.factors.size(); ++i) {
            const Factor& factor = set.factors[i];
            if (factor.kind == kind && (factor.name.empty() || factor.name == name))
                total += set.shocks[i] * (is_relative(kind) ? 1 + total : 1);
        }
        return total;
    };
    std::vector<Trade> holdings;
    for (const Underlying& underlying : market.underlyings)
        holdings.push_back({{}, Stock{underlying.name}});
    const ExchangeRates exchange_rates(set.factors, market,
                                       book.empty() ? std::span<const Trade>(holdings) : book);
    std::vector<double> ratios(exchange_rates.size());
    exchange_rates.moves(set.shocks, ratios);
    const auto ratio_of = [&](std::string_view name) {
        return ratios[exchange_rates.place_of(name)];
    };

    const bool moves_carry = std::ranges::any_of(set.factors, [](const Factor& factor) {
        return factor.kind == FactorKind::rate || factor.kind == FactorKind::dividend_yield;
    });
    move_named_curves(market,
                      [&](const std::string& code) { return shock_of(FactorKind::rate, code); });
    move_normal_vols(market.hull_white, market.currency, scenario);
    if (market.rate) add_to_curve(*market.rate, shock_of(FactorKind::rate, market.currency));
    for (Currency& currency : market.currencies) {
        add_to_curve(currency.rate, shock_of(FactorKind::rate, currency.name));
        currency.fx *= ratio_of(currency.name);
        if (currency.spot_fx) *currency.spot_fx *= ratio_of(currency.name);
        // Points would carry a move of one curve, or of a spot, into another curve.
        const auto has_moved = [](double ratio) { return ratio != 1; };
        if (moves_carry || std::ranges::any_of(ratios, has_moved)) {
            currency.forward_points.clear();
            currency.pair.clear();
            currency.pip.reset();
        }
        move_vols(currency.fx_vol, shock_of(FactorKind::vol, currency.name + market.currency));
        move_normal_vols(currency.hull_white, currency.name, scenario);
    }
    for (Underlying& underlying : market.underlyings) {
        const std::optional<CurrencyPair> pair = pair_in(market, underlying.name);
        if (!underlying.future) {
            add_to_curve(underlying.dividend_yield,
                         pair ? shock_of(FactorKind::rate, pair->base)
                              : shock_of(FactorKind::dividend_yield, underlying.name));
        }
        if (underlying.quanto) {
            add_to_curve(underlying.quanto->foreign_rate,
                         shock_of(FactorKind::rate, unit_of(underlying.currency).major));
        }
        const double spot = pair ? ratio_of(pair->base) / ratio_of(pair->quote) - 1
                                 : shock_of(FactorKind::spot, underlying.name);
        const double vol = shock_of(FactorKind::vol, underlying.name);
        // Otherwise a smile becomes the surface that a stress test would move.
        if (!underlying.smile.empty() && spot == 0 && vol == 0 && !moves_carry) continue;
        const auto* model = std::get_if<BlackScholes>(&underlying.model);
        const auto* pillars = model ? std::get_if<std::vector<Pillar>>(&model->vol) : nullptr;
        try {
            if (pillars && pillars->empty() && !model->surface) {
                underlying.spot *= 1 + spot;
            } else {
                move_underlying(market, {{FactorKind::spot, 0, spot}, {FactorKind::vol, 0, vol}},
                                sticky, underlying);
            }
        } catch (const FieldError& error) {
            throw InputError(fmt::format("'{}': {}", underlying.name, error.what()));
        }
    }
    const double closer = shock_of(FactorKind::correlation, {});
    for (std::size_t i = 0; i < market.correlation.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            market.correlation[i][j] = market.correlation[j][i] =
                std::clamp(market.correlation[i][j] + closer, -1.0, 1.0);
        }
    }
    return market;
}

}  // namespace ulam
