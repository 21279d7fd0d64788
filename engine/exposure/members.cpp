#include "engine/exposure/members.hpp"

#include <algorithm>

#include "engine/device/leverages.hpp"
#include "engine/exposure/regressed.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/dynamics/leverage_table.hpp"
#include "models/market/funding.hpp"

namespace ulam::exposure {
namespace {

bool is_domestic(const Position& position, const Market& market) {
    return market.currency.empty() || position.market.currency == market.currency;
}

/// A share is priced by its spot alone, but has no future without these.
void require_dynamics(const Trade& trade, const Position& position, const Market& market) {
    const std::string& name = position.market.underlyings.front().name;
    const auto is_it = [&](const Underlying& underlying) { return underlying.name == name; };
    require(!trade.quotes.vol.empty() || std::ranges::any_of(market.underlyings, is_it), "vol",
            "is missing: the future values of a stock depend on it");
    require(trade.quotes.rate || market.rate || !is_domestic(position, market), "rate",
            "is missing from both the trade and the market");
}

std::optional<Trade> as_forward(const Trade& trade) {
    const auto* terms = std::get_if<FxForward>(&trade.terms);
    if (!terms) return std::nullopt;
    Trade forward = trade;
    forward.terms = Forward{terms->underlying, terms->strike, terms->expiry};
    forward.quantity *= terms->notional;
    return forward;
}

/// Refuses a trade whose paths would miss the surface, as its price is refused.
void require_fair_leverages(const Member& member, ir::TableCache& cache) {
    const Market& market = member.position.market;
    // A stock is held for as long as its set lives, which is a year at least.
    const double years = member.maturity.value_or(1);
    for (const Underlying& underlying : market.underlyings) {
        const auto* model = std::get_if<StochasticLocalVol>(&underlying.model);
        if (!model || years <= same_time) continue;
        const ir::SharedTable table =
            leverage_table({model->surface, market.timeline(), forward_of(underlying, market)},
                           model->variance(), cache);
        fit_on_host(*table);
        if (const auto refusal = refusal_of_leverage(leverage_miss(*table, years)))
            throw FieldError(*refusal);
    }
}

}  // namespace

Member member_of(std::size_t at, const Trade& given, const MarketIndex& index,
                 const Settings& settings, Planner& planner, TradeValue& outcome) {
    const Market& market = index.market();
    const std::optional<Trade> forward = as_forward(given);
    const Trade& trade = forward ? *forward : given;
    Member member{at, index.resolve(trade), {}, !trade.quotes.vol.empty()};
    const Position& position = member.position;
    const Timeline timeline = position.market.timeline();
    member.weight.units = trade.quantity * position.fx;
    member.weight.funding = funding_curve(position.market);
    if (trade.quotes.rate && is_domestic(position, market))
        member.weight.own_rate = rate_curve(position.market.rate.value(), timeline, "rate");
    if (std::holds_alternative<Stock>(position.terms)) require_dynamics(trade, position, market);

    Plan plan = planner.plan(position, settings);
    require(std::abs(member.weight.units) * std::max(plan.size, 1.0) < 1e25, "quantity",
            "is so large that its netting set's sums would overflow");
    outcome.warnings = std::move(plan.warnings);
    // A share is worth its spot under any rates, but its path feels them.
    if (std::holds_alternative<Stock>(position.terms))
        index.add_short_rates(member.position.market);
    member.formula = FormulaTrade::of(position);
    if (member.formula) {
        if (std::isfinite(member.formula->paid)) member.maturity = member.formula->paid;
        outcome.method = "formula";
        outcome.value.value = member.formula->at(0, member.weight.units)(0);
        return member;
    }
    Needs& needs =
        member.needs.emplace(planner.record(position, settings), settings.steps_per_year);
    needs.longest_step = std::min(needs.longest_step, needs.horizon / fewest_hedges);
    member.maturity = payment_time(position, needs.horizon);
    member.exercise = std::move(plan.exercise);
    outcome.method = "regression";
    return member;
}

std::vector<Member> members_of(std::span<const std::size_t> places, std::span<const Trade> trades,
                               const MarketIndex& index, const Settings& settings,
                               const ExecutionContext& context, std::span<TradeOutcome> outcomes) {
    std::vector<std::optional<Member>> checked(places.size());
    parallel_for(checked.size(), context.threads, [&](std::size_t i, unsigned) {
        const std::size_t at = places[i];
        try {
            Member member = member_of(at, trades[at], index, settings, context.planner,
                                      outcomes[at].emplace<TradeValue>());
            if (!std::holds_alternative<Settled>(member.position.terms))
                require_fair_leverages(member, context.planner.tables());
            checked[i] = std::move(member);
        } catch (const FieldError& error) {
            outcomes[at] = error;
        }
    });
    std::vector<Member> members;
    for (std::optional<Member>& member : checked) {
        if (member) members.push_back(std::move(*member));
    }
    return members;
}

void discount_by(const ir::Curve& rate, std::span<Member> members) {
    for (Member& member : members) {
        member.weight.rate = &rate;
        if (member.formula) member.formula->weight = member.weight;
    }
}

ir::Curve discount_rate(std::span<const Member> members, const Market& market, double horizon) {
    const auto has_own = [](const Member& member) { return member.weight.own_rate.has_value(); };
    const auto first = std::ranges::find_if(members, has_own);
    if (first != members.end() && (!market.rate || std::ranges::all_of(members, has_own)))
        return first->weight.own_rate.value();
    require(market.rate.has_value(), "rate",
            "is missing from the market: exposure is discounted in the reporting currency");
    TermStructure rate = market.rate.value();
    restate_as_act_365(rate, market.day_count, market.timeline(), horizon);
    return rate_curve(rate, market.timeline(), "rate");
}

}  // namespace ulam::exposure
