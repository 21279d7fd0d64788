#include "cpu_ref/differences.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "cpu_ref/refinement.hpp"
#include "cpu_ref/restated.hpp"
#include "models/trade/today.hpp"

namespace ulam::cpu_ref {
namespace {

void shift(TermStructure& quotes, double by) {
    if (auto* flat = std::get_if<double>(&quotes)) *flat += by;
    if (auto* pillars = std::get_if<std::vector<Pillar>>(&quotes)) {
        for (Pillar& pillar : *pillars) pillar.value += by;
    }
}

/// Reads one volatility from the same quotes, after the forwards or the expiry have moved.
void read_surfaces_again(const Terms& terms, Market& market, double years_passed) {
    for (Underlying& underlying : market.underlyings) {
        auto* model = std::get_if<BlackScholes>(&underlying.model);
        if (!model || !model->reading) continue;
        auto [surface, point] = *model->reading;
        for (std::size_t i = 0; i < surface.times.size(); ++i)
            surface.times[i] -=
                surface.on_dates[i] ? std::min(years_passed, surface.times[i] / 2) : 0;
        surface.follow(forward_of(underlying, market));
        point.years = std::max(
            market.timeline().signed_years(expiry_of(terms).value_or(0.0), "expiry"), same_time);
        model->vol = read_vol(surface, point);
    }
}

template <class Model>
void shift_volatility(Model& model, double by) {
    if constexpr (requires { model.vol; }) {
        shift(model.vol, by);
    } else if constexpr (requires { model.surface; }) {
        for (std::vector<double>& row : model.surface.vols) {
            for (double& vol : row) vol += by;
        }
    } else if constexpr (requires { model.v0; }) {
        for (double* variance : {&model.v0, &model.theta})
            *variance = std::pow(std::sqrt(*variance) + by, 2);
    }
}

/// Brings every time of a trade that is after today nearer.
struct Nearer {
    double expiry;
    double by;

    void operator()(Time& time) const {
        if (double& years = std::get<double>(time); years > 0) years = std::max(years - by, 0.0);
    }
    void operator()(Schedule& schedule) const {
        if (const auto* even = std::get_if<EvenlySpaced>(&schedule)) {
            const auto count = static_cast<double>(even->count);
            std::vector<Time> times(even->count);
            for (std::size_t i = 0; i < times.size(); ++i)
                times[i] = expiry * static_cast<double>(i + 1) / count;
            schedule = std::move(times);
        }
        for (Time& time : std::get<std::vector<Time>>(schedule)) (*this)(time);
    }
    void operator()(Monitoring& monitoring) const {
        if (auto* schedule = std::get_if<Schedule>(&monitoring)) (*this)(*schedule);
    }
    template <class Member>
    void operator()(std::optional<Member>& member) const {
        if (member) (*this)(*member);
    }
    template <class Member>
    void operator()(Member& /*member*/) const {}
};

double expiry_of(const Terms& terms, const Market& market) {
    return visit_payoff(
        [&](const auto& product) {
            if constexpr (requires { product.expiry; })
                return market.timeline().signed_years(product.expiry, "expiry");
            return 0.0;
        },
        terms);
}

/// The pillars and smiles in any part of a market that were given as dates.
template <class Part>
void bring_dates_nearer(Part& part, double years) {
    const auto inner = [&](auto& one) { bring_dates_nearer(one, years); };
    const auto nearer = [&](Time& time) {
        time = std::max(std::get<double>(time) - years, std::get<double>(time) / 2);
    };
    if constexpr (std::is_same_v<Part, std::vector<Pillar>>) {
        for (Pillar& pillar : part) {
            if (pillar.was_date) nearer(pillar.time);
        }
    } else if constexpr (std::is_same_v<Part, Surface>) {
        for (std::size_t i = 0; i < part.were_dates.size(); ++i) {
            if (part.were_dates[i]) nearer(part.times[i]);
        }
    } else if constexpr (requires { Part::fields; }) {
        std::apply([&](const auto&... field) { (inner(part.*field.member), ...); }, Part::fields);
    } else if constexpr (requires { part.valueless_by_exception(); }) {
        std::visit(inner, part);
    } else if constexpr (requires { part.has_value(); }) {
        if (part) inner(*part);
    }
}

void pass_time(Terms& terms, Market& market, double years) {
    const Nearer nearer = {expiry_of(terms, market), years};
    visit_payoff(
        [&](auto& product) {
            std::apply([&](const auto&... field) { (nearer(product.*field.member), ...); },
                       product.fields);
        },
        terms);
    bring_dates_nearer(market.rate, years);
    bring_dates_nearer(market.funding_spread, years);
    for (Underlying& underlying : market.underlyings) {
        for (Dividend& dividend : underlying.dividends) nearer(dividend.time);
        bring_dates_nearer(underlying, years);
        bring_dates_nearer(underlying.model, years);
    }
}

/// Levels that default to today's spots stay put when those move.
Terms pinned(Terms terms, const Market& market) {
    if (auto* lookback = std::get_if<Lookback>(&terms); lookback && !lookback->extreme) {
        lookback->extreme = market.underlyings.front().spot;
    }
    auto* note = std::get_if<Autocallable>(&terms);
    if (note && note->initial.empty() && market.timeline().start() <= 0) {
        for (const Underlying& underlying : market.underlyings)
            note->initial.push_back(underlying.spot);
    }
    return terms;
}

/// Shortens a spot's bump near a level that is watched on a schedule, where the value changes over
/// the move between two dates. Returns the side that keeps it off every level, or 0 for both.
template <class Product>
int keep_off_levels(const Product& terms, double spot, double deviation, double& step) {
    std::vector<double> levels;
    if constexpr (requires { terms.barrier; }) levels = {terms.barrier};
    if constexpr (requires { terms.lower; }) levels = {terms.lower, terms.upper};
    if constexpr (requires { terms.extreme; }) levels = {terms.extreme.value_or(spot)};
    if constexpr (requires { std::get_if<Schedule>(&terms.monitoring); }) {
        const double level =
            *std::ranges::min_element(levels, {}, [&](double one) { return std::abs(one - spot); });
        const double distance = std::abs(level - spot);
        if (const auto* schedule = std::get_if<Schedule>(&terms.monitoring)) {
            const auto* even = std::get_if<EvenlySpaced>(schedule);
            const std::size_t dates =
                even ? even->count : std::get<std::vector<Time>>(*schedule).size();
            const double period = spot * deviation / std::sqrt(std::max<std::size_t>(dates, 1));
            if (period > 0) step = std::min(step, std::max(distance / 4, period / 10));
        }
        if (distance > step) return 0;
        if constexpr (requires { terms.extreme; }) {
            // At its extreme, a lookback's gamma is that of a spot that does not pass it.
            if (distance == 0)
                return (terms.option == OptionType::call) == terms.strike.has_value() ? -1 : 1;
        }
        return level > spot ? -1 : 1;
    }
    return 0;
}

/// Weights of the values after so many steps. All are of second order.
std::vector<std::pair<int, double>> differences_for(bool is_gamma, int side) {
    if (side == 0 && is_gamma) return {{1, 1}, {0, -2}, {-1, 1}};
    if (side == 0) return {{1, 0.5}, {-1, -0.5}};
    if (is_gamma) return {{0, 2}, {side, -5}, {2 * side, 4}, {3 * side, -1}};
    return {{0, -1.5 * side}, {side, 2.0 * side}, {2 * side, -0.5 * side}};
}

/// Values on moved markets, each with its weight.
using WeightedValues = std::vector<std::pair<double, Reference>>;

/// The errors are taken to have nothing in common.
Reference weighted_sum(const WeightedValues& parts) {
    Reference result = {0.0, parts.front().second.method};
    for (const auto& [weight, part] : parts) {
        if (!part.value) return part;
        *result.value += weight * *part.value;
        result.std_error = std::hypot(result.std_error, weight * part.std_error);
        result.bias += std::abs(weight) * part.bias;
    }
    return result;
}

/// Most of a grid's error is common to the moved markets. So the sum is taken on each grid, and its
/// own convergence gives its error. What else the values are unsure of still adds up.
Reference weighted_sum_by_grid(const WeightedValues& parts) {
    std::size_t grids = SIZE_MAX;
    for (const auto& [weight, part] : parts) grids = std::min(grids, part.by_grid.size());
    if (grids == 0) return weighted_sum(parts);
    std::vector<double> sums(grids);
    double other_bias = 0;
    for (const auto& [weight, part] : parts) {
        for (std::size_t i = 0; i < grids; ++i) sums[i] += weight * part.by_grid[i];
        other_bias += std::abs(weight) * (part.bias - extrapolate(part.by_grid, true).bias);
    }
    const Extrapolated sum = extrapolate(sums, true);
    return {
        .value = sum.value, .method = parts.front().second.method, .bias = sum.bias + other_bias};
}

/// A right to exercise bends a value sharply: at its boundary, and at rates near zero or the yield.
/// So the bump is halved while that changes the difference by more than its other errors, and the
/// change counts as bias.
Reference with_bump_measured(const std::function<Reference(double step)>& difference, double step) {
    constexpr int most_halvings = 4;
    Reference wide = difference(step);
    for (int halvings = 1; wide.value; ++halvings) {
        Reference narrow = difference(std::ldexp(step, -halvings));
        if (!narrow.value) return narrow;
        const double change = std::abs(*narrow.value - *wide.value);
        if (change <= std::max(narrow.bias, 1e-3 * std::abs(*wide.value)) ||
            halvings == most_halvings) {
            // A bump's error goes as its square. The other errors grow as it shrinks.
            wide.bias += 4 * change / 3;
            narrow.bias += change / 3;
            return wide.bias < narrow.bias ? wide : narrow;
        }
        wide = std::move(narrow);
    }
    return wide;
}

}  // namespace

Reference greek_reference(std::string_view greek, std::string_view name, const Terms& terms,
                          const Market& market, const Reference& base, const Effort& effort) {
    const double expiry = expiry_of(terms, market);
    const auto named = std::find_if(market.underlyings.begin(), market.underlyings.end() - 1,
                                    [&](const Underlying& one) { return one.name == name; });
    const bool is_spot = greek == "delta" || greek == "gamma";
    if (!base.value || (greek == "theta" && expiry <= 0))
        return {std::nullopt, "nothing to difference"};
    if (market.dates.due && greek != "rho") return {0, "it is fixed at its last closes"};

    // A closed form affords a small bump. Elsewhere its own error would swamp the difference.
    const bool is_exact = base.std_error + base.bias <= 1e-7 * std::abs(*base.value);
    const double deviation = std::sqrt(expected_variance(*named, market.timeline(), expiry));
    const double coarse = is_spot            ? named->spot * std::clamp(0.1 * deviation, 1e-3, 0.05)
                          : greek == "theta" ? std::min(expiry / 600, 0.25 / 365)
                                             : 0.005;
    double step = is_exact ? coarse / 10 : coarse;
    int side = 0;
    if (is_spot) {
        const Terms shifted = with_shifted_levels(terms);
        side = visit_payoff(
            [&](const auto& product) {
                return keep_off_levels(product, named->spot, deviation, step);
            },
            shifted);
    }
    // A bump leaves an error of its square, and one side of gamma eleven times that of both. Only
    // central gammas and theta's short bump need all their size to rise above a grid's own error.
    if (!is_exact && greek != "theta" && (greek != "gamma" || side != 0)) {
        const double error = (base.std_error + base.bias) / std::abs(*base.value);
        step = std::min(step, coarse * std::clamp(std::cbrt(error / 1e-4), 0.2, 1.0));
    }
    const auto moved = [&](double by) {
        Terms moved_terms = pinned(terms, market);
        Market moved_market = market;
        Underlying& own = moved_market.underlyings[named - market.underlyings.begin()];
        if (is_spot) own.spot += by;
        if (greek == "rho") shift(moved_market.rate.value(), by);
        if (greek == "theta") pass_time(moved_terms, moved_market, by);
        read_surfaces_again(moved_terms, moved_market, greek == "theta" ? by : 0);
        if (greek == "vega")
            std::visit([&](auto& model) { shift_volatility(model, by); }, own.model);
        return reference(moved_terms, moved_market, effort);
    };
    const auto parts_at = [&](double bump) {
        const double scale = greek == "gamma" ? 1 / (bump * bump) : 1 / bump;
        WeightedValues parts;
        for (const auto& [steps, weight] : differences_for(greek == "gamma", side))
            parts.emplace_back(weight * scale, steps == 0 ? base : moved(steps * bump));
        return parts;
    };
    const bool has_right =
        std::holds_alternative<American>(terms) || std::holds_alternative<Bermudan>(terms);
    if (!has_right || base.std_error > 0) return weighted_sum(parts_at(step));
    return with_bump_measured([&](double bump) { return weighted_sum_by_grid(parts_at(bump)); },
                              step);
}

}  // namespace ulam::cpu_ref
