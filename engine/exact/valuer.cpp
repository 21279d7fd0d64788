#include "engine/exact/valuer.hpp"

#include "engine/exact/grid_problem.hpp"
#include "models/dynamics/dupire.hpp"

namespace ulam::exact {
namespace {

double forward_at_expiry(const Vanilla& vanilla) {
    if (vanilla.surface) return vanilla.forward.at(vanilla.expiry);
    double share = 1;
    for (const ForwardCurve::ExDividend& dividend : vanilla.forward.dividends) {
        const double undropped = vanilla.forward.spot * std::exp(vanilla.growth(dividend.time));
        share = std::max(dividend.kept * share - dividend.cash / undropped, 0.0);
    }
    return share * vanilla.forward.spot * std::exp(vanilla.growth(vanilla.expiry));
}

const Smiles* smiles_of(const ir::SharedTable& table) {
    return table ? &table->source->smiles : nullptr;
}

/// How far from the spot for which they were placed nodes still serve, in deviations. Under local
/// volatility each spot has its own problem anyway.
double leeway_of(const Vanilla& vanilla) { return vanilla.surface ? 0 : 1; }

Doubt doubt_of(const Vanilla& vanilla, const Dispersion& dispersion) {
    Doubt doubt;
    // Part of the error at an exercise boundary falls only in proportion to the steps.
    if (vanilla.kind == Vanilla::Kind::american) doubt.of_gap = 1;
    // A drift that outruns the variance past fixed nodes smears a barrier, on both grids.
    if (vanilla.barriers && dispersion.stiffness() > 3) doubt.of_gap = 2;
    // Between a barrier's dates, the errors of nodes and of steps can cancel in the gap.
    if (vanilla.barriers && !vanilla.barriers->are_continuous) doubt.of_value = 3e-4;
    // Heston's tails reach beyond the nodes.
    if (const std::optional<Heston>& heston = vanilla.returns.heston)
        doubt.of_value *= 1 + heston->xi * heston->xi * vanilla.expiry;
    return doubt;
}

}  // namespace

ExactValue Valuer::held_to_expiry(const Vanilla& vanilla, const Smiles* smiles) {
    using Kind = Vanilla::Kind;
    const double discount = std::exp(-vanilla.discount.at(vanilla.paid));
    const double forward = forward_at_expiry(vanilla);
    if (vanilla.kind == Kind::forward || vanilla.kind == Kind::cash)
        return {discount * vanilla.payoff(forward), "formula"};
    std::optional<InTheMoney> pays;
    if (vanilla.surface) {
        const double vol =
            smiles ? std::fmax(smiles->vol(vanilla.strike, vanilla.expiry, vanilla.forward), 0)
                   : read_vol(*vanilla.surface, {vanilla.strike, vanilla.expiry});
        pays = black(vanilla.sign, forward, vanilla.strike, vol * vol * vanilla.expiry);
    } else {
        if (!law_ || !law_->is_of(vanilla.returns, vanilla.expiry))
            law_.emplace(vanilla.returns, vanilla.expiry);
        pays = law_->in_the_money(vanilla.sign, forward, vanilla.strike);
    }
    if (!pays) return {};
    const double mean = vanilla.kind == Kind::cash_digital ? vanilla.cash * pays->cash
                        : vanilla.kind == Kind::asset_digital
                            ? pays->asset
                            : vanilla.sign * (pays->asset - vanilla.strike * pays->cash);
    const double value = discount * std::max(mean, 0.0);
    if (!vanilla.returns.heston) return {value, "formula"};
    return {value, "fourier", 1e-8 * (vanilla.kind == Kind::cash_digital ? vanilla.cash : forward)};
}

std::optional<ExactValue> Valuer::flat_american(const Vanilla& vanilla) {
    const ForwardCurve& forward = vanilla.forward;
    const bool is_flat = forward.dividends.empty() && vanilla.discount.nodes.size() == 1 &&
                         forward.rate.nodes.size() == 1 && forward.yield.nodes.size() == 1 &&
                         vanilla.returns.variance.nodes.size() == 1 &&
                         vanilla.returns.is_lognormal();
    if (!is_flat || vanilla.strike == 0) return std::nullopt;
    FlatMarket market = {vanilla.discount.nodes[0].quote, 0,
                         vanilla.returns.variance.nodes[0].quote, vanilla.expiry};
    market.yield =
        (market.rate - forward.rate.nodes[0].quote) + forward.yield.nodes[0].quote +
        (vanilla.is_quanto_on_itself ? -market.vol : vanilla.fx_correlation * vanilla.fx_vol) *
            market.vol;
    // A call is a put on cash, whose rate is the asset's yield.
    double spot = forward.spot;
    double strike = vanilla.strike;
    if (vanilla.sign > 0) {
        std::swap(market.rate, market.yield);
        std::swap(spot, strike);
    }
    if (market.rate <= 0 && market.rate <= market.yield) return held_to_expiry(vanilla);
    if (market != solved_) put_ = market.rate > 0 ? AmericanPut::solve(market) : std::nullopt;
    solved_ = market;
    if (!put_) return std::nullopt;
    const double value = strike * put_->value(spot / strike);
    return {{value, "fixed_point", 1e-5 * std::max(value, 1e-3 * strike)}};
}

std::optional<ExactValue> Valuer::without_grid(const Vanilla& vanilla) {
    const auto discounted = [&](double amount, double due) {
        return amount * std::exp(-vanilla.discount.at(due));
    };
    if (vanilla.kind == Vanilla::Kind::stock) return {{vanilla.forward.spot, "formula"}};
    if (vanilla.kind == Vanilla::Kind::owed) {
        double sum = 0;
        for (const Payment& payment : vanilla.owed) sum += discounted(payment.amount, payment.due);
        return {{sum, "formula"}};
    }
    if (vanilla.expiry == 0)
        return {{discounted(vanilla.payoff(vanilla.forward.spot), vanilla.paid), "formula"}};
    // Local volatility is a function of the spot over its forward.
    if (vanilla.surface && !(vanilla.forward.at(vanilla.expiry) > 0)) return ExactValue{};
    if (vanilla.has_formula()) return held_to_expiry(vanilla);
    return vanilla.kind == Vanilla::Kind::american ? flat_american(vanilla) : std::nullopt;
}

ir::SharedTable Valuer::table_of(const Vanilla& vanilla) const {
    return vanilla.surface ? unchecked_dupire_table(*vanilla.surface, *tables_) : nullptr;
}

const Valuer::Base& Valuer::base(const Unmoved& unmoved) {
    if (base_) return *base_;
    const Vanilla today = unmoved(0);
    const ir::SharedTable table = table_of(today);
    const Dispersion dispersion(today, smiles_of(table));
    return base_.emplace(
        Base{today.forward.spot, place_nodes(today, dispersion, today.forward.spot,
                                             leeway_of(today) * dispersion.deviation())});
}

const GridSteps& Valuer::steps_after(double elapsed, bool is_bump, const Unmoved& unmoved) {
    const std::pair key = {elapsed, is_bump && elapsed > 0};
    if (const auto found = steps_.find(key); found != steps_.end()) return found->second;
    const GridSteps* like = key.second ? &steps_after(0, false, unmoved) : nullptr;
    const Vanilla later = unmoved(elapsed);
    const ir::SharedTable table = table_of(later);
    return steps_.emplace(key, GridSteps(later, {later, smiles_of(table)}, like)).first->second;
}

void Valuer::ask_grid(const Vanilla& vanilla, bool is_bump, const Unmoved& unmoved,
                      PendingValues& values) {
    const ir::SharedTable table = table_of(vanilla);
    const Dispersion dispersion(vanilla, smiles_of(table));
    const auto nodes = [&] {
        if (is_bump && base(unmoved).nodes.has_barriers == vanilla.barriers.has_value())
            return base(unmoved).nodes;
        if (vanilla.surface) return place_nodes(vanilla, dispersion, vanilla.forward.spot, 0);
        // Spots are rounded to a few, so that those near each other share a problem.
        const double today = base(unmoved).spot;
        const double leeway = leeway_of(vanilla) * dispersion.deviation();
        const double steps = std::round(std::log(vanilla.forward.spot / today) / (2 * leeway));
        return place_nodes(vanilla, dispersion, today * std::exp(2 * leeway * steps), leeway);
    };
    const double twin =
        vanilla.twin_has_formula() ? held_to_expiry(vanilla, smiles_of(table)).value : NAN;
    values.add(
        vanilla,
        pose(vanilla, dispersion, nodes(), steps_after(vanilla.elapsed, is_bump, unmoved), table),
        std::isfinite(twin) ? std::optional(twin) : std::nullopt, doubt_of(vanilla, dispersion));
}

void Valuer::ask(const Vanilla& vanilla, bool is_bump, const Unmoved& unmoved,
                 PendingValues& values) {
    std::optional<ExactValue> known = without_grid(vanilla);
    if (!known) return ask_grid(vanilla, is_bump, unmoved, values);
    if (vanilla.is_exercisable()) known->value = std::max(known->value, vanilla.floor);
    if (!std::isfinite(known->value + known->error_bound)) known->value = NAN;
    values.add(*known);
}

ExactValue value_of(const Vanilla& vanilla, ir::TableCache& tables) {
    PendingValues values;
    Valuer(tables).ask(
        vanilla, false, [&](double /*elapsed*/) { return vanilla; }, values);
    for (pde::Problem& problem : values.problems) solve_on_cpu(problem);
    return values[0];
}

}  // namespace ulam::exact
