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
};

/// Checks the trades at these `places`, and sets each one's outcome: a refusal, or else its method
/// and warnings, and its value if a formula gives it. An `fx_forward` is taken for a `forward`.
std::vector<Member> members_of(std::span<const std::size_t> places, std::span<const Trade> trades,
                               const Market& market, const MarketIndex& index,
                               const Settings& settings, const ExecutionContext& context,
                               std::span<TradeOutcome> outcomes);

/// The curve that discounts the set: the market's, unless every trade has a rate of its own.
/// Throws `FieldError`.
ir::Curve discount_rate(std::span<const Member> members, const Market& market, double horizon);

}  // namespace ulam::exposure
