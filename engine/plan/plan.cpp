#include "engine/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>
#include <stdexcept>

#include "engine/device/job_list.hpp"
#include "engine/plan/conditioning.hpp"
#include "engine/plan/effort.hpp"
#include "engine/plan/excursions.hpp"
#include "engine/plan/heavy_tails.hpp"
#include "engine/plan/odd_quotes.hpp"
#include "engine/plan/runs.hpp"
#include "engine/plan/short_returns.hpp"
#include "engine/random/bridge.hpp"
#include "models/base/hash.hpp"
#include "models/market/trade_rates.hpp"

namespace ulam {
namespace {

/// The bound on the steps' bias, as a share: an envelope of the measurements in docs/numerics.md.
double step_bias_share(const Stepping& stepping, const Grid& grid) {
    if (grid.coarseness > 1.001) return std::min(0.015 * grid.coarseness, 10.0);
    return stepping.excursions.speed > 0 || stepping.measures_bias ? 3e-3 : 1e-3;
}

/// Bounds the exercise rule's bias, by an envelope of the measurements in docs/numerics.md.
double exercise_bias_share(const Recording& recording, const Plan& plan) {
    // A hedge takes only the linear part of a jump out of the fit, and each date is a chance to err
    // by the rest.
    const Stepping& model = recording.stepping;
    const double jump_variance =
        model.jump_intensity * plan.horizon * model.jump_size * model.jump_size;
    const double share =
        model.excursions.speed > 0
            ? 1
            : std::min(jump_variance / (plan.deviation * plan.deviation + 1e-300), 1.0);
    const auto dates = static_cast<double>(plan.exercise->decisions.size());
    return (recording.regressors == 1 ? 2e-3 : 3e-3) + recording.lost_between_dates +
           0.01 * share * share * std::min(dates / 128, 1.0);
}

std::vector<std::string> warnings_of(const Recording& recording, const Plan& plan,
                                     const Settings& settings) {
    std::vector<std::string> result = recording.warnings;
    for (const ir::SharedTable& table : recording.inputs.tables) {
        result.insert(result.end(), table->warnings.begin(), table->warnings.end());
    }
    if (plan.has_step_bias && settings.steps_per_year &&
        plan.simulation.steps < make_grid(recording, std::nullopt).steps()) {
        result.emplace_back(
            "it has fewer steps than its model's default, so the time-step bias may "
            "be above the stated bound");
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

std::vector<std::vector<double>> own_with_each(std::span<const std::size_t> terms,
                                               const Kernel& kernel, ir::Inputs& inputs,
                                               const SegmentTimes& last_segment) {
    std::vector<std::vector<double>> result;
    for (const std::size_t term : terms) {
        inputs.terms[term] = 1;
        result.push_back(kernel.prepare.run(inputs, {&last_segment, 1}).own);
        inputs.terms[term] = 0;
    }
    return result;
}

void Plan::describe(const Position& position) {
    warnings.insert(warnings.begin(), position.warnings.begin(), position.warnings.end());
    currency = position.market.currency;
    fx = position.fx;
}

void Plan::set_deviations(const Market& market) {
    for (const Underlying& underlying : market.underlyings) {
        const double variance = expected_variance(underlying, market.timeline(), horizon);
        deviation = std::max(deviation, std::sqrt(variance));
        const double carrying = std::max(variance + excess_variance(underlying, horizon), 0.0);
        carrying_deviation = std::max(carrying_deviation, std::sqrt(carrying));
        tail_deviation =
            std::max(tail_deviation,
                     std::sqrt(carrying + spread_of_variance(underlying, carrying, horizon)));
    }
}

std::size_t Plan::bytes() const {
    const auto of = [](const Simulation& one) {
        return one.runs.size() * sizeof(Run) +
               (one.shared.size() + one.segments.size()) * sizeof(double);
    };
    return sizeof(Plan) + of(simulation) + (1 + controls.size()) * own.size() * sizeof(double) +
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

Recording Planner::record_with_labels(const Position& position, const Settings& settings,
                                      const MeasureChange& measure) {
    return record(position, {.exercises_per_year = settings.steps_per_year,
                             .labelled = true,
                             .passing = Passing::dates_nearer,
                             .measure = measure});
}

Recording Planner::record(const Position& position, RecordingOptions options) {
    options.tables = &tables_;
    return record_position(position, options);
}

Plan Planner::plan(const Position& position, RecordingOptions options, const Settings& settings) {
    options.exercises_per_year = settings.steps_per_year;
    options.controlled = settings.reduces_variance();
    Plan result = plan(record(position, options), position, settings);
    if (result.simulation.kernel->rule_lanes > 0) {
        Recording training = record(position, {.pass = Pass::training,
                                               .exercises_per_year = settings.steps_per_year,
                                               .measure = options.measure});
        const Grid grid = make_grid(training, settings.steps_per_year);
        ExercisePlan exercise(training, grid);
        if (grid.steps() != result.simulation.steps)
            throw std::logic_error("a statistic moved the grid");
        prepare(training, grid, settings, exercise.simulation);
        result.exercise = std::make_shared<const ExercisePlan>(std::move(exercise));
        result.exercise_bias_share = exercise_bias_share(training, result);
    }
    return result;
}

Plan Planner::plan(const Position& position, const Settings& settings,
                   const std::optional<Statistic>& statistic) {
    Plan plain = plan(position, RecordingOptions{.statistic = statistic}, settings);
    if (!settings.reduces_variance() || statistic || !uses_sobol(plain.simulation.kernel->sampling))
        return plain;
    if (const std::optional<MeasureChange> mixture = mixture_for(plain))
        return plan_under(*mixture, position, settings);
    return conditioned(std::move(plain), position, settings, {});
}

Plan Planner::plan_under(const MeasureChange& measure, const Position& position,
                         const Settings& settings) {
    Plan result = plan(position, RecordingOptions{.measure = measure}, settings);
    if (measure.kind == MeasureChange::Kind::share_mixture) {
        result.weighted_size = 2 * result.size;
        result.may_have_tail = false;
    }
    return result;
}

Plan Planner::plan_conditioned(const Position& position, const Settings& settings,
                               std::optional<double> most_cost) {
    return conditioned(plan(position, RecordingOptions(), settings), position, settings, most_cost);
}

Plan Planner::conditioned(Plan plain, const Position& position, const Settings& settings,
                          std::optional<double> most_cost) {
    // Where Z explains less, or there is but one normal, Sobol points do as well.
    constexpr double least_explained = 0.15;
    constexpr double least_deviation = 1e-4;
    const Kernel& kernel = *plain.simulation.kernel;
    const auto draws = static_cast<std::size_t>(plain.simulation.steps) * kernel.factors;
    // A jump in the payoff nearly always repays a path of over twice the cost. Without one, it is
    // the many steps of a model that do.
    const double most = most_cost.value_or(kernel.payoff_jumps   ? 2.5
                                           : plain.has_step_bias ? 1.3
                                                                 : 0);
    if (!plain.is_linear || draws < 2 || most == 0 || plain.exercise ||
        plain.deviation < least_deviation)
        return plain;
    const Recording recording = record(position, {.controlled = true});
    std::optional<Conditioned> found =
        integrate_out_a_normal(recording, make_grid(recording, settings.steps_per_year));
    if (!found || found->explained < least_explained) return plain;
    Plan result = plan(std::move(found->recording), position, settings);
    result.conditioning_cost = seconds_a_path(result.simulation) / seconds_a_path(plain.simulation);
    if (result.conditioning_cost > most) return plain;
    result.jump_share = std::max(Conditioned::largest_weight, std::pow(1 - found->explained, 2));
    return result;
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
        // These move all of a path's normals alike, so its first Sobol points must weigh them so.
        const bool is_even =
            recording.is_conditioned || recording.measure.kind == MeasureChange::Kind::focus;
        std::vector<double> counts(is_even ? grid.times.size() : 0);
        std::iota(counts.begin(), counts.end(), 0);
        bridge = make_bridge(counts.empty() ? grid.times : counts, sobol_points(factors));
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
    if (grid.steps() == 0 || overflows_float(recording.measure)) precision = Precision::full;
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
              .has_own_control = recording.has_own_control,
              .scheme = {recording.measure, recording.is_conditioned},
              .is_linear = !recording.linear_shocks.empty(),
              .size = recording.size,
              .weighted_size = recording.size,
              .notional = recording.notional,
              .horizon = grid.times.back(),
              .spot = market.underlyings.empty() ? recording.size : market.underlyings.front().spot,
              .jump_size = std::max(recording.stepping.jump_size,
                                    recording.stepping.excursions.speed * grid.times.back()),
              .has_step_bias = grid.steps() > 0 && recording.stepping.biased,
              .measures_step_bias = grid.steps() > 0 && recording.stepping.measures_bias};
    if (plan.has_step_bias) plan.step_bias_share = step_bias_share(recording.stepping, grid);
    plan.vol_error = recording.stepping.vol_error;
    plan.excursion_bias =
        plan.size * ExcursionBias(recording, plan.horizon).of_step(grid.longest_step);
    for (const Underlying& underlying : market.underlyings)
        plan.spot = std::min(plan.spot, underlying.spot);
    plan.set_deviations(market);
    if (!recording.rate_drivers.empty()) {
        plan.excursion_bias += plan.size * market.rates->misfit;
        plan.has_step_bias = plan.has_step_bias || market.rates->misfit > 0;
        if (market.underlyings.empty()) plan.deviation = short_rate_deviation(market, plan.horizon);
    }
    plan.feels_ceiling = grid.steps() > 1 && pays_a_maximum(recording.program);
    Settings own = settings;
    own.precision = precision_for(plan.deviation, settings.precision);
    plan.own = prepare(recording, grid, own, plan.simulation);
    if (grid.steps() > 0) {
        const Kernel& kernel = *plan.simulation.kernel;
        plan.controls =
            own_with_each(recording.controls, kernel, recording.inputs, grid.segments.back());
        plan.probes =
            own_with_each(recording.probes, kernel, recording.inputs, grid.segments.back());
    }
    plan.simulation_hash = simulation_hash(plan.simulation);
    plan.failure = recording.failure;
    plan.warnings = warnings_of(recording, plan, settings);
    return plan;
}

}  // namespace ulam
