#include "engine/pricing/variance_reduction.hpp"

#include <cmath>

#include "engine/plan/effort.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/base/black.hpp"

namespace ulam {
namespace {

constexpr PathRange pilot = {Purpose::pilot, 0, 64};
constexpr double pilot_paths = replicates * pilot.count;
constexpr PathRange drift_pilot = {Purpose::pilot, 0, 32};
/// The drift shifts to try for rare payments, in deviations of the whole path.
constexpr std::array shifts = {-8.0, -6.0, -4.5, -3.0, 3.0, 4.5, 6.0, 8.0};

Plan plan_with_drift(const Candidate& candidate, double deviations, const Settings& settings,
                     Planner& planner) {
    return planner.plan_under({.kind = MeasureChange::Kind::drift,
                               .drift = deviations / std::sqrt(candidate.plan->horizon)},
                              candidate.position, settings);
}

void replace(Candidate& candidate, Plan plan) {
    plan.may_have_tail = candidate.plan->may_have_tail;
    *candidate.plan = std::move(plan);
    candidate.is_replaced = true;
}

std::optional<std::size_t> best_shift(std::span<const Accumulator> accumulators) {
    std::size_t best = 0;
    for (std::size_t i = 0; i < shifts.size(); ++i) {
        if (paths_that_matter(accumulators[i]) > paths_that_matter(accumulators[best])) best = i;
    }
    if (!(paths_that_matter(accumulators[best]) > 0.03 * replicates * drift_pilot.count))
        return std::nullopt;
    for (std::size_t i = 0; i < shifts.size(); ++i) {
        const bool other_way = shifts[i] * shifts[best] < 0;
        if (other_way && !(accumulators[i].magnitudes <= 1e-4 * accumulators[best].magnitudes))
            return std::nullopt;
    }
    return best;
}

/// The focus that leaves the least of the variance which the payoff has for a given normal, if it
/// takes enough of that to pay for starting again. `bins` are the probes' sums.
std::optional<Focus> best_focus(std::span<const Accumulator> bins) {
    const auto below = [](int bin) {
        if (bin == 0 || bin == Focus::bins) return bin == 0 ? 0.0 : 1.0;
        return normal_cdf((bin - Focus::bins / 2.0) * Focus::bin_width);
    };
    std::array<double, Focus::bins> variances = {};
    double whole = 0;
    for (int bin = 0; bin < Focus::bins; ++bin) {
        const double chance = below(bin + 1) - below(bin);
        const double mean = mean_of(bins[bin].sums) / pilot.count / chance;
        variances[bin] = std::max(bins[bin].squares / pilot_paths / chance - mean * mean, 0.0);
        whole += chance * variances[bin];
    }
    const auto variance_under = [&](const Focus& focus) {
        // A focus moves z by up to 3. The nodes must reach the tail that it moves away from, or
        // starving that tail would look like a gain.
        constexpr int nodes = 40;
        constexpr double spacing = 0.25;
        double sum = 0;
        for (int node = -nodes; node < nodes; ++node) {
            const double u = (node + 0.5) * spacing;
            const auto [z, weight] = Focus::at(u, focus.centre, focus.width);
            const double bin =
                std::clamp(z / Focus::bin_width + Focus::bins / 2.0, 0.0, Focus::bins - 1.0);
            // No bin is starved because the pilot saw nothing in it.
            sum += std::exp(-u * u / 2) * weight * weight *
                   (variances[static_cast<int>(bin)] + 0.01 * whole);
        }
        return sum;
    };
    std::optional<Focus> best;
    double least = variance_under({}) / 1.15;
    for (int place = -10; place <= 10; ++place) {
        for (const double width : {1.0, 0.85, 0.7, 0.6, 0.5, 0.4}) {
            const Focus focus = {0.2 * place, width};
            const double variance = variance_under(focus);
            if (!(variance < least)) continue;
            least = variance;
            best = focus;
        }
    }
    return best;
}

}  // namespace

void drop_needless_mixtures(std::span<Candidate> candidates, const Settings& settings,
                            const ExecutionContext& context) {
    std::vector<Job> jobs;
    for (const Candidate& candidate : candidates) {
        const Plan& plan = *candidate.plan;
        jobs.push_back({&plan.simulation,
                        pilot,
                        {plan.own.data(), plan.probes[0].data(), plan.probes[1].data()}});
    }
    const std::vector<Accumulator> accumulators = context.device.run(jobs, settings.seed, nullptr);
    parallel_for(candidates.size(), context.threads, [&](std::size_t i, unsigned) {
        Candidate& candidate = candidates[i];
        const double by_pricing_measure = accumulators[3 * i].magnitudes;
        const double by_mixture = accumulators[3 * i + 1].magnitudes;
        // A digital call is larger there, but no larger than its size, and is seldom too rare.
        const double size = candidate.plan->size;
        const bool is_bounded = accumulators[3 * i + 1].squares < 1.5 * size * by_mixture &&
                                by_pricing_measure > 0.02 * size * pilot_paths;
        if (!candidate.plan->exercise && (by_mixture < 1.5 * by_pricing_measure || is_bounded)) {
            replace(candidate, context.planner.plan_conditioned(candidate.position, settings));
            candidate.plan->may_have_tail = false;
        } else {
            // The few paths on which a variance explodes may all be missed.
            const bool nears_ceiling = accumulators[3 * i + 2].magnitudes > 0 ||
                                       std::pow(candidate.plan->carrying_deviation, 2) >
                                           candidate.plan->scheme.measure.ceiling;
            candidate.plan->may_have_tail = nears_ceiling && candidate.plan->feels_ceiling;
        }
    });
}

void shift_drift_towards_payments(std::span<Candidate> candidates, const Settings& settings,
                                  const ExecutionContext& context) {
    std::vector<Plan> trials(candidates.size() * shifts.size());
    parallel_for(trials.size(), context.threads, [&](std::size_t i, unsigned) {
        trials[i] = plan_with_drift(candidates[i / shifts.size()], shifts[i % shifts.size()],
                                    settings, context.planner);
    });
    JobList jobs;
    for (const Plan& trial : trials)
        jobs.add(trial.simulation, trial.simulation_hash, drift_pilot, trial.own.data());
    const std::vector<Accumulator> accumulators = jobs.run(context.device, settings.seed);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        const std::size_t first = i * shifts.size();
        const std::optional<std::size_t> best = best_shift(std::span(accumulators).subspan(first));
        if (!best) continue;
        Plan& plan = trials[first + *best];
        const Accumulator& sums = accumulators[first + *best];
        plan.weighted_size = sums.squares / sums.magnitudes;
        // So far out, the weight alone is too wild to be a control.
        plan.controls.clear();
        replace(candidates[i], std::move(plan));
    }
}

bool repays_a_search(const Plan& plan, double paths_needed) {
    constexpr double least_seconds = 0.01;
    return plan.scheme == PathScheme() && !plan.exercise &&
           uses_sobol(plan.simulation.kernel->sampling) && paths_needed > 12 * first_paths(plan) &&
           replicates * paths_needed * seconds_a_path(plan.simulation) > least_seconds;
}

void search_cheaper_schemes(std::span<Candidate> candidates, const Settings& settings,
                            const ExecutionContext& context) {
    constexpr double most_conditioning_cost = 8;
    const auto with_focus = [&](const Candidate& candidate, const Focus& focus) {
        return context.planner.plan_under({.kind = MeasureChange::Kind::focus,
                                           .focus = focus,
                                           .steps = candidate.plan->simulation.steps},
                                          candidate.position, settings);
    };
    std::vector<Plan> trials(candidates.size());
    parallel_for(candidates.size(), context.threads, [&](std::size_t i, unsigned) {
        if (candidates[i].plan->is_linear)
            trials[i] = context.planner.plan_conditioned(candidates[i].position, settings,
                                                         most_conditioning_cost);
        if (!trials[i].scheme.is_conditioned) trials[i] = with_focus(candidates[i], {});
    });

    JobList jobs;
    std::vector<std::optional<PriceEstimator>> estimators(trials.size());
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        const Plan& trial = trials[i];
        starts.push_back(jobs.size());
        if (trial.scheme.is_conditioned)
            estimators[i].emplace(trial, settings, Purpose::pilot).ask(jobs);
        for (const std::vector<double>& own : trial.probes)
            jobs.add(trial.simulation, trial.simulation_hash, pilot, own.data());
    }
    const std::vector<Accumulator> accumulators = jobs.run(context.device, settings.seed);

    parallel_for(candidates.size(), context.threads, [&](std::size_t i, unsigned) {
        Candidate& candidate = candidates[i];
        std::span own = std::span(accumulators).subspan(starts[i]);
        if (std::optional<PriceEstimator>& estimator = estimators[i]) {
            estimator->take(own);
            // Both counts are rough, and the rounds start again.
            if (1.3 * estimator->paths_needed() * trials[i].conditioning_cost <
                candidate.paths_needed)
                replace(candidate, std::move(trials[i]));
        } else if (const std::optional<Focus> focus = best_focus(own.first(Focus::bins))) {
            replace(candidate, with_focus(candidate, *focus));
        }
    });
}

}  // namespace ulam
