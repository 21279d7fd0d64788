#include "api/commands/valuation.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::commands {
namespace {

/// Work is counted in path-steps and not timed, so that the page is the same on every machine.
constexpr double planning_work = 2e4;
constexpr double unnoticed_work = 5e8;

double work_of(const Valuation& valuation) {
    return valuation.path_steps + planning_work * static_cast<double>(valuation.trades.size());
}

}  // namespace

std::vector<Stage> trace_convergence(const Priced& priced, std::span<const Line> lines,
                                     Engine& engine, const FrontEnd& front) {
    std::vector<Trade> simulated;
    double settled_value = 0;
    double path_steps = 0;
    double steps = 0;
    for (const Line& line : lines) {
        if (!line.trade) continue;
        const Price& price = priced.price(line);
        if (price.method() != "monte_carlo") {
            settled_value += priced.value(line);
            continue;
        }
        simulated.push_back(*line.trade);
        path_steps += static_cast<double>(price.paths) * price.steps;
        steps += price.steps;
    }
    if (simulated.empty()) return {};

    Settings settings = priced.settings;
    settings.greeks = Greeks::none;
    settings.upper_bound = false;
    std::vector<Stage> stages;
    const auto run = [&](int doublings) {
        settings.paths = std::uint64_t{1} << doublings;
        const Valuation shorter =
            engine.price(simulated, priced.book.market, settings, front.progress("convergence"))
                .valuation;
        const auto is_priced = [](const Outcome& one) {
            return std::holds_alternative<Price>(one);
        };
        // A total that lacks a trade is not the book's.
        if (std::all_of(shorter.trades.begin(), shorter.trades.end(), is_priced))
            stages.push_back(
                {std::ldexp(1, doublings), settled_value + shorter.total, shorter.total_error});
        return work_of(shorter);
    };

    const double mean_paths = path_steps / steps;
    const int most = std::ilogb(mean_paths) - 1;
    const int least = std::max(most - 7, 7);
    if (least <= most) {
        // Planning and the training of exercise rules cost the same however few the paths are.
        const double affordable = std::max(work_of(priced.valuation), unnoticed_work) / run(least);
        const int more =
            std::min(most - least, static_cast<int>(std::clamp(affordable - 1, 1.0, 7.0)));
        for (int i = 1; i <= more; ++i) run(least + i * (most - least) / more);
    }
    stages.push_back({mean_paths, priced.valuation.total, priced.valuation.total_error});
    return stages;
}

}  // namespace ulam::commands
