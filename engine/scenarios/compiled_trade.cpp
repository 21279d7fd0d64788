#include "engine/scenarios/compiled_trade.hpp"
#include "engine/plan/short_returns.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/plan/conditioning.hpp"
#include "models/market/trade_rates.hpp"

namespace ulam {
namespace {

/// While the models wait, a right that holds at any time needs a date at the end of the wait, and a
/// barrier a look at each close and at the spot after the last.
void add_dates_of_waiting(Recording& recording, double years, std::span<const double> closes) {
    double horizon = 0;
    bool is_watched = false;
    for (EventTimes& event : recording.events) {
        std::vector<double>& times = event.times;
        is_watched = is_watched || event.kind == EventTimes::Kind::continuous;
        if (times.empty()) continue;
        horizon = std::max(horizon, times.back());
        if (!event.any_time || years < times.front() || years > times.back()) continue;
        // A right that was used at the last close would know the move that follows it.
        const double free_from = closes.empty() ? years : std::min(years + moment, times.back());
        const auto next = times.erase(std::ranges::lower_bound(times, years - same_time),
                                      std::ranges::lower_bound(times, free_from - same_time));
        if (*next > free_from + same_time) times.insert(next, free_from);
    }
    std::vector<double> ends(closes.begin(), closes.end());
    if (!ends.empty()) ends.push_back(years + moment);
    std::erase_if(ends, [&](double time) { return time > horizon - same_time; });
    if (!is_watched || ends.empty()) return;
    recording.events.push_back({.times = std::move(ends)});
    recording.program.events.emplace_back();
}

/// A grid with the nodes of today's market, and those of `later` on the trade's clock.
Grid grid_for_waiting(Recording& recording, const MarketState& later, bool has_paths,
                      const Settings& settings) {
    const double years = later.elapsed;
    ir::Inputs moved = recording.inputs;
    bind(later, recording.inputs, moved);
    std::vector<ir::Curve>& curves = recording.inputs.curves;
    const std::size_t count = curves.size();
    for (std::size_t i = 0; i < count; ++i) {
        if (moved.curve_labels[i].source == ir::Label::Source::none) continue;
        for (ir::Curve::Node& node : curves.emplace_back(moved.curves[i]).nodes) node.time += years;
    }
    // A spot path may move once more, a moment after the wait.
    if (has_paths) curves.push_back({ir::Curve::Kind::rate, {{years, 0}, {years + moment, 0}}});
    Grid grid = make_grid(recording, settings.steps_per_year);
    curves.resize(count);

    // Nothing is linear over two steps of the wait, or over its end.
    std::vector<SegmentTimes> segments;
    std::size_t step = 0;
    for (SegmentTimes rest : grid.segments) {
        for (; rest.steps > 1 && rest.start < years - same_time; --rest.steps) {
            segments.push_back({rest.start, grid.times[++step], 1});
            rest.start = grid.times[step];
        }
        segments.push_back(rest);
        step += rest.steps;
    }
    grid.segments = std::move(segments);
    return grid;
}

}  // namespace

void ScenarioBatch::add(ScenarioRun& scenario_run) {
    // Rules that are yet to be trained would look alike.
    jobs_.add(scenario_run.simulation,
              scenario_run.exercise ? std::nullopt : std::optional(scenario_run.hash),
              {Purpose::pricing, 0, scenario_run.paths}, scenario_run.own.data());
    if (scenario_run.exercise) exercisable_.push_back(&scenario_run);
}

std::vector<Accumulator> ScenarioBatch::run(Device& device, std::uint64_t seed, double& path_steps,
                                            const OnProgress& on_progress) const {
    std::vector<Training> trainings;
    // For each run that has a training, its place among them. Equal ones are done once.
    std::vector<std::size_t> places;
    std::multimap<std::pair<const ExercisePlan*, std::uint64_t>, std::size_t> by_hash;
    for (const ScenarioRun* scenario_run : exercisable_) {
        if (!scenario_run->training) continue;
        const Simulation& simulation = *scenario_run->training;
        const std::pair key = {scenario_run->exercise.get(), simulation_hash(simulation)};
        const auto [first, last] = by_hash.equal_range(key);
        const auto same = std::find_if(first, last, [&](const auto& other) {
            return *trainings[other.second].simulation == simulation;
        });
        places.push_back(same == last ? trainings.size() : same->second);
        if (same != last) continue;
        by_hash.emplace(key, trainings.size());
        Training& training = trainings.emplace_back(scenario_run->exercise->training());
        training.simulation = &simulation;
        path_steps += static_cast<double>(training.all_paths()) * simulation.steps;
    }
    std::vector<Rule> rules;
    if (!trainings.empty()) rules = device.train(trainings, seed);
    auto place = places.begin();
    for (ScenarioRun* scenario_run : exercisable_) {
        if (!scenario_run->training) {
            scenario_run->simulation.rule = scenario_run->base_run->simulation.rule;
            continue;
        }
        const ExercisePlan& plan = *scenario_run->exercise;
        // A rule of zeros neither exercises nor hedges.
        const auto barred = std::count_if(plan.decisions.begin(), plan.decisions.end(),
                                          [&](const ExercisePlan::Decision& one) {
                                              return one.step < scenario_run->first_free_step;
                                          });
        Rule rule = rules[*place++];
        std::fill_n(rule.begin(), barred * plan.layout.lanes(), 0);
        for (int i = 0; i < std::ssize(plan.decisions) &&
                        plan.decisions[i].step < scenario_run->first_hedged_step;
             ++i)
            std::fill_n(rule.begin() + i * plan.layout.lanes() + plan.layout.hedge(0),
                        basis::hedge_terms, 0);
        scenario_run->simulation.rule = plan.by_step(rule);
    }
    path_steps += jobs_.path_steps();
    return jobs_.run(device, seed, on_progress);
}

Recording CompiledTrade::recorded(const Position& position, const Settings& settings, Pass pass,
                                  double years, std::span<const double> closes) const {
    Recording recording =
        record_position(position, {.pass = pass,
                                   .exercises_per_year = settings.steps_per_year,
                                   .tables = &tables_,
                                   .labelled = true,
                                   .passing = years > 0 ? Passing::models_wait : Passing::none,
                                   .measure = measure_});
    bind(market_, recording.inputs, recording.inputs);
    if (years > 0) add_dates_of_waiting(recording, years, closes);
    return recording;
}

CompiledTrade::CompiledTrade(const Position& position, const PathScheme& scheme,
                             const Settings& settings, Planner& planner, double years,
                             std::span<const double> closes, const FactorIndex* factors)
    : tables_(planner.tables()),
      measure_(scheme.for_moved_markets()),
      market_(position.market),
      moved_(market_) {
    if (factors) factors->add_tenors_to(market_);
    const auto record_pass = [&](Pass pass) {
        return recorded(position, settings, pass, years, closes);
    };
    Recording recording = record_pass(Pass::pricing);
    if (years > 0) shift(market_, {.years = years}, moved_);
    grid_ = years > 0 ? grid_for_waiting(recording, moved_, !closes.empty(), settings)
                      : make_grid(recording, settings.steps_per_year);
    for (const EventTimes& event : recording.events) {
        if (event.role == EventTimes::Role::observes || event.role == EventTimes::Role::pays)
            fixing_times_.insert(fixing_times_.end(), event.times.begin(), event.times.end());
    }
    for (const Underlying& one : position.market.underlyings)
        deviations_.push_back(
            std::sqrt(expected_variance(one, position.market.timeline(), grid_.times.back())));
    if (deviations_.empty())
        deviations_.push_back(short_rate_deviation(position.market, grid_.times.back()));
    if (auto found =
            scheme.is_conditioned ? integrate_out_a_normal(recording, grid_) : std::nullopt)
        recording = std::move(found->recording);
    pricing_ = lay_out(std::move(recording), settings, planner);
    if (pricing_.simulation.kernel->rule_lanes > 0) {
        Recording training = record_pass(Pass::training);
        auto exercise = std::make_shared<ExercisePlan>(training, grid_);
        training_ = lay_out(std::move(training), settings, planner);
        exercise->simulation = training_->simulation;
        exercise_ = std::move(exercise);
    }
}

CompiledTrade::Layout CompiledTrade::lay_out(Recording recording, const Settings& settings,
                                             Planner& planner) {
    Simulation simulation = planner.lay_out(
        recording, grid_, settings.rng == Rng::sobol ? Sampling::bridge : Sampling::philox,
        precision_for(std::ranges::max(deviations_), settings.precision));
    Prepare::InputPlaces places = simulation.kernel->prepare.inputs_of_segments();
    return {std::move(simulation), std::move(recording.inputs), std::move(places)};
}

std::size_t CompiledTrade::run_bytes() const {
    const Simulation& simulation = pricing_.simulation;
    const Prepare& prepare = simulation.kernel->prepare;
    std::size_t bytes = sizeof(double) * (prepare.shared.lanes + prepare.own.lanes +
                                          prepare.per_segment.lanes * grid_.segments.size());
    if (exercise_) bytes = 2 * (bytes + exercise_->rule_size() * sizeof(float));
    return sizeof(ScenarioRun) + sizeof(Accumulator) + bytes;
}

/// In deviations until the trade ends. A rule is a function of the spots, so it serves for as far
/// as its training paths had spread by its first decision.
double CompiledTrade::spot_reach_of_a_rule(double years) const {
    const bool fixes_meanwhile =
        std::ranges::any_of(fixing_times_, [&](double time) { return time <= years + same_time; });
    if (exercise_->decisions.empty() || (years > 0 && fixes_meanwhile)) return 0;
    const double first = std::max(grid_.times[exercise_->decisions.front().step] - years, 0.0);
    return std::clamp(1.5 * std::sqrt(first / grid_.times.back()), years > 0 ? 0 : 0.05, 0.5);
}

/// The best rule for a market loses only to second order in one nearby.
Shift CompiledTrade::without_small_moves(Shift by) const {
    if (!by.spot_paths.empty()) return by;
    constexpr double rate_shift = 0.0025;
    const double root_years = std::sqrt(grid_.times.back());
    const double spot_reach = spot_reach_of_a_rule(by.years);
    const auto is_small_move = [&](const FactorMove& move) {
        const double size = std::abs(move.size);
        switch (move.kind) {
            case FactorKind::spot: {
                const double ratio = moved_.assets[move.asset].forward.spot /
                                     market_.assets[move.asset].forward.spot;
                return std::abs(std::log(ratio)) <= spot_reach * deviations_[move.asset];
            }
            case FactorKind::vol:
            case FactorKind::skew: return size <= 0.05 * deviations_[move.asset] / root_years;
            case FactorKind::rate:
            case FactorKind::dividend_yield: return size <= rate_shift;
            case FactorKind::conversion: return true;
            case FactorKind::normal_vol: return size <= 2e-4;
            default: return size <= 0.05;
        }
    };
    std::erase_if(by.moves, is_small_move);
    return by;
}

void CompiledTrade::prepare(const Shift& by, std::uint32_t paths, const ScenarioRun* base,
                            ScenarioRun& scenario_run) {
    shift(market_, by, moved_);
    scenario_run.own = apply(pricing_, scenario_run.simulation);
    scenario_run.hash = simulation_hash(scenario_run.simulation);
    scenario_run.paths = grid_.steps() == 0 ? 1 : paths;
    scenario_run.exercise = exercise_;
    scenario_run.base_run = base;
    scenario_run.training.reset();
    conversion_ = moved_.conversion;
    if (!exercise_) return;
    // Scenarios that differ only in small moves train the same rule.
    const Shift large = without_small_moves(by);
    if (base && large.moves.empty() && by.years == 0) return;
    if (large.moves.size() < by.moves.size()) shift(market_, large, moved_);
    moved_.cash_until = HUGE_VAL;
    apply(training_.value(), scenario_run.training.emplace());
    const double free_from = by.cash_only            ? HUGE_VAL
                             : by.spot_paths.empty() ? 0
                                                     : by.years - same_time;
    const auto first_step_from = [&](double time) {
        return static_cast<int>(std::ranges::lower_bound(grid_.times, time) - grid_.times.begin());
    };
    scenario_run.first_free_step = first_step_from(free_from);
    double last_move = 0;
    for (const std::vector<ir::Curve::Node>& path : by.spot_paths)
        last_move = std::max(last_move, path.empty() ? 0 : path.back().time);
    scenario_run.first_hedged_step = first_step_from(last_move - same_time);
}

std::vector<double> CompiledTrade::apply(Layout& layout, Simulation& simulation) {
    bound_.quotes = layout.inputs.quotes;
    bound_.terms = layout.inputs.terms;
    bound_.curves = layout.inputs.curves;
    bind(moved_, layout.inputs, bound_);
    // The other parameters are read after the last segment, and need no other.
    const bool keeps_segments =
        layout.prepared && layout.segment_inputs.are_equal_in(bound_, *layout.prepared);
    const std::span<const SegmentTimes> segments = grid_.segments;
    Parameters parameters =
        layout.simulation.kernel->prepare.run(bound_, keeps_segments ? segments.last(1) : segments);
    if (!keeps_segments) {
        layout.simulation.segments = parameters.segments;
        layout.prepared = bound_;
    }
    simulation = layout.simulation;
    simulation.tables = tables_of(moved_, layout.inputs, tables_);
    simulation.shared = std::move(parameters.shared);
    return std::move(parameters.own);
}

}  // namespace ulam
