#include "engine/greeks/study.hpp"

#include <algorithm>
#include <cmath>

#include "engine/greeks/smoothing.hpp"

namespace ulam {
namespace {

/// Numbers that one path may tape, its draws included. Past this, bumping needs no memory.
constexpr std::size_t longest_tape = std::size_t{1} << 17;
/// Table adjoints are whole numbers of this share of the trade's size.
constexpr double table_grain = 0x1p-26;
/// Draws times underlyings. With more, a kernel of their own for the gammas repays compiling.
constexpr double much_gamma_work = 0x1p27;

/// When the value first has a kink or a jump that a spot bump must not smear.
double first_kink(const Recording& recording, double horizon) {
    constexpr std::size_t few = 16;
    double first = horizon;
    for (const EventTimes& event : recording.events) {
        const auto next = std::upper_bound(event.times.begin(), event.times.end(), same_time);
        if (event.job == EventTimes::Job::internal || next == event.times.end()) continue;
        // Each of many dates matters little, and a bump to suit them would drown in noise.
        const bool is_dense = event.times.size() > few || event.any_time;
        first = std::min(first, is_dense ? std::max(*next, horizon / 4) : *next);
    }
    return first;
}

/// A path's derivative in a step's variance v goes as 1/√v, so a step with none, such as a weekend
/// in business time, has no derivative to average. A curve with such a span has a small share of
/// its variance to the horizon spread evenly over time instead.
void spread_some_variance(ir::Curve& curve, double horizon) {
    constexpr double share = 0.02;
    if (curve.kind != ir::Curve::Kind::variance || horizon <= 0) return;
    const double even_rate = share * curve.at(horizon) / horizon;
    bool has_quiet_span = false;
    for (double start = 0; const ir::Curve::Node& node : curve.nodes) {
        if (start < horizon &&
            curve.at(node.time) - curve.at(start) < even_rate * (node.time - start))
            has_quiet_span = true;
        start = node.time;
    }
    if (!has_quiet_span) return;
    for (ir::Curve::Node& node : curve.nodes)
        node.quote = std::sqrt((1 - share) * node.quote * node.quote + even_rate);
}

}  // namespace

Study::Study(const Position& position, const Plan& plan, std::uint32_t paths,
             const Settings& settings, Planner& planner, Device& cpu)
    : tables_(planner.tables()), method_(settings.greeks_method), paths_(paths), size_(plan.size) {
    Recording recording = planner.record_with_labels(position, settings);
    Grid grid = make_grid(recording, settings.steps_per_year);
    std::vector<bool> moving = free_dates(recording, grid);
    for (ir::Curve& curve : recording.inputs.curves) spread_some_variance(curve, grid.times.back());
    const auto lay_out = [&](Recording copy, Adjoint adjoint) {
        Simulation layout = planner.lay_out(
            copy, grid, settings.rng == Rng::sobol ? Sampling::bridge : Sampling::philox,
            precision_for(plan.deviation, settings.precision), adjoint);
        layout.rule = plan.simulation.rule;
        return layout;
    };
    prices_.layout = lay_out(recording, Adjoint::none);

    if (method_ == GreeksMethod::adjoint) {
        const Jumps jumps(recording.program);
        if (jumps.act_linearly()) {
            jumps.smooth(recording, grid,
                         Jumps::share_for(static_cast<double>(replicates) * paths,
                                          prices_.layout->kernel->sampling),
                         plan.simulation.rule, planner, cpu);
            recording.inputs.terms.push_back(1 / (table_grain * std::max(size_, 1e-20)));
            adjoints_.layout =
                lay_out(recording, settings.greeks == Greeks::usual ? Adjoint::without_correlations
                                                                    : Adjoint::full);
            const double work = static_cast<double>(replicates) * paths * grid.steps() *
                                recording.streams.size() * position.market.underlyings.size();
            // Vanna needs more than deltas, and a table moves with the spot.
            if ((settings.greeks == Greeks::usual || settings.greeks == Greeks::cross) &&
                recording.inputs.tables.empty() && work > much_gamma_work)
                deltas_.layout = lay_out(recording, Adjoint::spots);
        }
        if (!adjoints_.layout ||
            tape_length(*adjoints_.layout) + grid.steps() * recording.streams.size() >
                longest_tape) {
            method_ = GreeksMethod::bump;
        }
    }
    inputs_.emplace(recording.inputs, grid.stretches, std::move(moving));
    directions_ = directions_of(*inputs_, position.market, settings.greeks != Greeks::usual);
    choose_spot_steps(recording, position.market);
    for (std::size_t i = 0; i < directions_.size(); ++i) add_first_order(i, position.market);
    if (settings.greeks != Greeks::first) add_second_orders(position.market, settings.greeks);
}

/// A tenth of a deviation, or less where that would cross a level that is watched today.
void Study::choose_spot_steps(const Recording& recording, const Market& market) {
    const double years = first_kink(recording, inputs_->stretches().back().end);
    Simulation trial = *prices_.layout;
    const auto conditions = [&](const Steps& steps) {
        return inputs_->apply(move_of(steps), trial, tables_).conditions;
    };
    const std::vector<bool> today = conditions({});
    for (std::size_t i = 0; i < directions_.size(); ++i) {
        Direction& direction = directions_[i];
        if (direction.key.name != "delta") continue;
        const Underlying& underlying = market.underlyings[direction.asset];
        const double deviation = std::sqrt(expected_variance(underlying, market.timeline(), years));
        direction.step = underlying.spot * std::clamp(0.1 * deviation, 1e-4, 0.05);
        for (int halvings = 0; halvings < 6 && !today.empty(); ++halvings, direction.step /= 2) {
            if (conditions({{i, 1}}) == today && conditions({{i, -1}}) == today) break;
        }
    }
}

Move Study::move_of(const Steps& steps) const {
    Move move;
    for (const auto& [place, count] : steps) {
        const Direction& direction = directions_[place];
        for (const auto& [input, weight] : direction.move)
            move.emplace_back(input, weight * count * direction.step);
    }
    return move;
}

std::size_t Study::scenario(Scenarios& scenarios, Steps steps) {
    const auto [entry, is_new] =
        scenarios.places.emplace(std::move(steps), scenarios.places.size());
    if (is_new) {
        Simulation& simulation = scenarios.simulations.emplace_back(*scenarios.layout);
        scenarios.own.push_back(inputs_->apply(move_of(entry->first), simulation, tables_).own);
    }
    return entry->second;
}

void Study::add_first_order(std::size_t direction, const Market& market) {
    const auto& [key, asset, move, step] = directions_[direction];
    const double spot = asset < 0 ? 0 : market.underlyings[asset].spot;
    Formula formula = {key, desk_factor(key.name, spot, 0), step, {}};
    if (method_ == GreeksMethod::adjoint) {
        formula.terms = {{1, scenario(adjoints_, {}), direction}};
    } else {
        // Time only goes forwards.
        const bool is_theta = key.name == "theta";
        const double weight = (is_theta ? 1 : 0.5) / step;
        formula.terms = {
            {weight, scenario(prices_, {{direction, 1}}), {}},
            {-weight, scenario(prices_, is_theta ? Steps{} : Steps{{direction, -1}}), {}}};
    }
    formulas_.push_back(std::move(formula));
}

/// The change in the derivative along `first`, as the market moves along `second`.
void Study::add_second_order(const SensitivityKey& key, std::size_t first, std::size_t second,
                             const Market& market) {
    const Direction& one = directions_[first];
    const Direction& two = directions_[second];
    const double area = one.step * two.step;
    Formula formula = {key,
                       desk_factor(key.name, market.underlyings[one.asset].spot,
                                   market.underlyings[two.asset].spot),
                       area,
                       {}};
    const auto add_price = [&](double weight, Steps steps) {
        formula.terms.push_back({weight / area, scenario(prices_, std::move(steps)), {}});
    };
    for (const int side : {1, -1}) {
        if (method_ == GreeksMethod::adjoint) {
            Scenarios& scenarios = deltas_.layout ? deltas_ : adjoints_;
            formula.terms.push_back({side * 0.5 / two.step, scenario(scenarios, {{second, side}}),
                                     first, deltas_.layout.has_value()});
        } else if (first == second) {
            add_price(1, {{first, side}});
            add_price(-1, {});
        } else {
            add_price(0.5, {{first, side}, {second, side}});
            add_price(-0.5, {{first, side}});
            add_price(-0.5, {{second, side}});
            add_price(0.5, {});
        }
    }
    formulas_.push_back(std::move(formula));
}

void Study::add_second_orders(const Market& market, Greeks greeks) {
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

std::vector<Job> Study::jobs_of(const Scenarios& scenarios) const {
    std::vector<Job> jobs;
    for (std::size_t i = 0; i < scenarios.simulations.size(); ++i) {
        Job& job =
            jobs.emplace_back(Job{&scenarios.simulations[i], {Purpose::pricing, 0, paths_}, {}});
        if (!job.simulation->kernel->reverse) job.trades = {scenarios.own[i].data()};
    }
    return jobs;
}

std::vector<Job> Study::adjoint_jobs() const {
    std::vector<Job> jobs = jobs_of(adjoints_);
    std::ranges::move(jobs_of(deltas_), std::back_inserter(jobs));
    return jobs;
}

std::size_t Study::bytes() const {
    std::size_t total = formulas_.size() * sizeof(Estimate);
    for (const Job& job : adjoint_jobs()) total += AdjointSums::bytes(*job.simulation);
    for (const Simulation& simulation : prices_.simulations) {
        total += (simulation.shared.size() + simulation.stretches.size()) * sizeof(double);
        for (const ir::SharedTable& table : simulation.tables)
            total += table->values.size() * sizeof(float);
    }
    return total;
}

std::vector<Study::Estimate> Study::estimates(std::span<const Tally> tallies,
                                              std::span<const AdjointSums> sums) const {
    // For each adjoint scenario, the derivative along each direction.
    std::vector<std::vector<ReplicateMeans>> slopes(
        sums.size(), std::vector<ReplicateMeans>(directions_.size()));
    const std::size_t first_of_deltas = adjoints_.places.size();
    const auto add_slopes = [&](const Scenarios& scenarios, std::size_t first) {
        for (const auto& [steps, place] : scenarios.places) {
            const std::vector<ReplicateMeans> gradient = inputs_->gradient(
                scenarios.simulations[place], sums[first + place], move_of(steps), paths_);
            for (std::size_t i = 0; i < directions_.size(); ++i) {
                for (const auto& [input, weight] : directions_[i].move) {
                    for (unsigned r = 0; r < replicates; ++r)
                        slopes[first + place][i][r] += weight * gradient[input][r];
                }
            }
        }
    };
    add_slopes(adjoints_, 0);
    add_slopes(deltas_, first_of_deltas);
    const bool is_exact = prices_.layout->steps == 0;
    std::vector<Estimate> result;
    result.reserve(formulas_.size());
    for (const Formula& formula : formulas_) {
        Estimate& estimate = result.emplace_back(Estimate{formula.key, {}, formula.to_desk, 0});
        for (const Term& term : formula.terms) {
            const std::size_t place = term.scenario + (term.is_of_deltas ? first_of_deltas : 0);
            for (unsigned r = 0; r < replicates; ++r) {
                estimate.means[r] +=
                    term.weight * (term.direction ? slopes[place][*term.direction][r]
                                                  : tallies[place].sums[r] / paths_);
            }
        }
        if (is_exact) continue;
        const double one_path = size_ / replicates / paths_;
        const Term& first = formula.terms.front();
        if (!first.direction && prices_.layout->kernel->jumps) {
            // A bump may have carried no path over a jump, or too few to show in the spread.
            estimate.least_error = one_path * std::abs(first.weight);
        } else if (estimate.means == ReplicateMeans{}) {
            // A bump changes a path that it touches by about a thousandth of the size.
            estimate.least_error = 1e-3 * one_path / formula.step_product;
        }
        estimate.least_error =
            std::max(estimate.least_error, 0x1p-20 * std::abs(mean_of(estimate.means)));
    }
    return result;
}

}  // namespace ulam
