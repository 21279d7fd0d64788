#include "engine/exposure/rates/rate_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/exact/rate_prices.hpp"
#include "engine/exposure/formula_trade.hpp"
#include "engine/exposure/rates/dynamics.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/valuation.hpp"
#include "models/trade/crosses.hpp"

namespace ulam::exposure {
namespace {

/// A forward or a European on a pair whose exchange rates are simulated, or else nothing.
std::optional<RateMember> fx_member(std::size_t at, const Trade& trade, const MarketIndex& index,
                                    const RateInputs& inputs, TradeValue& outcome) {
    const bool is_option = std::holds_alternative<European>(trade.terms);
    if (!is_option && !std::holds_alternative<Forward>(trade.terms)) return std::nullopt;
    const auto pair = pair_in(index.market(), underlying_names(trade.terms).front());
    if (!pair) return std::nullopt;
    Position position = index.resolve(trade);
    const std::optional<FormulaTrade> terms = FormulaTrade::of(position);
    if (!terms || has_random_rates(position.market) || position.market.currency != pair->quote)
        return std::nullopt;
    const rates::RateMarket& curves = inputs.curves;
    const std::array places = {curves.place_of_currency(pair->base),
                               curves.place_of_currency(pair->quote)};
    for (const std::size_t place : places) {
        if (is_option && place != 0 && !inputs.fx_vols[place]) return std::nullopt;
    }

    const FormulaTrade::Formula today = terms->at(0, position.fx);
    RateMember member = {at, trade.quantity, {places[1]}};
    for (const std::size_t place : places) {
        const double value =
            today.weight * today.sign * (place == places[0] ? today.asset : -today.cash);
        const rates::Day paid = rates::nearest_day(terms->paid);
        const auto& currency = curves.currencies()[place];
        member.flows.legs.push_back(
            {place,
             currency.curve.value(),
             {{.pay = paid, .sure = value / currency.fx / curves.discount(place)(paid)}}});
    }
    if (today.variance) member.option = {rates::nearest_day(terms->expiry), *today.variance};
    outcome = {{trade.quantity * today(0)}, "formula", std::move(position.warnings)};
    return member;
}

RateMember rate_member(std::size_t at, const Trade& trade, const MarketIndex& index,
                       const rates::RateMarket& curves, TradeValue& outcome) {
    RateMember member = {at, trade.quantity, index.cash_flows(trade)};
    Price price = price_of(member.flows, curves);
    outcome = {{trade.quantity * price.fx * price.value},
               member.flows.right ? "grid" : "formula",
               std::move(price.warnings)};
    require(std::abs(trade.quantity) * member.flows.gross() < 1e25, "quantity",
            "is so large that its netting set's sums would overflow");
    return member;
}

/// Each option keeps its own implied variance, whatever the paths of its pair have.
void scale_variances(RateSet& set, const RateInputs& inputs, std::span<TradeOutcome> outcomes) {
    rates::Day last = 0;
    for (const RateMember& member : set.members) {
        if (member.option) last = std::max(last, member.option->expiry);
    }
    if (last == 0) return;
    const Dynamics dynamics(inputs, set.currencies(), last);
    for (RateMember& member : set.members) {
        if (!member.option) continue;
        Exponent forward;
        for (double sign = 1; const rates::Leg& leg : member.flows.legs)
            dynamics.add_payment(leg.currency, leg.flows[0].pay, member.option->expiry,
                                 std::exchange(sign, -1), forward);
        const double of_paths = dynamics.covariance(forward, forward);
        if (of_paths > 0) member.option->variance_ratio = member.option->variance / of_paths;
        if (std::abs(std::sqrt(member.option->variance_ratio) - 1) > 0.25)
            std::get<TradeValue>(outcomes[member.index])
                .warnings.emplace_back(
                    "its vol is far from that of its pair's path, so its mean value drifts");
    }
}

bool is_on_currencies(const Trade& trade, const Market& market) {
    return std::ranges::any_of(underlying_names(trade.terms), [&](const std::string& name) {
        return pair_in(market, name).has_value();
    });
}

/// Makes members of a set's forwards and Europeans on pairs, unless they must share paths with its
/// other trades: if any of those is on a pair, if `correlation` links the two, or if the set has no
/// rate product but `fx_forward`s, which then join the others.
void place_fx_trades(RateSet& set, std::span<const Trade> trades, const MarketIndex& index,
                     const Request& request, const RateInputs& inputs,
                     std::span<TradeOutcome> outcomes) {
    std::vector<RateMember> members;
    std::vector<std::size_t> rest;
    for (const std::size_t at : set.others) {
        try {
            auto member =
                fx_member(at, trades[at], index, inputs, outcomes[at].emplace<TradeValue>());
            member ? members.push_back(std::move(*member)) : rest.push_back(at);
        } catch (const FieldError& error) {
            outcomes[at] = error;
        }
    }
    const auto is_forward = [&](const RateMember& member) {
        return std::holds_alternative<FxForward>(trades[member.index].terms);
    };
    const auto is_linked = [&](std::size_t at) {
        return request.correlation.value_or(0) != 0 || is_on_currencies(trades[at], index.market());
    };
    // A cross that the market lists has a path of its own, which the curves lack.
    const auto is_on_listed_cross = [&](const RateMember& member) {
        const std::string name = underlying_names(trades[member.index].terms).front();
        return index.find(name) != nullptr && vol_of_legs(index, name) && vol_of_pair(index, name);
    };
    if (std::ranges::all_of(set.members, is_forward) &&
        (!rest.empty() || std::ranges::any_of(set.members, is_on_listed_cross))) {
        for (const RateMember& member : std::exchange(set.members, {}))
            set.others.push_back(member.index);
        std::ranges::sort(set.others);
    } else if (std::ranges::none_of(rest, is_linked)) {
        std::ranges::move(members, std::back_inserter(set.members));
        set.others = std::move(rest);
        try {
            scale_variances(set, inputs, outcomes);
        } catch (const FieldError& error) {
            for (const RateMember& member : std::exchange(set.members, {}))
                outcomes[member.index] = error;
        }
    }
}

/// Refuses the members that exchange currencies at a rate with no volatility. Nearly all of such a
/// trade's exposure comes from that rate.
void refuse_still_exchanges(RateSet& set, const RateInputs& inputs,
                            std::span<TradeOutcome> outcomes) {
    std::erase_if(set.members, [&](const RateMember& member) {
        std::set<std::size_t> places;
        member.flows.for_each_leg([&](const rates::Leg& leg) {
            if (!leg.flows.empty()) places.insert(leg.currency);
        });
        const auto still = std::ranges::find_if(
            places, [&](std::size_t place) { return place != 0 && !inputs.fx_vols[place]; });
        if (places.size() < 2 || still == places.end()) return false;
        outcomes[member.index] = FieldError(
            "fx_vol", fmt::format("is missing from the market's {}, and the exposure of a trade in "
                                  "two currencies depends on it: for a peg give 0",
                                  inputs.curves.currencies()[*still].name));
        return true;
    });
}

/// In years: the days of the largest payments, and of exercise.
std::vector<double> main_payments(std::span<const RateMember> members,
                                  const rates::RateMarket& curves) {
    constexpr std::size_t most_days = 96;
    std::vector<double> sizes;
    const auto add = [&](rates::Day day, double size) {
        sizes.resize(std::max<std::size_t>(sizes.size(), day + 1));
        sizes[day] += size;
    };
    for (const RateMember& member : members) {
        const std::optional<rates::Right>& right = member.flows.right;
        const auto add_leg = [&](const rates::Leg& leg, double units) {
            units *= member.quantity * curves.currencies()[leg.currency].fx;
            for (const rates::Flow& flow : leg.flows) {
                const auto [amount, floating] =
                    project(flow, leg, curves.curves()[leg.curve].factors);
                // Coupons that cancel today may be a point of interest apart by then.
                const double doubt = 0.01 * floating * rates::years_to(flow.end - flow.start);
                add(flow.pay, units * reset_factor(flow, leg, curves) * (amount + doubt));
            }
        };
        for (const rates::Leg& leg : member.flows.legs) add_leg(leg, 1);
        if (!right) continue;
        if (!right->is_cash_settled) add_leg(right->underlying, right->sign / 2.0);
        for (const rates::Right::Exercise& exercise : right->exercises) {
            if (right->is_cash_settled) add(exercise.day, HUGE_VAL);
            add(exercise.fee.pay, member.quantity * exercise.fee.sure / 2);
        }
    }
    std::vector<rates::Day> days;
    for (rates::Day day = 1; day < std::ssize(sizes); ++day) {
        if (sizes[day] != 0) days.push_back(day);
    }
    std::ranges::stable_sort(days, {}, [&](rates::Day day) { return -std::abs(sizes[day]); });
    days.resize(std::min(days.size(), most_days));
    std::vector<double> times(days.size());
    std::ranges::transform(days, times.begin(), rates::years_to);
    return times;
}

}  // namespace

std::vector<std::size_t> RateSet::currencies() const {
    std::set<std::size_t> places = {0};
    for (const RateMember& member : members) {
        member.flows.for_each_leg([&](const rates::Leg& leg) {
            if (!leg.flows.empty()) places.insert(leg.currency);
        });
    }
    return {places.begin(), places.end()};
}

bool RateSet::has_rights() const {
    return std::ranges::any_of(members,
                               [](const RateMember& one) { return one.flows.right.has_value(); });
}

bool RateSet::has_rights_in(std::size_t currency) const {
    return std::ranges::any_of(members, [&](const RateMember& one) {
        return one.flows.right && one.flows.right->underlying.currency == currency;
    });
}

bool RateSet::has_random_rates(const rates::RateMarket& curves) const {
    return std::ranges::any_of(currencies(), [&](std::size_t currency) {
        return !curves.currencies()[currency].model.vols.empty();
    });
}

std::vector<double> RateSet::maturities() const {
    std::vector<double> times;
    for (const RateMember& member : members) {
        const std::optional<rates::Right>& right = member.flows.right;
        rates::Day last = 0;
        member.flows.for_each_leg([&](const rates::Leg& leg) {
            for (const rates::Flow& flow : leg.flows) last = std::max(last, flow.pay);
        });
        times.push_back(
            rates::years_to(right && right->is_cash_settled ? right->exercises.back().day : last));
    }
    return times;
}

Lives RateSet::lives(const Request& request, const rates::RateMarket& curves) const {
    // Payments only choose the default dates, and finding them projects every coupon.
    return {maturities(), false,
            request.dates ? std::vector<double>() : main_payments(members, curves)};
}

std::vector<RateSet> rate_sets_of(const Request& request, std::span<const Trade> trades,
                                  const MarketIndex& index, unsigned threads,
                                  std::optional<RateInputs>& inputs,
                                  std::span<TradeOutcome> outcomes) {
    std::vector<RateSet> sets;
    std::vector<std::pair<std::size_t, std::size_t>> wanted;
    for (const NettingSet& terms : request.sets) {
        RateSet& set = sets.emplace_back(RateSet{sets.size()});
        for (const std::size_t at : terms.trades) {
            if (is_rate_product(trades[at].terms)) {
                wanted.emplace_back(set.place, at);
            } else {
                set.others.push_back(at);
            }
        }
    }
    if (wanted.empty()) return sets;
    try {
        inputs.emplace(index).curves.tabulate(static_cast<rates::Day>(40 * 365),
                                              100 * wanted.size());
    } catch (const FieldError& error) {
        for (const auto& [set, at] : wanted) outcomes[at] = error;
        return sets;
    }

    std::vector<std::optional<RateMember>> members(wanted.size());
    parallel_for(wanted.size(), threads, [&](std::size_t i, unsigned) {
        const std::size_t at = wanted[i].second;
        try {
            members[i] = rate_member(at, trades[at], index, inputs->curves,
                                     outcomes[at].emplace<TradeValue>());
        } catch (const FieldError& error) {
            outcomes[at] = error;
        }
    });
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (members[i]) sets[wanted[i].first].members.push_back(std::move(*members[i]));
    }
    parallel_for(sets.size(), threads, [&](std::size_t i, unsigned) {
        if (sets[i].members.empty()) return;
        place_fx_trades(sets[i], trades, index, request, *inputs, outcomes);
        refuse_still_exchanges(sets[i], *inputs, outcomes);
    });
    return sets;
}

}  // namespace ulam::exposure
