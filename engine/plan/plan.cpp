#include "engine/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <stdexcept>

#include "engine/device/job_list.hpp"
#include "engine/plan/odd_quotes.hpp"
#include "engine/plan/runs.hpp"
#include "engine/random/bridge.hpp"
#include "models/base/hash.hpp"

namespace ulam {
namespace {

void record_terms(const Terms& terms, Payoff& payoff) {
    std::visit([&](const auto& product) { record(product, payoff); }, terms);
}

/// The bound on the steps' bias, as a share: an envelope of the measurements in docs/numerics.md.
double step_bias_share(const Grid& grid) {
    return grid.coarseness > 1.001 ? std::min(0.015 * grid.coarseness, 10.0) : 1e-3;
}

/// Bounds the exercise rule's bias, by an envelope of the measurements in docs/numerics.md.
void bound_exercise_bias(const Recording& recording, Plan& plan) {
    // No hedge takes the noise of jumps out of the fit, and each date is a chance to err by it.
    const double jump_variance =
        recording.stepping.jump_intensity * plan.horizon * plan.jump_size * plan.jump_size;
    const double share = std::min(jump_variance / (plan.deviation * plan.deviation + 1e-300), 1.0);
    const auto dates = static_cast<double>(plan.exercise->decisions.size());
    const double lost_to_jumps = 0.03 * share * share * std::min(dates / 128, 1.0);
    plan.exercise_bias_share =
        (recording.regressors == 1 ? 2e-3 : 3e-3) + recording.lost_between_dates + lost_to_jumps;
    if (lost_to_jumps > 0.025) {
        plan.warnings.emplace_back(
            "nearly all its variance is from jumps, which its exercise rule fits poorly: the "
            "price may be further below the right one than the stated bound");
    }
}

std::vector<std::string> warnings_of(const Recording& recording, const Plan& plan,
                                     double tail_variance, const Settings& settings) {
    std::vector<std::string> result = recording.warnings;
    for (const ir::SharedTable& table : recording.inputs.tables) {
        result.insert(result.end(), table->warnings.begin(), table->warnings.end());
    }
    // Above this σ√T, 95% intervals cover much less than that.
    constexpr double heavy_tails = 2.5;
    if (plan.deviation > heavy_tails) {
        result.push_back(
            fmt::format("volatility × √time is {:.1f}: rare paths carry the value, so "
                        "the price may be further off than its standard error says",
                        plan.deviation));
    } else if (tail_variance > heavy_tails * heavy_tails) {
        result.emplace_back(
            "its volatility rises so fast with its spot that rare paths carry the value, so the "
            "price may be further off than its standard error says");
    }
    if (plan.has_step_bias && settings.steps_per_year &&
        plan.simulation.steps < make_grid(recording, std::nullopt).steps()) {
        result.emplace_back(
            "it has fewer steps than its model's default, so the time-step bias may "
            "be above the stated bound");
    }
    if (plan.step_bias_share > 0.05) {
        result.emplace_back(
            "its variance is so small beside its vol of vol that the time steps cannot follow it: "
            "see step_bias, and raise --steps-per-year");
    }
    for (const ir::Curve& curve : recording.inputs.curves) warn_of_odd_quotes(curve, result);
    return result;
}

}  // namespace

void require_representable(const Parameters& parameters, Precision precision) {
    const double largest = precision == Precision::mixed ? std::numeric_limits<float>::max()
                                                         : std::numeric_limits<double>::max();
    for (const auto* table : {&parameters.shared, &parameters.segments, &parameters.own}) {
        require(std::all_of(table->begin(), table->end(),
                            [&](double number) { return std::abs(number) <= largest; }),
                "price", "overflows: its amounts, rates or times are too large for this precision");
    }
}

void Plan::describe(const Position& position) {
    warnings.insert(warnings.begin(), position.warnings.begin(), position.warnings.end());
    currency = position.market.currency;
    fx = position.fx;
}

std::size_t Plan::bytes() const {
    const auto of = [](const Simulation& one) {
        return one.runs.size() * sizeof(Run) +
               (one.shared.size() + one.segments.size()) * sizeof(double);
    };
    return sizeof(Plan) + of(simulation) + own.size() * sizeof(double) +
           (exercise ? of(exercise->simulation) + 2 * exercise->rule_size() * sizeof(float) : 0);
}

std::size_t Planner::Hash::operator()(const KernelKey& key) const {
    std::uint64_t result = mix(key.placement.between, key.placement.last);
    for (const ir::Instruction& instruction : key.program.code) {
        result = result * 31 + static_cast<std::uint64_t>(instruction.op) + instruction.width;
    }
    return result;
}

std::shared_ptr<const Kernel> Planner::kernel_of(KernelKey key) {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
    }
    auto kernel = std::make_shared<const Kernel>(compile(key));
    const std::unique_lock lock(mutex_);
    return kernels_.emplace(std::move(key), std::move(kernel)).first->second;
}

std::size_t Planner::kernels() const {
    const std::shared_lock lock(mutex_);
    return kernels_.size();
}

Plan Planner::plan(const Terms& terms, const Market& market, const Settings& settings) {
    return plan(Position{terms, market}, settings);
}

Recording Planner::record(const Position& position, const Settings& settings,
                          const std::optional<Statistic>& statistic, Pass pass) {
    return record(position, {pass, settings.steps_per_year, statistic});
}

Recording Planner::record_with_labels(const Position& position, const Settings& settings) {
    return record(position, {.exercises_per_year = settings.steps_per_year,
                             .labelled = true,
                             .passing = Passing::dates_nearer});
}

Recording Planner::record(const Position& position, RecordingOptions options) {
    options.tables = &tables_;
    Payoff payoff(position.market, std::move(options));
    record_terms(position.terms, payoff);
    return std::move(payoff).finish();
}

Plan Planner::plan(const Position& position, const Settings& settings,
                   const std::optional<Statistic>& statistic) {
    Plan result = plan(record(position, {.exercises_per_year = settings.steps_per_year,
                                         .statistic = statistic,
                                         .controlled = settings.reduces_variance()}),
                       position, settings);
    if (result.simulation.kernel->rule_lanes > 0) {
        Recording training = record(position, settings, {}, Pass::training);
        const Grid grid = make_grid(training, settings.steps_per_year);
        ExercisePlan exercise(training, grid);
        if (grid.steps() != result.simulation.steps)
            throw std::logic_error("a statistic moved the grid");
        prepare(training, grid, settings, exercise.simulation);
        result.exercise = std::make_shared<const ExercisePlan>(std::move(exercise));
        bound_exercise_bias(training, result);
    }
    return result;
}

Plan Planner::plan_with_drift_shift(const Position& position, const Settings& settings,
                                    double drift_shift) {
    return plan(record(position, {.drift_shift = drift_shift}), position, settings);
}

Plan Planner::plan(Recording recording, const Position& position, const Settings& settings) {
    Plan result = plan(std::move(recording), position.market, settings);
    result.describe(position);
    return result;
}

Simulation Planner::lay_out(Recording& recording, const Grid& grid, Sampling sampling,
                            Precision precision, Adjoint adjoint, const DrawControls& controls) {
    const auto factors = static_cast<int>(recording.streams.size());
    if (factors > sobol_dimensions || grid.steps() == 0) {
        if (sampling == Sampling::bridge) sampling = Sampling::philox;
    }
    Bridge bridge;
    if (sampling == Sampling::bridge) {
        bridge = make_bridge(grid.times, sobol_points(factors));
        if (std::ssize(bridge.knots) == grid.steps()) sampling = Sampling::sobol;
        if (sampling == Sampling::sobol) bridge.knots.clear();
    }
    EventSet decisions = 0;
    for (std::size_t i = 0; i < recording.events.size(); ++i) {
        if (recording.events[i].role == EventTimes::Role::decides) decisions |= 1U << i;
    }
    const EventSet writes = writing_events(recording.program);
    Runs runs = make_runs(grid, bridge.knots, decisions, writes);
    const bool follows_rule =
        std::any_of(recording.program.code.begin(), recording.program.code.end(),
                    [](const ir::Instruction& one) { return one.op == ir::Op::rule; });
    const int rule_lanes =
        follows_rule ? std::popcount(decisions) * basis::layout_of(recording.regressors).lanes()
                     : 0;
    const int table_unit =
        adjoint == Adjoint::none ? 0 : static_cast<int>(recording.inputs.terms.size()) - 1;
    std::vector<bool> spots;
    for (std::size_t i = 0; i < recording.inputs.quotes.size() && adjoint == Adjoint::spots; ++i)
        spots.push_back(recording.inputs.quote_labels[i].source == ir::Label::Source::spot);
    // With nothing to simulate there is no reason to round.
    if (grid.steps() == 0) precision = Precision::full;
    return {.kernel = kernel_of({std::move(recording.program), std::move(runs.placement), factors,
                                 sampling, precision, rule_lanes, adjoint, table_unit,
                                 std::move(spots), controls}),
            .steps = grid.steps(),
            .streams = recording.streams,
            .runs = runs.runs,
            .splits = bridge.splits,
            .shared = {},
            .segments = {},
            .tables = recording.inputs.tables};
}

std::vector<double> Planner::prepare(Recording& recording, const Grid& grid,
                                     const Settings& settings, Simulation& simulation) {
    simulation =
        lay_out(recording, grid, settings.rng == Rng::sobol ? Sampling::bridge : Sampling::philox,
                settings.precision);
    Parameters parameters = simulation.kernel->prepare.run(recording.inputs, grid.segments);
    require_representable(parameters, simulation.kernel->precision);
    simulation.shared = std::move(parameters.shared);
    simulation.segments = parameters.segments;
    return std::move(parameters.own);
}

Plan Planner::plan(Recording recording, const Market& market, const Settings& settings) {
    const Grid grid = make_grid(recording, settings.steps_per_year);
    Plan plan{.simulation = {},
              .own = {},
              .size = recording.size,
              .weighted_size = recording.size,
              .horizon = grid.times.back(),
              .spot = market.underlyings.front().spot,
              .jump_size = recording.stepping.jump_size,
              .has_step_bias = grid.steps() > 0 && recording.stepping.biased};
    if (plan.has_step_bias) plan.step_bias_share = step_bias_share(grid);
    double tail_variance = 0;
    for (const Underlying& underlying : market.underlyings) {
        const double variance = expected_variance(underlying, market.timeline(), grid.times.back());
        plan.spot = std::min(plan.spot, underlying.spot);
        plan.deviation = std::max(plan.deviation, std::sqrt(variance));
        const double carrying = std::max(variance + excess_variance(underlying, plan.horizon), 0.0);
        tail_variance = std::max(tail_variance, carrying);
        plan.tail_deviation =
            std::max(plan.tail_deviation,
                     std::sqrt(carrying + spread_of_variance(underlying, carrying, plan.horizon)));
    }
    Settings own = settings;
    own.precision = precision_for(plan.deviation, settings.precision);
    plan.own = prepare(recording, grid, own, plan.simulation);
    if (recording.has_control && grid.steps() > 0) {
        recording.inputs.terms.back() = 1;
        plan.own_with_control =
            plan.simulation.kernel->prepare.run(recording.inputs, grid.segments).own;
    }
    plan.simulation_hash = simulation_hash(plan.simulation);
    plan.failure = recording.failure;
    plan.warnings = warnings_of(recording, plan, tail_variance, settings);
    return plan;
}

}  // namespace ulam
