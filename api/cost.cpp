#include "api/cost.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "engine/device/job_list.hpp"
#include "engine/exact/exact_price.hpp"
#include "engine/plan/effort.hpp"
#include "engine/pricing/estimator.hpp"
#include "models/trade/market_index.hpp"

namespace ulam {
namespace {

struct SampledTrade {
    const Trade* trade;
    Plan plan;
    double paths;
};

/// The first `count` of an order that is spread evenly, whatever pattern the book repeats. Those
/// that need no simulation are left out, and what their grids take is added to `grid_seconds`.
std::vector<SampledTrade> sample_of(std::span<const Trade> trades, std::size_t count,
                                    const Market& market, const Settings& settings,
                                    Planner& planner, double& grid_seconds) {
    const MarketIndex index(market);
    std::vector<SampledTrade> sample;
    for (std::size_t i = 0; i < count; ++i) {
        const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
        const Trade& trade =
            trades[count == trades.size() ? i : static_cast<std::size_t>(share * trades.size())];
        try {
            const Position position = index.resolve(trade);
            if (const auto each =
                    settings.prefers_exact() ? exact_seconds(position) : std::nullopt) {
                if (is_on_a_grid(*each)) grid_seconds += exact_values_of(settings.greeks) * *each;
                continue;
            }
            Plan plan = planner.plan(position, settings);
            const double paths = guess_paths(plan, settings);
            sample.push_back({&trade, std::move(plan), paths});
        } catch (const FieldError&) {
            // It costs nothing, and pricing reports it.
        }
    }
    return sample;
}

/// Each of `sample` stands for `weight` trades.
double seconds_of(std::span<const SampledTrade> sample, double weight, const Settings& settings) {
    std::map<std::uint64_t, std::set<const Trade*>> sharers;
    for (const SampledTrade& one : sample) sharers[one.plan.simulation_hash].insert(one.trade);
    double seconds = 0;
    for (const auto& [trade, plan, paths] : sample) {
        const double each = seconds_a_path(plan.simulation);
        // Paths that even a sample shares are simulated about once.
        const auto sharing = static_cast<double>(sharers[plan.simulation_hash].size());
        const bool shares = sharing > 1 && !plan.exercise;
        seconds += paths * (shares ? each / sharing + weight * seconds_a_draw : each * weight);
        seconds += weight * seconds_beyond_paths(*trade, plan, settings);
    }
    return seconds;
}

/// Planning is a good part of pricing a short trade, so a sample is a small share of the book.
std::size_t sample_size(std::size_t trades) {
    return std::min(trades, std::clamp<std::size_t>(trades / 16, 12, 96));
}

}  // namespace

double guess_core_seconds(std::span<const Trade> trades, const Market& market,
                          const Settings& settings, Planner& planner) {
    if (trades.empty()) return 0;
    const std::size_t count = sample_size(trades.size());
    const double weight = static_cast<double>(trades.size()) / static_cast<double>(count);
    double grids = 0;
    const std::vector<SampledTrade> sample =
        sample_of(trades, count, market, settings, planner, grids);
    return weight * grids + seconds_of(sample, weight, settings);
}

double gauge_core_seconds(std::span<const Trade> trades, const Market& market,
                          const Settings& settings, double crossover, const ExecutionContext& cpu) {
    if (trades.empty()) return 0;
    const std::size_t count = sample_size(trades.size());
    const double weight = static_cast<double>(trades.size()) / static_cast<double>(count);
    double grids = 0;
    std::vector<SampledTrade> sample =
        sample_of(trades, count, market, settings, cpu.planner, grids);
    const auto seconds = [&] { return weight * grids + seconds_of(sample, weight, settings); };
    const double guess = seconds();
    if (settings.paths || guess < crossover / 2) return guess;

    // A trial of an exercise rule would cost its whole training.
    std::vector<SampledTrade*> tried;
    for (SampledTrade& one : sample) {
        if (one.plan.exercise || one.plan.simulation.steps == 0) continue;
        one.paths = 1.0 * replicates * first_paths(one.plan);
        tried.push_back(&one);
    }
    if (seconds() > crossover) return std::max(guess, crossover);
    std::vector<PriceEstimator> trials;
    JobList jobs;
    for (const SampledTrade* one : tried)
        trials.emplace_back(one->plan, settings, Purpose::pilot).ask(jobs);
    const std::vector<Accumulator> accumulators = jobs.run(cpu.device, settings.seed, nullptr);
    std::span<const Accumulator> rest = accumulators;
    for (std::size_t i = 0; i < tried.size(); ++i) {
        trials[i].take(rest);
        // Sobol points gain faster than 1/√N.
        const Sampling sampling = tried[i]->plan.simulation.kernel->sampling;
        const double power = sampling == Sampling::philox   ? 1
                             : sampling == Sampling::bridge ? 0.9
                                                            : 0.7;
        const double done = trials[i].paths_a_replicate();
        const double needed =
            1.2 * replicates * done * std::pow(trials[i].paths_needed() / done, power);
        tried[i]->paths =
            std::max(tried[i]->paths, std::min(needed, static_cast<double>(settings.max_paths)));
    }
    return seconds();
}

}  // namespace ulam
