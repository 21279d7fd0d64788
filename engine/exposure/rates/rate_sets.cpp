#include "engine/exposure/rates/rate_sets.hpp"

#include <algorithm>
#include <set>

#include "engine/exact/rate_prices.hpp"
#include "engine/exposure/formula_trade.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"
#include "models/rates/valuation.hpp"

namespace ulam::exposure {
namespace {

/// The variance of the logarithm of a pair's forward until `years`, as the market's paths have it.
/// It is only compared with an option's own, so for a cross it is left at that.
std::optional<double> pair_variance(const RateInputs& inputs, std::size_t base, std::size_t quote,
                                    double years) {
    if (base != 0 && quote != 0) return std::nullopt;
    const RateInputs::FxVol& vol = inputs.fx_vols[base + quote].value();
    if (!vol.is_own) return vol.variance.at(years);
    return rates::SpotUnderRates(inputs.drivers, inputs.curves, inputs.pair_of(base + quote),
                                 inputs.drivers.currency,
                                 inputs.curves.currencies()[base + quote].name)
        .implied_variance(rates::forward_vols(vol.variance), years);
}

/// A forward or a European on a pair whose exchange rates are simulated, or else nothing.
std::optional<RateMember> fx_member(std::size_t at, const Trade& trade, const MarketIndex& index,
                                    const RateInputs& inputs, TradeValue& outcome) {
    const bool is_option = std::holds_alternative<European>(trade.terms);
    if (!is_option && !std::holds_alternative<Forward>(trade.terms)) return std::nullopt;
    const auto pair = pair_in(index.market(), underlying_names(trade.terms).front());
    if (!pair) return std::nullopt;
    Position position = index.resolve(trade);
    const std::optional<FormulaTrade> terms = FormulaTrade::of(position);
    if (!terms || position.market.currency != pair->quote) return std::nullopt;
    const rates::RateMarket& curves = inputs.curves;
    const std::array places = {curves.place_of_currency(pair->base),
                               curves.place_of_currency(pair->quote)};
    for (const std::size_t place : places) {
        if (is_option && place != 0 && !inputs.fx_vols[place]) return std::nullopt;
    }

    const auto day_of = [](double years) {
        return static_cast<rates::Day>(std::lround(years * 365));
    };
    const FormulaTrade::Formula today = terms->at(0, position.fx);
    RateMember member = {at, trade.quantity, {places[1]}};
    for (const std::size_t place : places) {
        const double value =
            today.weight * today.sign * (place == places[0] ? today.asset : -today.cash);
        const rates::Day paid = day_of(terms->paid);
        const auto& currency = curves.currencies()[place];
        member.flows.legs.push_back(
            {place,
             currency.curve.value(),
             {{.pay = paid, .sure = value / currency.fx / curves.discount(place)(paid)}}});
    }
    if (today.variance) {
        const double of_market =
            pair_variance(inputs, places[0], places[1], terms->expiry).value_or(*today.variance);
        member.option = {day_of(terms->expiry), of_market > 0 ? *today.variance / of_market : 1};
        if (std::abs(std::sqrt(member.option->variance_ratio) - 1) > 0.25)
            position.warnings.emplace_back(
                "its vol is far from that of its pair's path, so its mean value drifts");
    }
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

/// Moves to `set.members` all its other trades, if each is a forward or a European on a pair.
void take_fx_trades(RateSet& set, std::span<const Trade> trades, const MarketIndex& index,
                    const RateInputs& inputs, std::span<TradeOutcome> outcomes) {
    std::vector<RateMember> members;
    for (const std::size_t at : set.others) {
        try {
            auto member =
                fx_member(at, trades[at], index, inputs, outcomes[at].emplace<TradeValue>());
            if (!member) return;
            members.push_back(std::move(*member));
        } catch (const FieldError& error) {
            outcomes[at] = error;
        }
    }
    std::ranges::move(members, std::back_inserter(set.members));
    set.others.clear();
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

std::vector<double> RateSet::main_payments(const rates::RateMarket& curves) const {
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
        RateSet& set = sets[i];
        if (!set.members.empty()) take_fx_trades(set, trades, index, *inputs, outcomes);
        const auto is_forward = [&](const RateMember& member) {
            return std::holds_alternative<FxForward>(trades[member.index].terms);
        };
        if (set.others.empty() || !std::ranges::all_of(set.members, is_forward)) return;
        for (const RateMember& member : std::exchange(set.members, {}))
            set.others.push_back(member.index);
        std::ranges::sort(set.others);
    });
    return sets;
}

}  // namespace ulam::exposure
