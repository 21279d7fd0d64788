#include "engine/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>

#include "engine/random/bridge.hpp"
#include "engine/runs.hpp"
#include "models/hash.hpp"

namespace ulam {
namespace {

void record_terms(const Terms& terms, Payoff& payoff) {
    std::visit([&](const auto& product) { record(product, payoff); }, terms);
}

std::uint64_t hash_of(const Simulation& simulation) {
    std::uint64_t result = mix(simulation.steps, simulation.runs.size());
    for (const std::uint32_t stream : simulation.streams) result = mix(result, stream);
    for (const auto* table : {&simulation.shared, &simulation.stretches}) {
        for (const double number : *table)
            result = mix(result, std::bit_cast<std::uint64_t>(number));
    }
    return result;
}

void require_representable(const Parameters& parameters, Precision precision) {
    const double largest = precision == Precision::mixed ? std::numeric_limits<float>::max()
                                                         : std::numeric_limits<double>::max();
    for (const auto* table : {&parameters.shared, &parameters.stretches, &parameters.own}) {
        require(std::all_of(table->begin(), table->end(),
                            [&](double number) { return std::abs(number) <= largest; }),
                "price", "overflows: its amounts, rates or times are too large for this precision");
    }
}

std::vector<std::string> doubts(const Recording& recording, const Plan& plan,
                                const Settings& settings) {
    std::vector<std::string> result;
    // Above this σ√T, 95% intervals cover much less than that.
    constexpr double heavy_tails = 2.5;
    if (plan.deviation > heavy_tails) {
        result.push_back(
            fmt::format("volatility × √time is {:.1f}: rare paths carry the value, so "
                        "the price may be further off than its standard error says",
                        plan.deviation));
    }
    if (plan.has_step_bias && settings.steps_per_year &&
        plan.simulation.steps < make_grid(recording, std::nullopt).steps()) {
        result.emplace_back(
            "it has fewer steps than its model's default, so the time-step bias may "
            "be above the stated bound");
    }
    for (const ir::Curve& curve : recording.inputs.curves) {
        if (curve.kind == ir::Curve::Kind::dated) continue;
        const bool is_rate = curve.kind == ir::Curve::Kind::rate;
        const auto odd = std::find_if(
            curve.nodes.begin(), curve.nodes.end(),
            [&](const auto& node) { return std::abs(node.quote) > (is_rate ? 1 : 3); });
        if (odd == curve.nodes.end()) continue;
        result.push_back(fmt::format("a {} of {} was read as {:g}% a year",
                                     is_rate ? "rate or yield" : "volatility", odd->quote,
                                     100 * odd->quote));
    }
    return result;
}

}  // namespace

std::size_t Plan::bytes() const {
    return sizeof(Plan) + simulation.runs.size() * sizeof(Run) +
           (simulation.shared.size() + simulation.stretches.size() + own.size()) * sizeof(double);
}

std::size_t Planner::Hash::operator()(const Shape& shape) const {
    std::uint64_t result = mix(shape.placement.between, shape.placement.last);
    for (const ir::Instruction& instruction : shape.program.code) {
        result = result * 31 + static_cast<std::uint64_t>(instruction.op) + instruction.width;
    }
    return result;
}

std::shared_ptr<const Kernel> Planner::kernel_of(Shape shape) {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = kernels_.find(shape); found != kernels_.end()) return found->second;
    }
    auto kernel = std::make_shared<const Kernel>(compile(shape));
    const std::unique_lock lock(mutex_);
    return kernels_.emplace(std::move(shape), std::move(kernel)).first->second;
}

std::size_t Planner::kernels() const {
    const std::shared_lock lock(mutex_);
    return kernels_.size();
}

Plan Planner::plan(const Terms& terms, const Market& market, const Settings& settings) {
    return plan(Position{terms, market}, settings);
}

Recording Planner::record(const Position& position, const Settings& settings,
                          const std::optional<Probe>& probe, Pass pass) {
    Payoff payoff(position.market, {pass, settings.steps_per_year, probe, &tables_});
    record_terms(position.terms, payoff);
    return std::move(payoff).finish();
}

Plan Planner::plan(const Position& position, const Settings& settings,
                   const std::optional<Probe>& probe) {
    Plan result = plan(record(position, settings, probe), position.market, settings);
    result.warnings.insert(result.warnings.begin(), position.warnings.begin(),
                           position.warnings.end());
    result.currency = position.market.currency;
    result.fx = position.fx;
    return result;
}

Plan Planner::plan(Recording recording, const Market& market, const Settings& settings) {
    const Grid grid = make_grid(recording, settings.steps_per_year);
    const auto factors = static_cast<int>(recording.streams.size());

    Sampling sampling = Sampling::philox;
    Bridge bridge;
    if (settings.rng == Rng::sobol && grid.steps() > 0) {
        bridge = make_bridge(grid.times, sobol_points(factors));
        sampling = std::ssize(bridge.knots) == grid.steps() ? Sampling::sobol : Sampling::bridge;
        if (sampling == Sampling::sobol) bridge.knots.clear();
    }
    Runs runs = make_runs(grid, bridge.knots);
    // With nothing to simulate there is no reason to round.
    const Precision precision = grid.steps() == 0 ? Precision::full : settings.precision;
    auto kernel = kernel_of(
        {std::move(recording.program), std::move(runs.placement), factors, sampling, precision});

    Parameters parameters = kernel->prepare.run(recording.inputs, grid.stretches);
    require_representable(parameters, precision);
    Plan plan{.simulation = {std::move(kernel), grid.steps(), std::move(recording.streams),
                             std::move(runs.runs), std::move(bridge.splits),
                             std::move(parameters.shared), std::move(parameters.stretches)},
              .own = std::move(parameters.own),
              .size = recording.size,
              .spot = market.underlyings.front().spot,
              .has_step_bias = grid.steps() > 0 && recording.stepping.biased};
    plan.simulation_hash = hash_of(plan.simulation);
    for (const Underlying& underlying : market.underlyings) {
        const double variance = expected_variance(underlying, market.timeline(), grid.times.back());
        plan.spot = std::min(plan.spot, underlying.spot);
        plan.deviation = std::max(plan.deviation, std::sqrt(variance));
    }
    plan.warnings = doubts(recording, plan, settings);
    return plan;
}

}  // namespace ulam
