#pragma once

#include "engine/exposure/formula_trade.hpp"
#include "engine/exposure/results.hpp"
#include "engine/pricing/pricer.hpp"

namespace ulam::exposure {

/// A trade of a netting set that has passed its checks.
struct Member {
    /// The trade's position in the book.
    std::size_t index;
    Position position;
    Weight weight;
    bool has_own_vol = false;
    /// The time of its last payment, in years. A stock has none.
    std::optional<double> maturity = {};
    /// A member has one of the two: a formula, or what its simulation needs of the grid.
    std::optional<FormulaTrade> formula = {};
    std::optional<Needs> needs = {};
    std::shared_ptr<const ExercisePlan> exercise = {};
};

/// Checks the trade at a position in the book, and sets its `outcome`: its method and warnings, and
/// its value if a formula gives it. An `fx_forward` is taken for a `forward`. Throws `FieldError`.
Member member_of(std::size_t at, const Trade& given, const MarketIndex& index,
                 const Settings& settings, Planner& planner, TradeValue& outcome);

/// Those of the trades at these `places` that are not refused. Sets each one's outcome.
std::vector<Member> members_of(std::span<const std::size_t> places, std::span<const Trade> trades,
                               const MarketIndex& index, const Settings& settings,
                               const ExecutionContext& context, std::span<TradeOutcome> outcomes);

/// Gives the members the curve of their set, which must outlive them.
void discount_by(const ir::Curve& rate, std::span<Member> members);

/// The curve that discounts the set: the market's, unless every trade has a rate of its own.
/// Throws `FieldError`.
ir::Curve discount_rate(std::span<const Member> members, const Market& market, double horizon);

}  // namespace ulam::exposure
