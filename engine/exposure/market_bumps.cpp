#include "engine/exposure/market_bumps.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/exact/rate_bumps.hpp"
#include "engine/scenarios/shifted_market.hpp"
#include "models/base/limits.hpp"
#include "models/market/currencies.hpp"
#include "models/market/trade_rates.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::exposure {
namespace {

using MoveKind = rates::RateMove::Kind;

// Barriers, exercise and the bundles of a regression all jump as the market moves, so the noise of
// a difference grows as its step shrinks. These steps are small beside a year's moves.
constexpr double rate_step = 1e-3;
constexpr double mean_reversion_step = 5e-3;
constexpr double correlation_step = 0.05;

/// For a spot as a share of it, and for its volatility.
double step_for(double vol) { return std::clamp(vol / 10, 1e-4, 0.01); }

double vol_of(const Underlying& underlying, const Market& own) {
    return std::sqrt(expected_variance(underlying, own.timeline(), 1));
}

/// What a move does to the zero rates of one currency.
struct CurveMove {
    ir::Curve from;
    ir::Curve to;

    [[nodiscard]] ir::Curve applied(const ir::Curve& curve) const {
        std::set<double> times = {limits::years};
        for (const ir::Curve* one : {&curve, &from, &to}) {
            for (const ir::Curve::Node& node : one->nodes) {
                const auto near = times.lower_bound(node.time - same_time);
                if (node.time > same_time && (near == times.end() || *near > node.time + same_time))
                    times.insert(node.time);
            }
        }
        ir::Curve moved = {ir::Curve::Kind::rate, {}};
        for (const double time : times)
            moved.nodes.push_back({time, (curve.at(time) + to.at(time) - from.at(time)) / time});
        return moved;
    }

    void apply(TermStructure& rates, const Market& own) const {
        std::vector<Pillar> pillars;
        for (const ir::Curve::Node& node : applied(rate_curve(rates, own.timeline(), "rate")).nodes)
            pillars.push_back({node.time, node.quote});
        rates = std::move(pillars);
    }
};

/// Whether it is a cross that the market does not list, whose volatility `fx_vol`s give.
bool takes_legs_vols(const Market& market, const std::string& name) {
    const std::optional<CurrencyPair> pair = pair_in(market, name);
    return pair && pair->base != market.currency && pair->quote != market.currency &&
           std::ranges::count(market.underlyings, name, &Underlying::name) == 0;
}

/// All of a market that gives such a cross its volatility.
Market currencies_of(const Market& market) {
    return {.date = market.date,
            .currency = market.currency,
            .currencies = market.currencies,
            .correlations = market.correlations};
}

/// False if the trade has given the cross a volatility of its own.
bool is_made_from_legs(const Market& whole, const Market& own, const Underlying& underlying) {
    if (!takes_legs_vols(whole, underlying.name)) return false;
    const Market legs = currencies_of(whole);
    try {
        const std::optional<TermStructure> vol = MarketIndex(legs).fx_vol_of(underlying.name);
        return vol && std::abs(vol_of({.name = {}, .spot = 1, .model = BlackScholes{*vol}}, own) -
                               vol_of(underlying, own)) < 1e-12;
    } catch (const FieldError&) {
        return false;
    }
}

/// Makes the cross's volatility again, after the `fx_vol` of this currency has moved.
void move_leg(const Market& whole, const std::string& code, double size, Hat tenor,
              Underlying& cross) {
    Market legs = currencies_of(whole);
    std::optional<TermStructure>& vol =
        std::ranges::find(legs.currencies, code, &Currency::name)->fx_vol;
    if (!vol) return;
    if (auto* pillars = std::get_if<std::vector<Pillar>>(&*vol)) {
        for (Pillar& pillar : *pillars)
            pillar.value += size * tenor(legs.timeline().years(pillar.time, "fx_vol"));
    } else {
        std::get<double>(*vol) += size;
    }
    cross.model = BlackScholes{MarketIndex(legs).fx_vol_of(cross.name).value()};
}

class Lister {
public:
    Lister(const JointSet& set, const Job& job)
        : set_(set),
          job_(job),
          market_(job.index.market()),
          // Rows that all bring their own rate still have a rho.
          curves_(market_.rate ? job.index.rates()
                               : rates::RateMarket({.rate = 0.0, .currency = market_.currency})) {
        currencies_.insert(0);
        for (const std::size_t place : set.of_rates.currencies()) currencies_.insert(place);
        for (std::size_t i = 0; i < set.members.size(); ++i) {
            if (set.portfolio.findings[i].fault) continue;
            const Market& own = set.members[i].position.market;
            for (std::size_t place = 0; place < curves_.currencies().size(); ++place) {
                if (depends_on(own, place)) currencies_.insert(place);
            }
            has_rate_scripts_ = has_rate_scripts_ || (own.rates && own.rates->indices);
            for (const Underlying& underlying : own.underlyings) {
                const auto [use, is_new] = uses_.try_emplace(underlying.name);
                use->second.has_own_vol = use->second.has_own_vol || set.members[i].has_own_vol;
                if (is_new) use->second.vol = vol_of(underlying, own);
                use->second.members.push_back(i);
            }
        }
    }

    std::vector<MarketBump> list() && {
        for (const auto& [name, use] : uses_) {
            if (!pair_in(market_, name)) add_underlying(name, use);
        }
        add_pairs();
        for (const RateBump& bump : rate_bumps(curves_, true)) {
            if (!currencies_.contains(bump.currency)) continue;
            if (bump.move.kind == MoveKind::fx) {
                add_exchange_rate(bump);
            } else {
                add_rate_input(bump);
            }
        }
        add_correlations();
        return std::move(bumps_);
    }

private:
    struct Use {
        double vol = 0;
        bool has_own_vol = false;
        std::vector<std::size_t> members;
    };

    [[nodiscard]] std::function<bool(std::string_view)> is_currency(std::size_t place) const {
        return [name = curves_.currencies()[place].name, place](std::string_view code) {
            return code.empty() || name.empty() ? place == 0 : unit_of(code).major == name;
        };
    }

    /// Calls `visit` on each of the curves of a trade's own market that is the currency's.
    template <class OwnMarket, class Visit>
    static void for_curves(OwnMarket& own, const std::function<bool(std::string_view)>& is_it,
                           const Visit& visit) {
        if (is_it(own.currency)) visit(own.rate.value());
        for (auto& underlying : own.underlyings) {
            if (!underlying.base_currency.empty() && is_it(underlying.base_currency))
                visit(underlying.dividend_yield);
            if (underlying.quanto && !underlying.currency.empty() && is_it(underlying.currency))
                visit(underlying.quanto->foreign_rate);
        }
    }

    [[nodiscard]] bool depends_on(const Market& own, std::size_t currency) const {
        bool found = false;
        for_curves(own, is_currency(currency), [&](const TermStructure&) { found = true; });
        return found;
    }

    /// Those of the sound members for which `is_reached`. A trade by formula shares its path with
    /// all the others on its underlying, so they go together.
    template <class Test>
    [[nodiscard]] std::vector<std::size_t> members_where(const Test& is_reached) const {
        std::set<std::size_t> places;
        std::set<std::string> shared;
        for (std::size_t i = 0; i < set_.members.size(); ++i) {
            const Market& own = set_.members[i].position.market;
            if (set_.portfolio.findings[i].fault || !is_reached(own)) continue;
            places.insert(i);
            if (set_.members[i].formula) shared.insert(own.underlyings.front().name);
        }
        for (const std::string& name : shared)
            places.insert(uses_.at(name).members.begin(), uses_.at(name).members.end());
        return {places.begin(), places.end()};
    }

    /// A bump that `move` makes to each underlying of each trade's own market.
    template <class Move>
    [[nodiscard]] std::function<MovedMarket(double)> by_underlying(Move move) const {
        return [&job = job_, &set = set_, move](double size) {
            const auto move_all = [move, size](Market& own) {
                for (Underlying& underlying : own.underlyings) move(own, underlying, size);
            };
            return MovedMarket{nullptr, job.index.for_paths({nullptr, move_all}), set.rate};
        };
    }

    static void move_spot(const Market& own, Underlying& underlying, double size, Sticky sticky) {
        const double unmoved = underlying.spot;
        move_underlying(own, {{FactorKind::spot, 0, size}}, sticky, underlying);
        underlying.unmoved_spot = unmoved;
    }

    void add_underlying(const std::string& name, const Use& use) {
        const Sticky sticky = job_.settings.sticky;
        const auto spot = [=](const Market& own, Underlying& underlying, double size) {
            if (underlying.name == name) move_spot(own, underlying, size, sticky);
        };
        const auto vol = [=](const Market& own, Underlying& underlying, double size) {
            if (underlying.name == name)
                move_underlying(own, {{FactorKind::vol, 0, size}}, sticky, underlying);
        };
        const double step = step_for(use.vol);
        bumps_.push_back({{"delta", name}, step, by_underlying(spot), use.members, false});
        if (use.vol > step)
            bumps_.push_back({{"vega", name}, step, by_underlying(vol), use.members, false});
    }

    /// The volatility of a pair is that of its inverse, and of quantos between its currencies.
    void add_pair(const std::string& name, const CurrencyPair& pair, double vol,
                  std::span<const ir::Curve::Node> nodes) {
        if (!pairs_.insert(std::minmax(pair.base, pair.quote)).second || vol <= step_for(vol))
            return;
        std::vector<double> times;
        for (const ir::Curve::Node& node : nodes) times.push_back(node.time);
        const auto add = [&](const CvaSensitivity& key, Hat tenor) {
            const auto move = [=, &whole = market_](const Market& own, Underlying& underlying,
                                                    double size) {
                if (is_made_from_legs(whole, own, underlying)) {
                    if (pair.quote == whole.currency)
                        move_leg(whole, pair.base, size, tenor, underlying);
                    return;
                }
                const auto is_it = [&](std::string_view one, std::string_view other) {
                    return (one == pair.base && other == pair.quote) ||
                           (one == pair.quote && other == pair.base);
                };
                const std::string_view currency = unit_of(underlying.currency).major;
                if (is_it(underlying.base_currency, currency))
                    move_underlying(own, {{FactorKind::vol, 0, size, tenor}}, Sticky::strike,
                                    underlying);
                if (underlying.quanto && is_it(currency, unit_of(own.currency).major)) {
                    const double expiry =
                        own.timeline().signed_years(own.dates.expiry.value_or(1.0), "expiry");
                    underlying.quanto->fx_vol += size * tenor(expiry);
                }
            };
            bumps_.push_back({key, step_for(vol), by_underlying(move)});
        };
        add({"vega", name}, {});
        for (std::size_t i = 0; i < times.size() && times.size() > 1; ++i) {
            if (i == 0 || times[i - 1] < set_.horizon())
                add({"vega_by_pillar", name, {}, times[i]}, Hat::among(times, i));
        }
    }

    void add_pairs() {
        for (const std::size_t place : currencies_) {
            if (place == 0 || !job_.rates || !job_.rates->fx_vols[place]) continue;
            const ir::Curve& variance = job_.rates->fx_vols[place]->variance;
            add_pair(job_.rates->pair_of(place),
                     {curves_.currencies()[place].name, market_.currency},
                     std::sqrt(variance.at(1)), variance.nodes);
        }
        for (const Conversion& conversion : set_.conversions())
            add_pair(conversion.pair(), {conversion.currency, conversion.into},
                     std::sqrt(conversion.variance.at(1)), {});
        for (const auto& [name, use] : uses_) {
            const auto pair = pair_in(market_, name);
            if (pair && (use.has_own_vol || !takes_legs_vols(market_, name)))
                add_pair(name, *pair, use.vol, {});
        }
    }

    void add_exchange_rate(const RateBump& bump) {
        const std::string code = curves_.currencies()[bump.currency].name;
        const auto& fx_vol = job_.rates ? job_.rates->fx_vols[bump.currency] : std::nullopt;
        const auto apply = [&job = job_, &set = set_, code, move = bump.move](double size) {
            const auto move_pairs = [code, size, sticky = job.settings.sticky](Market& own) {
                for (Underlying& one : own.underlyings) {
                    if (one.base_currency == code) move_spot(own, one, size, sticky);
                    if (!one.base_currency.empty() && one.currency == code)
                        move_spot(own, one, 1 / (1 + size) - 1, sticky);
                }
            };
            return MovedMarket{
                nullptr, job.index.for_paths({moved(job.index.rates(), move, size), move_pairs}),
                set.rate, code, 1 + size};
        };
        bumps_.push_back({{bump.key.name, bump.key.underlying},
                          step_for(fx_vol ? std::sqrt(fx_vol->variance.at(1)) : 0.05),
                          apply});
    }

    static std::shared_ptr<const rates::RateMarket> moved(const rates::RateMarket& curves,
                                                          rates::RateMove move, double size) {
        move.size = size;
        return std::make_shared<const rates::RateMarket>(curves.moved({&move, 1}));
    }

    void add_rate_input(const RateBump& bump) {
        const auto& currency = curves_.currencies()[bump.currency];
        // A fitted model moves with all the curves that its swaptions read.
        const bool moves_model = bump.is_of_the_model() || currency.swaptions;
        const bool is_fitted_to = currency.swaptions && !bump.is_of_the_model();
        // A script may read rates far beyond its own expiry.
        const bool is_read = is_fitted_to || (has_rate_scripts_ && !bump.is_of_the_model());
        if (bump.move.tenor.before > set_.horizon() && !is_read) return;
        const auto apply = [&job = job_, &set = set_, curves = curves_, bump,
                            is_it = is_currency(bump.currency)](double size) {
            const auto after = moved(curves, bump.move, size);
            const CurveMove move = {curves.discount(bump.currency).zero,
                                    after->discount(bump.currency).zero};
            const auto move_curves = [move, is_it](Market& own) {
                for_curves(own, is_it, [&](TermStructure& rates) { move.apply(rates, own); });
            };
            const bool has_curves = job.index.market().rate.has_value();
            return MovedMarket{nullptr,
                               job.index.for_paths({has_curves ? after : nullptr, move_curves}),
                               bump.currency == 0 ? move.applied(set.rate) : set.rate};
        };
        MarketBump own = {{bump.key.name, bump.key.underlying, {}, bump.key.time},
                          bump.move.kind == MoveKind::mean_reversion ? mean_reversion_step
                          : bump.is_of_the_model()                   ? 50 * bump.move.size
                                                                     : rate_step,
                          apply};
        const bool only_projects =
            bump.move.kind == MoveKind::quotes && currency.curve != bump.move.place;
        if (!moves_model) {
            own.members = members_where([&](const Market& market) {
                if (!only_projects) return depends_on(market, bump.currency);
                return market.rates &&
                       std::ranges::count(market.rates->projections, bump.key.underlying,
                                          &TradeRates::Projection::name) > 0;
            });
            if (only_projects && own.members->empty() && set_.of_rates.members.empty()) return;
        }
        bumps_.push_back(std::move(own));
    }

    void add_correlations() {
        if (!job_.rates) return;
        const std::vector<std::string> drivers = set_.joint.drivers.names();
        for (const DriverCorrelation& entry : job_.rates->drivers.correlations) {
            Market alone = job_.rates->drivers;
            alone.correlations = {entry};
            const auto is_in_it = [&](const std::string& one) {
                return std::ranges::any_of(drivers, [&](const std::string& other) {
                    return one != other && rates::driver_correlation(alone, one, other);
                });
            };
            if (std::ranges::none_of(drivers, is_in_it)) continue;
            const auto apply = [&job = job_, &set = set_, between = entry.between](double size) {
                const auto market = std::make_shared<Market>(job.index.market());
                move_correlation(between, size, *market);
                return MovedMarket{market, MarketIndex(*market).for_paths(), set.rate};
            };
            bumps_.push_back({{"correlation", entry.between[0], entry.between[1]},
                              std::clamp((1 - std::abs(entry.value)) / 4, 1e-3, correlation_step),
                              apply});
        }
    }

    /// Two pairs' may be in the matrix instead.
    static void move_correlation(const std::vector<std::string>& between, double size,
                                 Market& market) {
        const auto listed =
            std::ranges::find(market.correlations, between, &DriverCorrelation::between);
        if (listed != market.correlations.end()) listed->value += size;
        const auto place_of = [&](const std::string& name) -> std::size_t {
            return std::ranges::find(market.underlyings, name, &Underlying::name) -
                   market.underlyings.begin();
        };
        const std::size_t one = place_of(between[0]);
        const std::size_t other = place_of(between[1]);
        if (std::max(one, other) < market.correlation.size())
            market.correlation[one][other] = market.correlation[other][one] += size;
    }

    const JointSet& set_;
    const Job& job_;
    const Market& market_;
    rates::RateMarket curves_;
    /// Places among those curves' currencies.
    std::set<std::size_t> currencies_;
    std::map<std::string, Use> uses_;
    bool has_rate_scripts_ = false;
    std::set<std::pair<std::string, std::string>> pairs_;
    std::vector<MarketBump> bumps_;
};

}  // namespace

std::vector<MarketBump> market_bumps(const JointSet& set, const Job& job) {
    return Lister(set, job).list();
}

}  // namespace ulam::exposure
