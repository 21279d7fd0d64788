#include "engine/exact/exact_price.hpp"

#include <algorithm>

#include "engine/exact/exact_batch.hpp"
#include "engine/plan/odd_quotes.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/dynamics/dupire.hpp"

namespace ulam {
namespace {

using exact::Vanilla;

/// A price without its value.
Price unvalued_price(Position& position, const Vanilla& vanilla, ir::TableCache& tables) {
    Price price{.warnings = std::move(position.warnings),
                .currency = position.market.currency,
                .fx = position.fx};
    if (vanilla.surface)
        std::ranges::copy(dupire_table(*vanilla.surface, tables)->warnings,
                          std::back_inserter(price.warnings));
    for (const ir::Curve* curve : {&vanilla.discount, &vanilla.forward.rate, &vanilla.forward.yield,
                                   &vanilla.returns.variance}) {
        warn_of_odd_quotes(*curve, price.warnings);
    }
    return price;
}

/// What the errors of a value of that size are held against.
double scale_of(double value, const Vanilla& vanilla) {
    const bool pays_cash =
        vanilla.kind == Vanilla::Kind::cash || vanilla.kind == Vanilla::Kind::cash_digital;
    const double rebate = vanilla.barriers ? vanilla.barriers->rebate : 0;
    const double size =
        std::min(pays_cash ? vanilla.cash + rebate : HUGE_VAL, vanilla.forward.spot);
    return std::max(std::abs(value), Tolerance::spot_share * size);
}

/// Whether an exact value is at least as good as paths would give.
bool beats_simulation(const ExactValue& value, const Vanilla& vanilla, const Settings& settings) {
    const double scale = scale_of(value.value, vanilla);
    const Tolerance& tolerance = settings.tolerance;
    const double noise = 3 * std::max(tolerance.value * (tolerance.relative ? scale : 1),
                                      settings.exact ? Tolerance::usual * scale : 0);
    // Paths have the bias of a trained exercise rule, or of time steps that are not exact.
    const bool has_exact_steps = !vanilla.surface && !vanilla.returns.heston;
    const double bias = vanilla.is_exercisable() ? 2e-2 : has_exact_steps ? 0 : 1e-3;
    return std::isfinite(value.value) && value.error_bound <= noise + bias * scale;
}

/// Returns whether the trade now has its outcome.
bool take_value(const ExactValue& value, const Vanilla& vanilla, const Settings& settings,
                Outcome& outcome) {
    if (!beats_simulation(value, vanilla, settings)) return false;
    auto& price = std::get<Price>(outcome);
    price.value = value.value;
    price.step_bias = value.error_bound;
    price.exact_method = value.method;
    return true;
}

}  // namespace

std::optional<double> exact_seconds(Position position) {
    exact::use_implied_volatility(position);
    const std::optional<Vanilla> vanilla = exact::vanilla_of(position);
    if (!vanilla) return std::nullopt;
    const exact::Returns& law = vanilla->returns;
    if (vanilla->has_formula() || vanilla->expiry == 0) return law.heston ? 4e-5 : 2e-6;
    const bool is_flat = !vanilla->surface && law.is_lognormal() &&
                         law.variance.nodes.size() == 1 && vanilla->forward.dividends.empty() &&
                         vanilla->discount.nodes.size() == 1;
    if (vanilla->kind == Vanilla::Kind::american && is_flat) return 2e-5;
    const double steps =
        (vanilla->barriers ? 200 : 60) + 2.0 * static_cast<double>(vanilla->dates.size());
    return steps * (law.heston ? 6e-5 : 2.5e-6) * (law.jump_intensity > 0 ? 12 : 1);
}

bool is_too_rough(const ExactValue& value, double today, const Vanilla& vanilla) {
    // A scenario has few paths, so it takes a large error to make them the better method.
    const double share = vanilla.is_exercisable() ? 5e-2 : 2e-2;
    return value.error_bound >
           share * scale_of(std::max(std::abs(value.value), std::abs(today)), vanilla);
}

std::optional<ExactValue> exact_value(const Position& position) {
    ir::TableCache tables;
    std::optional<ExactTrade> trade = ExactTrade::of(position, tables);
    if (!trade) return std::nullopt;
    exact::PendingValues values;
    trade->ask({}, values);
    for (pde::Problem& problem : values.problems) solve_on_cpu(problem);
    return std::isnan(values[0].value) ? std::nullopt : std::optional(values[0]);
}

std::vector<std::size_t> price_exactly(std::span<const Trade> trades, const MarketIndex& index,
                                       const Settings& settings, const ExecutionContext& context,
                                       std::span<Outcome> outcomes) {
    constexpr std::size_t at_once = 8192;
    constexpr std::size_t thread_share = 32;
    ir::TableCache& tables = context.planner.tables();
    std::vector<std::size_t> simulated;
    for (std::size_t first = 0; first < trades.size(); first += at_once) {
        const std::size_t count = std::min(at_once, trades.size() - first);
        std::vector<char> is_done(count);
        std::vector<std::unique_ptr<ExactRequest>> requests(count);
        const auto begin = [&](const Trade& trade, Outcome& outcome, std::size_t i) {
            Position position = index.resolve(trade);
            exact::use_implied_volatility(position);
            const std::optional<Vanilla> vanilla = exact::vanilla_of(position);
            if (!vanilla || vanilla->expiry == 0 || vanilla->kind == Vanilla::Kind::owed)
                return false;
            outcome = unvalued_price(position, *vanilla, tables);
            if (vanilla->has_formula())
                return take_value(exact::value_of(*vanilla, tables), *vanilla, settings, outcome);
            requests[i] = std::make_unique<ExactRequest>(
                ExactRequest{ExactTrade::of(std::move(position), tables).value(),
                             std::vector<ExactValue>(1), [](std::size_t, Shift&) {}});
            return false;
        };
        const auto threads =
            static_cast<unsigned>(std::min<std::size_t>(context.threads, count / thread_share + 1));
        parallel_for(count, threads, [&](std::size_t i, unsigned) {
            const Trade& trade = trades[first + i];
            try {
                is_done[i] =
                    static_cast<char>(!trade.statistic && exact::may_be_vanilla(trade.terms) &&
                                      begin(trade, outcomes[first + i], i));
            } catch (const FieldError& error) {
                outcomes[first + i] = error;
                is_done[i] = 1;
            }
        });
        std::vector<ExactRequest*> asked;
        for (const auto& request : requests) {
            if (request) asked.push_back(request.get());
        }
        value_exactly(asked, context.reporting_to(nullptr));
        for (std::size_t i = 0; i < count; ++i) {
            const ExactRequest* request = requests[i].get();
            if (request && take_value(request->values[0], request->trade.vanilla(), settings,
                                      outcomes[first + i]))
                continue;
            if (is_done[i] == 0) simulated.push_back(first + i);
        }
    }
    return simulated;
}

}  // namespace ulam
