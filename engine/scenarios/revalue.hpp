#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/pricing/pricer.hpp"
#include "engine/scenarios/scenario.hpp"

namespace ulam {

struct Revaluation {
    /// Today's valuation, as `price_book` gives it with `Settings::exact`. A trade that cannot be
    /// valued in some scenario is refused here too, and is in no total.
    Valuation base;
    /// The book's gain in each scenario, in the book's currency, and its simulation error.
    std::vector<double> pnl;
    std::vector<double> pnl_error;
    /// For each trade, the largest standard error of its gains.
    std::vector<double> trade_errors = {};
    /// The most paths that any trade took in a scenario. 0 if none is simulated.
    std::uint64_t paths = 0;
    /// Path-steps simulated for the scenarios, without those of `base`.
    double path_steps = 0;
};

/// One trade's gain in every scenario, times its quantity and in the book's currency. It is called
/// once for each trade that is not refused, on the caller's thread, in no promised order.
using OnTradePnl = std::function<void(std::size_t trade, std::span<const double> pnl)>;

/// Values a book in every scenario: plain trades exactly, and the rest on common random numbers.
///
/// Unless `Settings::paths` says how many, the more work the scenarios are the fewer paths each
/// trade takes, since its noise averages out in the book's P&L. At given paths, a trade's P&L in a
/// scenario does not depend on the other trades or scenarios. Memory grows with trades plus
/// scenarios, never with their product. `settings` must have been checked. Throws `InputError` and
/// `MachineError`.
Revaluation revalue(std::span<const Trade> trades, const Market& market,
                    const ScenarioSet& scenarios, const Settings& settings,
                    const ExecutionContext& context, const OnTradePnl& on_trade = nullptr);

/// The same for a book whose valuation today is known.
Revaluation revalue(std::span<const Trade> trades, const Market& market, Valuation base,
                    const ScenarioSet& scenarios, const Settings& settings,
                    const ExecutionContext& context, const OnTradePnl& on_trade = nullptr);

/// The draws of one path of each trade that may be simulated: the unit of a revaluation's work.
double draws_a_path(std::span<const Trade> trades, const Market& market, const Valuation& base);

/// By what power of two, up to `most`, the usual paths are divided where they would take so many
/// draws.
unsigned thinning_for(double draws, unsigned most);

/// What `revalue` would take on one core, to a factor of a few, for `Engine::run`. Formulas count
/// for nothing, since no device speeds them up.
double guess_revaluation_seconds(std::span<const Trade> trades, const Market& market,
                                 std::size_t scenarios, const Settings& settings, Planner& planner);

}  // namespace ulam
