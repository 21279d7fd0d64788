#include "engine/exposure/rates/rate_exposure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "engine/exposure/exposure.hpp"
#include "engine/exposure/rates/cva_greeks.hpp"
#include "engine/exposure/rates/increments.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::exposure {
namespace {

/// The sets of one simulation have at most so many paths times dates, and about so many terms,
/// unless one alone has more. Each keeps them within about a gigabyte.
constexpr double run_path_dates = 1 << 28;
constexpr double run_terms = 1 << 22;

/// For sensitivities, a date takes as much memory as it would on so many paths at least.
constexpr std::size_t swept_paths = 16'384;

double guess_terms(const DatedSet& dated) {
    const auto dates = static_cast<double>(dated.dates.times.size());
    double terms = 0;
    for (const RateMember& member : dated.set->members) {
        terms += dates * (member.flows.right ? 10 : 1);
        for (const rates::Leg& leg : member.flows.legs) {
            const bool stays_apart =
                leg.option_sign != 0 || (!leg.flows.empty() && leg.flows.back().reset);
            terms += static_cast<double>(leg.flows.size()) * (stays_apart ? dates : 1);
        }
    }
    return terms;
}

/// Each trade's share of CVA is what its own weights contribute.
std::vector<double> shares_of(const RateRun& run, std::size_t set) {
    const std::vector<RateMember>& members = run.sets[set]->set->members;
    const SetProgram::Adjoints adjoints = run.adjoints(set);
    const Buckets& buckets = run.buckets(set);
    std::vector<double> shares(members.size());
    for (const Buckets::Piece& piece : buckets.pieces)
        shares[piece.member] += piece.weight * adjoints.buckets[piece.bucket];
    for (std::size_t i = 0; i < buckets.owners.size(); ++i)
        shares[buckets.owners[i]] += adjoints.rights[i];
    return shares;
}

/// The run of a set that has other trades too.
struct MixedRun {
    MixedRun(const DatedSet& dated, const RateInputs& inputs, const Settings& given,
             const ExecutionContext& context)
        : sets{&dated}, settings(with_philox(given)), run(sets, inputs, settings, context) {
        if (const std::optional<FieldError>& fault = run.fault(0)) throw FieldError(*fault);
    }

    /// Two sets of Sobol points would not be independent within a replicate.
    static Settings with_philox(Settings settings) {
        settings.rng = Rng::philox;
        return settings;
    }

    std::array<const DatedSet*, 1> sets;
    Settings settings;
    RateRun run;
};

class RateMeter {
public:
    RateMeter(const RateInputs& inputs, const Request& request, const Settings& settings,
              const ExecutionContext& context, Exposure& result)
        : inputs_(inputs),
          request_(request),
          settings_(settings),
          context_(context),
          result_(result) {}

    void measure(std::span<const DatedSet* const> sets) {
        try {
            const bool has_credit = std::ranges::any_of(
                sets, [](const DatedSet* dated) { return dated->terms->credit.has_value(); });
            const bool has_sweeps =
                request_.greeks && has_credit && !sets.front()->set->has_rights();
            RateRun run(sets, inputs_, settings_, context_,
                        has_sweeps ? SetProgram::Inputs::noises : SetProgram::Inputs::weights);
            run.net({request_.confidence,
                     has_credit ? gaussian::Adjoints::allocation : gaussian::Adjoints::none});
            parallel_for(sets.size(), context_.threads,
                         [&](std::size_t i, unsigned) { take_results(run, i); });
            if (!request_.greeks || !has_credit) return;
            if (!greeks_) greeks_.emplace(inputs_, settings_, context_);
            greeks_->add(run, result_.sets);
        } catch (const FieldError& error) {
            for (const DatedSet* dated : sets) refuse(*dated->set, error);
        }
    }

private:
    void take_results(const RateRun& run, std::size_t i) {
        const DatedSet& dated = *run.sets[i];
        if (run.fault(i)) return refuse(*dated.set, *run.fault(i));
        SetExposure& exposure = result_.sets[dated.set->place];
        try {
            summarise(run.means(i), *dated.terms, request_, exposure);
        } catch (const FieldError& error) {
            return refuse(*dated.set, error);
        }
        for (const RateMember& member : dated.set->members)
            exposure.value.value += std::get<TradeValue>(result_.trades[member.index]).value.value;
        exposure.steps = static_cast<int>(dated.dates.times.size()) - 1;
        exposure.rng = settings_.rng;
        exposure.has_random_rates = dated.set->has_random_rates(inputs_.curves);
        std::ranges::move(run.warnings(i), std::back_inserter(exposure.warnings));
        if (!dated.terms->credit) return;
        const std::vector<double> shares = shares_of(run, i);
        for (std::size_t k = 0; k < shares.size(); ++k)
            std::get<TradeValue>(result_.trades[dated.set->members[k].index]).cva = shares[k];
    }

    void refuse(const RateSet& set, const FieldError& error) {
        result_.sets[set.place] = {};
        for (const RateMember& member : set.members) result_.trades[member.index] = error;
    }

    const RateInputs& inputs_;
    const Request& request_;
    const Settings& settings_;
    const ExecutionContext& context_;
    Exposure& result_;
    std::optional<CvaGreeks> greeks_;
};

}  // namespace

void measure_rate_sets(std::span<const RateSet> sets, const RateInputs& inputs,
                       const Market& market, const Request& request, const Settings& settings,
                       const ExecutionContext& context,
                       const std::function<void(std::size_t)>& on_done, Exposure& result) {
    using Kind = std::tuple<std::vector<std::size_t>, rates::Day, bool>;
    std::vector<std::optional<DatedSet>> dated(sets.size());
    std::vector<Kind> kinds(sets.size());
    parallel_for(sets.size(), context.threads, [&](std::size_t i, unsigned) {
        const RateSet& set = sets[i];
        if (set.members.empty() || !set.others.empty()) return;
        const NettingSet& terms = request.sets[set.place];
        const Lives lives = set.lives(request, inputs.curves);
        dated[i] = {
            &set, &terms,
            dates_of(lives, terms, request, market, result.paths, result.sets[set.place].warnings)};
        kinds[i] = {set.currencies(), dated[i]->root(), request.greeks && set.has_rights()};
    });
    std::map<Kind, std::vector<const DatedSet*>> by_kind;
    for (std::size_t i = 0; i < sets.size(); ++i) {
        if (dated[i]) by_kind[kinds[i]].push_back(&*dated[i]);
    }

    RateMeter meter(inputs, request, settings, context, result);
    const std::size_t paths = std::max<std::size_t>(result.paths, request.greeks ? swept_paths : 0);
    for (const auto& [kind, alike] : by_kind) {
        // A sweep has a sum for each pair of drivers in about a hundred periods.
        const double sums = request.greeks ? 200 * std::pow(std::get<0>(kind).size(), 2) : 0;
        for (std::span rest(alike); !rest.empty();) {
            double path_dates = 0;
            double terms = 0;
            std::size_t count = 0;
            std::size_t trades = 0;
            for (; count < rest.size(); trades += rest[count++]->set->members.size()) {
                path_dates += static_cast<double>(rest[count]->dates.profile.size() * paths);
                terms += guess_terms(*rest[count]) + sums;
                if (count > 0 && (path_dates > run_path_dates || terms > run_terms)) break;
            }
            meter.measure(rest.first(count));
            on_done(trades);
            rest = rest.subspan(count);
        }
    }
}

std::vector<float> add_rate_members(const DatedSet& dated, const RateInputs& inputs,
                                    const Settings& settings, const ExecutionContext& context,
                                    std::vector<std::string>& warnings) {
    MixedRun mixed(dated, inputs, settings, context);
    mixed.run.net({.parts = true});
    // `means` refuses a value that overflows, which the parts alone would pass on.
    static_cast<void>(mixed.run.means(0));
    std::ranges::move(mixed.run.warnings(0), std::back_inserter(warnings));
    return mixed.run.take_parts();
}

RateIncrements rate_increments(const DatedSet& dated, const RateInputs& inputs,
                               const Settings& settings, const ExecutionContext& context) {
    const Dynamics dynamics(inputs, dated.currencies(), dated.root());
    RateIncrements result = {{}, dynamics.correlations(), {}};
    for (const Dynamics::Driver& driver : dynamics.drivers()) result.drivers.push_back(driver.name);
    gaussian::Program program = increments_program(dated, dynamics);
    if (!program.forms.empty()) result.normals = run_on_paths(program, settings, context).forms;
    return result;
}

std::vector<double> rate_shares(const DatedSet& dated, const RateInputs& inputs,
                                const Settings& settings, const ExecutionContext& context,
                                std::span<const float> weights) {
    if (weights.size() != dated.dates.profile.size() * gaussian::part_count * paths_of(settings))
        throw std::logic_error("rate_shares needs a weight for each date, part and path");
    MixedRun mixed(dated, inputs, settings, context);
    mixed.run.net({.adjoints = gaussian::Adjoints::given}, weights);
    return shares_of(mixed.run, 0);
}

}  // namespace ulam::exposure
