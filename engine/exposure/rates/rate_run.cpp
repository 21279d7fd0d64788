#include "engine/exposure/rates/rate_run.hpp"

#include <fmt/format.h>

#include "engine/exposure/exposure.hpp"
#include "engine/exposure/rates/state_tree.hpp"
#include "engine/exposure/rates/sweeps.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/base/hash.hpp"

namespace ulam::exposure {
namespace {

/// The deviation of the logarithm of a discounted value, past which a few paths carry its mean, and
/// past which none does.
constexpr double doubtful_deviation = 2;
constexpr double hopeless_deviation = 4;

}  // namespace

gaussian::Results run_on_paths(gaussian::Program& program, const Settings& settings,
                               const ExecutionContext& context) {
    program.tiles =
        static_cast<std::uint32_t>(paths_of(settings) / replicates / gaussian::tile_paths);
    return context.device.net(program, mix(settings.seed, "rate exposure"));
}

RateRun::RateRun(std::span<const DatedSet* const> dated_sets, const RateInputs& inputs,
                 const Settings& settings, const ExecutionContext& context,
                 SetProgram::Inputs adjoints_in, const RateRun* same_curves)
    : sets(dated_sets),
      settings_(settings),
      context_(context),
      currencies_(sets.front()->set->currencies()),
      dynamics_(inputs, sets.front()->currencies(), sets.front()->root()),
      plans_(sets.size()) {
    const rates::Day root = sets.front()->root();
    const bool has_sweeps = adjoints_in == SetProgram::Inputs::noises;
    StateTree tree(dynamics_, root);
    std::vector<std::vector<int>> days(sets.size());
    parallel_for(sets.size(), context.threads, [&](std::size_t i, unsigned) {
        const DatedSet& dated = *sets[i];
        SetPlan& plan = plans_[i];
        const SetPlan* same = same_curves ? &same_curves->plan_of(dated) : nullptr;
        plan.last_time = same ? same->last_time : dated.last_time();
        try {
            require(widest_deviation(i) < hopeless_deviation, "hull_white",
                    "and any `fx_vol` move its last payments too far to simulate: check `vol` and "
                    "`mean_reversion`");
            plan.buckets = same ? same->buckets : nullptr;
            if (!plan.buckets) plan.buckets = std::make_shared<Buckets>(*dated.set, inputs.curves);
            plan.program.emplace(dated, *plan.buckets, inputs.curves, dynamics_, adjoints_in);
            days[i] = tree.days_of(plan.program->code);
        } catch (const FieldError& error) {
            plan.fault = error;
        }
    });
    for (std::size_t i = 0; i < sets.size(); ++i) {
        if (!plans_[i].program) continue;
        const double fraction = sets[i]->call_fraction();
        tree.want(days[i], fraction);
        if (!has_sweeps) continue;
        const NoisePeriods& periods =
            periods_.try_emplace(fraction, dynamics_, root, fraction).first->second;
        if (!days[i].empty())
            tree.want(periods.stops_before(StateTree::day_of(days[i].back(), fraction)), fraction);
        program_.drivers = periods.drivers();
    }
    program_.tree = tree.grow(settings.rng == Rng::sobol);
    program_.sets.resize(sets.size());
    parallel_for(sets.size(), context.threads, [&](std::size_t i, unsigned) {
        if (std::optional<SetProgram>& program = plans_[i].program) {
            const double fraction = sets[i]->call_fraction();
            if (has_sweeps)
                plans_[i].summed = add_sweeps(program->code, periods_.at(fraction), tree);
            tree.place(program->code, fraction);
            program_.sets[i] = std::move(program->code);
        }
    });
    starts_ = program_.starts();
}

const RateRun::SetPlan& RateRun::plan_of(const DatedSet& dated) const {
    return plans_.at(std::ranges::find(sets, &dated) - sets.begin());
}

double RateRun::widest_deviation(std::size_t set) const {
    const double day = std::round(365 * sets[set]->dates.times.back());
    const double last = std::max(365 * last_time(set), day);
    double variance = 0;
    for (const std::size_t currency : currencies_) {
        Exponent payment;
        dynamics_.add_payment(currency, last, day, 1, payment);
        variance = std::max(variance, dynamics_.covariance(payment, payment));
    }
    return std::sqrt(variance);
}

void RateRun::net(const gaussian::Wanted& wanted, std::span<const float> seeds) {
    program_.wanted = wanted;
    program_.seeds = seeds;
    results_.reset();
    if (starts_.back().item > 0) results_ = run_on_paths(program_, settings_, context_);
}

std::vector<std::string> RateRun::warnings(std::size_t set) const {
    std::vector<std::string> result = dynamics_.warnings;
    for (const auto& [pair, years] : dynamics_.shortfalls) {
        if (years < sets[set]->dates.times.back() + 1)
            result.push_back(fmt::format(
                "rates alone give {} more than its implied volatility, from {:g} years on", pair,
                years));
    }
    if (widest_deviation(set) > doubtful_deviation)
        result.emplace_back(
            "rates and exchange rates move so far by its last dates that a few paths carry the "
            "means there, and their errors may be too small: raise --paths");
    return result;
}

std::vector<DateMeans> RateRun::means(std::size_t set) const {
    using gaussian::Sum;
    const gaussian::Results& results = results_.value();
    const Dates& dates = sets[set]->dates;
    const auto each = static_cast<double>(program_.tiles) * gaussian::tile_paths;
    std::vector<DateMeans> means(dates.profile.size());
    for (std::size_t date = 0; date < means.size(); ++date) {
        const std::size_t item = starts_[set].item + date;
        const auto mean_of_sum = [&](int sum) {
            PathMean mean;
            for (std::size_t r = 0; r < replicates; ++r)
                mean.means[r] =
                    results.sums[(r * starts_.back().item + item) * Sum::sum_count + sum] / each;
            mean.value = mean_of(mean.means);
            require(std::isfinite(mean.value), "netting_set", "its value overflows on some path");
            return mean;
        };
        DateMeans& own = means[date];
        own.time = dates.times[dates.profile[date].now];
        for (const int side : {0, 1}) {
            own.discounted_positive[side] = mean_of_sum(Sum::discounted_positive + side);
            own.discounted_negative[side] = mean_of_sum(Sum::discounted_negative + side);
            own.positive[side] = mean_of_sum(Sum::positive + side);
        }
        own.negative = mean_of_sum(Sum::negative);
        own.uncollateralised = mean_of_sum(Sum::uncollateralised);
        if (results.quantiles.empty()) continue;
        const auto quantile = [&](std::size_t r) {
            const float found = results.quantiles[item * (replicates + 1) + r];
            return std::isnormal(found) ? found : 0.0;
        };
        ReplicateMeans quantiles = {};
        for (std::size_t r = 0; r < replicates; ++r) quantiles[r] = quantile(r);
        own.pfe = {quantile(replicates), standard_error_of(quantiles)};
    }
    return means;
}

SetProgram::Adjoints RateRun::adjoints(std::size_t set) const {
    const std::size_t copies = program_.wanted.adjoint_copies();
    return plans_[set].program.value().pull_back(
        &results_.value().adjoints[starts_[set].term], copies, starts_.back().term,
        static_cast<double>(program_.paths()) / static_cast<double>(copies));
}

std::vector<ReplicateMeans> RateRun::noise_adjoints(std::size_t set) const {
    const gaussian::Results& results = results_.value();
    const NoisePeriods& periods = periods_.at(sets[set]->call_fraction());
    const double paths = static_cast<double>(program_.paths()) / replicates;
    VarianceAdjoint variances(periods);
    plans_[set].program.value().pull_back_variances(program_.sets[set], program_.tree,
                                                    &results.adjoints[starts_[set].term],
                                                    starts_.back().term, paths, variances);
    std::vector<ReplicateMeans> adjoints = std::move(variances).of_slopes();
    for (std::size_t r = 0; r < replicates; ++r) {
        const float* sum =
            results.sweep_sums.data() + r * starts_.back().sweep_sum + starts_[set].sweep_sum;
        for (const std::uint32_t slope : plans_[set].summed) adjoints[slope][r] += *sum++ / paths;
    }
    return adjoints;
}

}  // namespace ulam::exposure
