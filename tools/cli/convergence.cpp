#include "tools/cli/convergence.hpp"

#include <algorithm>
#include <cmath>

#include "tools/cli/console.hpp"

namespace ulam::cli {
namespace {

/// Work is counted in path-steps and not timed, so that the page is the same on every machine.
constexpr double planning_work = 2e4;
constexpr double unnoticed_work = 5e8;

double work_of(const Valuation& valuation) {
    return valuation.path_steps + planning_work * static_cast<double>(valuation.trades.size());
}

}  // namespace

std::vector<page::Stage> trace_convergence(const io::Report& report, Engine& engine) {
    std::vector<Trade> simulated;
    double settled_value = 0;
    double path_steps = 0;
    double steps = 0;
    for (const io::Report::Line& line : report.lines) {
        if (!line.price) continue;
        if (line.price->method() != "monte_carlo") {
            settled_value += line.value();
            continue;
        }
        simulated.push_back(*line.trade);
        path_steps += static_cast<double>(line.price->paths) * line.price->steps;
        steps += line.price->steps;
    }
    if (simulated.empty()) return {};

    Settings settings = report.settings;
    settings.greeks = Greeks::none;
    settings.upper_bound = false;
    std::vector<page::Stage> stages;
    const auto run = [&](int doublings) {
        settings.paths = std::uint64_t{1} << doublings;
        ProgressBar bar("convergence");
        const Valuation shorter =
            engine.price(simulated, report.book.market, settings, bar.callback()).valuation;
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
        const double affordable = std::max(work_of(report.valuation), unnoticed_work) / run(least);
        const int more =
            std::min(most - least, static_cast<int>(std::clamp(affordable - 1, 1.0, 7.0)));
        for (int i = 1; i <= more; ++i) run(least + i * (most - least) / more);
    }
    stages.push_back({mean_paths, report.valuation.total, report.valuation.total_error});
    return stages;
}

}  // namespace ulam::cli
