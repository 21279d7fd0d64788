#include "engine/greeks/sensitivity_plan.hpp"

#include <algorithm>
#include <cmath>

#include "engine/greeks/bumps.hpp"
#include "engine/greeks/draw_controls.hpp"
#include "engine/greeks/smoothing.hpp"
#include "engine/plan/conditioning.hpp"
#include "engine/plan/effort.hpp"

namespace ulam {
namespace {

/// Numbers that one path may tape, its draws included. Past this, bumping needs no memory.
constexpr std::size_t longest_tape = std::size_t{1} << 17;
/// Table adjoints are whole numbers of this share of the trade's size.
constexpr double table_grain = 0x1p-26;
/// Draws times underlyings. With more, a kernel of their own for the gammas repays compiling.
constexpr double much_gamma_work = 0x1p27;
/// In a draft, that kernel spares the host a pass over the segments of each bumped market.
constexpr std::size_t many_draft_draws = 32;

/// Weights of the values after so many steps, for a step of 1.
using Differences = std::vector<std::pair<int, double>>;

Differences first_differences(Stencil stencil) {
    if (stencil == Stencil::central) return {{1, 0.5}, {-1, -0.5}};
    if (stencil == Stencil::forward) return {{1, 1}, {0, -1}};
    const int side = stencil == Stencil::upward ? 1 : -1;
    return {{side, 2.0 * side}, {0, -1.5 * side}, {2 * side, -0.5 * side}};
}

Differences second_differences(Stencil stencil) {
    if (stencil == Stencil::central) return {{0, -2}, {1, 1}, {-1, 1}};
    const int side = stencil == Stencil::downward ? -1 : 1;
    return {{side, -5}, {0, 2}, {2 * side, 4}, {3 * side, -1}};
}

}  // namespace

SensitivityPlan::SensitivityPlan(const Position& position, const Plan& plan, std::uint32_t paths,
                                 const Settings& settings, Planner& planner, Device& cpu,
                                 double price)
    : tables_(planner.tables()), method_(settings.greeks_method), sticky_(settings.sticky) {
    Recording recording =
        planner.record_with_labels(position, settings, plan.scheme.for_moved_markets());
    // A mixture shifts the draws before they are correlated, and an adjoint stops at a correlation.
    if (recording.measure.kind == MeasureChange::Kind::share_mixture &&
        recording.spot_order.size() + recording.rate_drivers.size() > 1)
        method_ = GreeksMethod::bump;
    Grid grid = make_grid(recording, settings.steps_per_year);
    cut_at_first_date(recording, grid);
    const double spread = 0.0025 * settings.greeks_bias_factor();
    MarketState market(position.market);
    const bool has_quiet_spans = spread_some_variance(market, grid, spread);
    if (has_quiet_spans) {
        bind(market, recording.inputs, recording.inputs);
        recording.inputs.tables = tables_of(market, recording.inputs, tables_);
    }
    spread_share_ = has_quiet_spans ? spread : 0;
    const Precision precision = precision_for(plan.deviation, settings.precision);
    const auto lay_out = [&](Layout layout, Recording copy, Adjoint adjoint,
                             const DrawControls& controls = {}) {
        layouts_[layout] = planner.lay_out(
            copy, grid, settings.rng == Rng::sobol ? Sampling::bridge : Sampling::philox, precision,
            adjoint, controls);
        layouts_[layout].rule = plan.simulation.rule;
    };

    const bool is_draft = is_greeks_draft(settings);
    const Breakpoints breakpoints(recording, grid);
    jumps_ = breakpoints.any_jumps();
    const bool bumps = method_ == GreeksMethod::bump || settings.greeks != Greeks::first;
    std::optional<GapSamples> samples;
    if (jumps_ || (bumps && bumps_need_samples(breakpoints, grid))) {
        samples = GapSamples::draw(recording, grid, breakpoints, plan.simulation.rule, precision,
                                   std::size_t{replicates} * paths, planner, cpu);
    }
    Shortening shortening = shorten(recording, breakpoints, samples ? &*samples : nullptr, grid);
    // An adjoint has its own way across a jump.
    const std::optional<Conditioned> conditioned =
        plan.scheme.is_conditioned ? integrate_out_a_normal(recording, grid) : std::nullopt;
    if (conditioned) recording.inputs = conditioned->recording.inputs;
    lay_out(prices, conditioned ? conditioned->recording : recording, Adjoint::none);
    // A bump's bias goes as its square, and a kernel's as the fourth power of its bandwidth.
    const double narrowing = std::sqrt(settings.greeks_bias_factor());
    std::optional<std::vector<ConditionBandwidths>> bandwidths;
    if (method_ == GreeksMethod::adjoint && !jumps_) bandwidths.emplace();
    if (method_ == GreeksMethod::adjoint && jumps_ && samples && breakpoints.is_polynomial() &&
        recording.steepness != Steepness::steep) {
        // Sobol points leave a single step so little noise that less bias is worth more of it.
        const double share = grid.steps() == 1                           ? 0.5
                             : recording.steepness == Steepness::unknown ? 0.7
                                                                         : 1;
        bandwidths =
            choose_bandwidths(recording, grid, breakpoints, *samples, share * std::sqrt(narrowing));
    }

    directions_ = directions_of(market, position.market, settings.greeks != Greeks::usual);
    Recording smoothed = recording;
    method_ = GreeksMethod::bump;
    if (bandwidths) {
        attach_densities(smoothed, grid, *bandwidths);
        const std::size_t draws = grid.steps() * recording.streams.size();
        const double work = static_cast<double>(replicates) * paths *
                            static_cast<double>(draws * position.market.underlyings.size());
        // Vanna needs more than deltas.
        const bool has_deltas =
            (settings.greeks == Greeks::usual || settings.greeks == Greeks::cross) &&
            (is_draft ? draws > many_draft_draws : work > much_gamma_work);
        // Under a frozen rule, no derivative has a mean of exactly zero. Nor have a mixture's
        // normals.
        std::pair<DrawControls, DrawControls> controls;
        if (!plan.exercise && recording.measure == MeasureChange() && grid.steps() >= 4)
            controls = record_controls({smoothed, grid, price}, position.market, shortening,
                                       grid.times.back(), has_deltas);
        smoothed.inputs.terms.push_back(1 / (table_grain * std::max(plan.size, 1e-20)));
        // Another currency's curve would be a fifth tangent of a table.
        const bool has_more_tangents =
            !recording.inputs.tables.empty() &&
            std::ranges::any_of(directions_, [](const BumpDirection& one) {
                return one.key.name == "rho_by_curve";
            });
        lay_out(
            adjoints, smoothed,
            settings.greeks == Greeks::usual && !has_more_tangents ? Adjoint::usual : Adjoint::full,
            controls.first);
        if (tape_length(layouts_[adjoints]) + draws <= longest_tape)
            method_ = GreeksMethod::adjoint;
        if (has_deltas) lay_out(deltas, smoothed, Adjoint::spots, controls.second);
    }
    inputs_.emplace(std::move(smoothed.inputs), std::move(market), grid.segments,
                    std::move(shortening));
    if (const double horizon = grid.times.back(); horizon > 0)
        std::ranges::find_if(directions_, &BumpDirection::is_time)->step =
            std::min(horizon / 200, inputs_->time_to_spare());
    if (bumps || method_ == GreeksMethod::bump) {
        BumpSizer{recording,       grid,        position.market,
                  *inputs_,        breakpoints, samples ? &*samples : nullptr,
                  has_quiet_spans, narrowing,   is_draft}
            .size(directions_);
    }
    for (std::size_t i = 0; i < directions_.size(); ++i) add_first_order(i, position.market);
    if (settings.greeks != Greeks::first) add_second_orders(position.market, settings.greeks);
    find_tangents();
}

std::pair<DrawControls, DrawControls> SensitivityPlan::record_controls(ControlRecorder&& recorder,
                                                                       const Market& market,
                                                                       const Shortening& shortening,
                                                                       double horizon,
                                                                       bool has_deltas) {
    std::pair<DrawControls, DrawControls> controls;
    theta_control_ = recorder.for_theta(shortening, controls.first);
    // Without jumps, a path's derivatives are calmer than a likelihood ratio.
    if (!jumps_) return controls;
    delta_controls_ = recorder.by_steady_drift(controls.first);
    gamma_controls_ = has_deltas ? recorder.by_early_drift(controls.second) : delta_controls_;
    for (std::size_t i = 0; i < std::min(delta_controls_.size(), market.underlyings.size()); ++i) {
        const double variance =
            expected_variance(market.underlyings[i], market.timeline(), horizon);
        for (const auto& [input, weight] : delta_controls_[i])
            rho_control_.emplace_back(input, weight / std::sqrt(variance + 1e-12));
    }
    return controls;
}

Shift SensitivityPlan::bump_of(const Steps& steps) const {
    Shift bump = {.sticky = sticky_, .is_bump = true};
    for (const auto& [place, count] : steps)
        directions_[place].add_to(bump, count * directions_[place].step);
    return bump;
}

void SensitivityPlan::find_tangents() {
    std::map<std::size_t, std::vector<Term*>> by_scenario;
    for (Formula& formula : formulas_) {
        for (Term& term : formula.terms) {
            if (term.direction) by_scenario[term.scenario].push_back(&term);
        }
    }
    for (auto& [scenario, terms] : by_scenario) {
        MarketInputs::Tangents tangents(inputs_.value(), bump_of(scenarios_[scenario].steps),
                                        tables_);
        std::ranges::stable_sort(terms, {}, [&](const Term* term) {
            return std::pair(directions_[term->direction.value()].is_time(), term->direction);
        });
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const bool repeats = i > 0 && terms[i - 1]->direction == terms[i]->direction;
            terms[i]->tangent = repeats ? terms[i - 1]->tangent
                                        : tangents.along(directions_[terms[i]->direction.value()]);
        }
        scenarios_[scenario].simulation.tangents = std::move(tangents).of_tables();
    }
}

std::size_t SensitivityPlan::scenario(Layout layout, Steps steps) {
    std::erase_if(steps, [](const auto& step) { return step.second == 0; });
    const auto [entry, is_new] =
        scenario_places_.emplace(std::pair{layout, steps}, scenarios_.size());
    if (is_new) {
        Scenario& added = scenarios_.emplace_back(Scenario{steps, layouts_.at(layout), {}});
        added.own = inputs_->apply(bump_of(steps), added.simulation, tables_);
    }
    return entry->second;
}

void SensitivityPlan::add_first_order(std::size_t direction, const Market& market) {
    const BumpDirection& one = directions_[direction];
    const double spot = one.asset < 0 ? 0 : market.underlyings[one.asset].spot;
    Formula formula = {one.key, spot, desk_factor(one.key.name, spot, 0), one.step};
    if (method_ == GreeksMethod::adjoint && !one.first_by_prices) {
        formula.terms = {{1, scenario(adjoints, {}), direction}};
        if (one.is_time()) formula.control = theta_control_;
        if (one.key.name == "rho") formula.control = rho_control_;
        if (one.key.name == "delta" && !delta_controls_.empty())
            formula.control = delta_controls_[one.asset];
    } else {
        // Gamma needs all of a spot's bump to rise above a jump's noise. Delta needs less.
        const double share = jumps_ && one.key.name == "delta" ? 0.5 : 1;
        for (const auto& [count, weight] : first_differences(one.stencil)) {
            formula.terms.push_back(
                {weight / (share * one.step), scenario(prices, {{direction, share * count}}), {}});
        }
    }
    formulas_.push_back(std::move(formula));
}

/// The change in the derivative along `first`, as the market moves along `second`.
void SensitivityPlan::add_second_order(const SensitivityKey& key, std::size_t first,
                                       std::size_t second, const Market& market) {
    const BumpDirection& one = directions_[first];
    const BumpDirection& two = directions_[second];
    const double area = one.step * two.step;
    const double spot = market.underlyings[one.asset].spot;
    Formula formula = {key, spot, desk_factor(key.name, spot, market.underlyings[two.asset].spot),
                       area};
    const auto add_price = [&](double weight, Steps steps) {
        formula.terms.push_back({weight / area, scenario(prices, std::move(steps)), {}});
    };
    if (method_ == GreeksMethod::adjoint && (first != second || !one.second_by_prices)) {
        const Layout layout = layouts_.contains(deltas) ? deltas : adjoints;
        for (const auto& [count, weight] : first_differences(two.stencil))
            formula.terms.push_back(
                {weight / two.step, scenario(layout, {{second, count}}), first});
        if (!gamma_controls_.empty() && one.key.name == "delta")
            formula.control = gamma_controls_[one.asset];
    } else if (first == second) {
        for (const auto& [count, weight] : second_differences(one.stencil))
            add_price(weight, {{first, count}});
    } else {
        for (const auto& [along_one, weight_one] : first_differences(one.stencil)) {
            for (const auto& [along_two, weight_two] : first_differences(two.stencil))
                add_price(weight_one * weight_two, {{first, along_one}, {second, along_two}});
        }
    }
    formulas_.push_back(std::move(formula));
}

void SensitivityPlan::add_second_orders(const Market& market, Greeks greeks) {
    const bool all = greeks == Greeks::all;
    const bool crosses = all || greeks == Greeks::cross;
    for (std::size_t i = 0; i < directions_.size(); ++i) {
        const SensitivityKey& one = directions_[i].key;
        if (one.name == "delta") add_second_order({"gamma", one.underlying}, i, i, market);
        if (all && one.name == "vega") add_second_order({"volga", one.underlying}, i, i, market);
        for (std::size_t j = 0; j < directions_.size() && crosses && one.name == "delta"; ++j) {
            const SensitivityKey& two = directions_[j].key;
            if (two.name == "delta" && one.underlying < two.underlying) {
                add_second_order({"cross_gamma", one.underlying, two.underlying}, j, i, market);
            } else if (all && two.name == "vega" && one.underlying == two.underlying) {
                add_second_order({"vanna", one.underlying}, j, i, market);
            }
        }
    }
}

std::size_t SensitivityPlan::bytes(bool has_host_rows) const {
    std::size_t total = formulas_.size() * 2 * sizeof(ReplicateMeans);
    for (const Scenario& one : scenarios_) {
        const Simulation& simulation = one.simulation;
        if (simulation.kernel->reverse) total += AdjointSums::bytes(simulation);
        total += (simulation.shared.size() + simulation.segments.size()) * sizeof(double);
        // Today's tables are shared with other trades.
        for (std::size_t i = 0; i < simulation.tables.size(); ++i) {
            const ir::SharedTable& table = simulation.tables[i];
            if (table == layouts_.at(prices).tables[i]) continue;
            total +=
                2 * table->columns.size() * sizeof(ir::SmileColumn) +
                (has_host_rows || !table->is_from_smiles() ? table->size() * sizeof(float) : 0);
        }
    }
    return total;
}

SensitivityPlan::Round SensitivityPlan::round(const std::vector<bool>& wanted,
                                              PathRange paths) const {
    Round result = {{}, {}, {}, paths.count};
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
        for (const Term& term : formulas_[i].terms) {
            const Scenario& one = scenarios_[term.scenario];
            std::vector<Job>& jobs = term.direction ? result.adjoints : result.prices;
            if (!wanted[i] || !result.places.emplace(term.scenario, jobs.size()).second) continue;
            jobs.push_back({&one.simulation, paths, {}});
            if (!term.direction) jobs.back().trades = {one.own.data()};
        }
    }
    return result;
}

std::vector<std::optional<SensitivityPlan::Means>> SensitivityPlan::means(
    const Round& round, std::span<const Accumulator> accumulators,
    std::span<const AdjointSums> sums) const {
    std::vector<std::vector<ReplicateMeans>> gradients(sums.size());
    for (const auto& [index, place] : round.places) {
        const Scenario& one = scenarios_[index];
        if (one.simulation.kernel->reverse)
            gradients[place] =
                inputs_->gradient(one.simulation, sums[place], bump_of(one.steps), round.paths);
    }
    std::vector<std::optional<Means>> result(formulas_.size());
    const auto was_run = [&](const Term& term) { return round.places.contains(term.scenario); };
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
        if (!std::ranges::all_of(formulas_[i].terms, was_run)) continue;
        auto& [means, control] = result[i].emplace();
        for (const Term& term : formulas_[i].terms) {
            const std::size_t place = round.places.at(term.scenario);
            for (unsigned r = 0; r < replicates && !term.direction; ++r)
                means[r] += term.weight * (accumulators[place].sums[r] / round.paths);
            const auto add_along = [&](const InputWeights& weights, ReplicateMeans& sum) {
                for (const auto& [input, weight] : weights) {
                    for (unsigned r = 0; r < replicates; ++r)
                        sum[r] += term.weight * weight * gradients[place][input][r];
                }
            };
            add_along(term.tangent, means);
            add_along(formulas_[i].control, control);
        }
    }
    return result;
}

void SensitivityPlan::follow(const ir::SharedTable& rule) {
    for (Scenario& one : scenarios_) one.simulation.rule = rule;
}

}  // namespace ulam
