#include "engine/exposure/exposure.hpp"

#include <algorithm>

#include "engine/exposure/joint_greeks.hpp"
#include "engine/exposure/rates/rate_exposure.hpp"
#include "engine/exposure/row_valuer.hpp"
#include "engine/exposure/shared_exposure.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam::exposure {
namespace {

constexpr std::uint64_t usual_paths = 32'768;

/// Sets that are on the device together.
using Flight = std::vector<std::unique_ptr<JointSet>>;

/// Measures the sets that have trades other than rate products.
class JointMeter {
public:
    JointMeter(const Job& job, Exposure& result, std::function<void(double)> on_done)
        : job_(job),
          result_(result),
          on_done_(std::move(on_done)),
          valuer_(job.paths, job.settings, job.context.device),
          room_(valuer_.store().room()),
          nets_(valuer_.store()),
          extras_(valuer_.store()) {}

    /// The host gets each flight ready while the device has the last.
    void measure(std::span<RateSet> sets) {
        waiting_ = sets;
        for (Flight flight = next_flight(); !flight.empty();) {
            Flight next;
            alongside(
                job_.context.works_beside_device(), [&] { measure(std::exchange(flight, {})); },
                [&] { next = next_flight(); });
            flight = std::move(next);
        }
    }

private:
    /// As many sets as keep all their trades' values at once, or one.
    Flight next_flight() {
        Flight flight;
        for (std::size_t bytes = 0; ready_ || !waiting_.empty();) {
            if (!ready_) {
                ready_ = get_ready(waiting_.front());
                waiting_ = waiting_.subspan(1);
                continue;
            }
            bytes += ready_->portfolio.kept_bytes() + 2 * ready_->layout.size() * sizeof(double) +
                     ready_->rate_bytes();
            if (!flight.empty() && bytes > room_.kept) break;
            flight.push_back(std::move(ready_));
        }
        return flight;
    }

    /// A set whose other trades are all refused is left to `measure_rate_sets`.
    std::unique_ptr<JointSet> get_ready(RateSet& set) {
        if (set.others.empty()) return nullptr;
        std::vector<Member> members = members_of(set.others, job_.trades, job_.index, job_.settings,
                                                 job_.context, result_.trades);
        if (members.empty()) {
            set.others.clear();
            return nullptr;
        }
        try {
            return std::make_unique<JointSet>(set, std::move(members), job_);
        } catch (const FieldError& error) {
            refuse(set, error);
            return nullptr;
        }
    }

    void refuse(const RateSet& set, const FieldError& error) {
        result_.sets[set.place] = {};
        for (const std::size_t index : set.others) {
            if (std::holds_alternative<TradeValue>(result_.trades[index]))
                result_.trades[index] = error;
        }
        for (const RateMember& member : set.members) result_.trades[member.index] = error;
    }

    void measure(Flight flight) {
        RowStore& store = valuer_.store();
        std::erase_if(flight, [&](const std::unique_ptr<JointSet>& set) {
            try {
                set->load_rates(job_, store);
                return false;
            } catch (const FieldError& error) {
                refuse(set->of_rates, error);
                return true;
            }
        });
        std::vector<Portfolio*> portfolios;
        for (const auto& set : flight) portfolios.push_back(&set->portfolio);
        // Beside that of the Greeks, this work hardly counts.
        valuer_.value(portfolios, nets_, job_.request.greeks ? nullptr : on_done_);
        std::vector<SetRows> rows;
        for (const auto& set : flight) rows.push_back(set->rows());
        const std::vector<std::vector<DateMeans>> means =
            means_of(rows, job_.request.confidence, store,
                     [&](std::size_t bytes) { return extras_.reserve(bytes); });
        share_out(flight);
        for (std::size_t i = 0; i < flight.size(); ++i) {
            const JointSet& set = *flight[i];
            take_results(set, means[i]);
            SetExposure& exposure = result_.sets[set.of_rates.place];
            const auto left = static_cast<double>(set.of_rates.members.size() +
                                                  (job_.request.greeks ? set.members.size() : 0));
            if (job_.request.greeks && exposure.cva) {
                add_market_greeks(set, job_, valuer_, extras_, exposure,
                                  [&](double share) { on_done_(share * left); });
            } else {
                on_done_(left);
            }
        }
    }

    /// Gives each trade its share of its set's CVA.
    void share_out(const Flight& flight) {
        std::vector<double*> weights(flight.size());
        std::vector<float*> of_rates(flight.size());
        const auto place = [&](Arena arena) {
            for (std::size_t i = 0; i < flight.size(); ++i) {
                const JointSet& set = *flight[i];
                if (!set.terms.credit) continue;
                weights[i] = arena.take<double>(set.layout.size());
                if (!set.of_rates.members.empty())
                    of_rates[i] = arena.take<float>(set.rows().rate_floats());
            }
            return arena.bytes();
        };
        place(extras_.reserve(place(Arena())));
        for (std::size_t i = 0; i < flight.size(); ++i) {
            const JointSet& set = *flight[i];
            if (!set.terms.credit) continue;
            find_cva_weights(set.rows(), weights[i], of_rates[i], valuer_.store());
            if (!of_rates[i]) continue;
            std::vector<float> seeds(set.rows().rate_floats());
            valuer_.store().download(seeds.data(), of_rates[i], std::span(seeds).size_bytes());
            const std::vector<double> shares =
                rate_shares(set.dated.value(), *job_.rates, job_.settings, job_.context, seeds);
            for (std::size_t k = 0; k < shares.size(); ++k)
                std::get<TradeValue>(result_.trades[set.of_rates.members[k].index]).cva = shares[k];
        }
        valuer_.share_out(weights);
    }

    void take_results(const JointSet& set, std::span<const DateMeans> means) {
        bool has_any = !set.of_rates.members.empty();
        for (std::size_t i = 0; i < set.members.size(); ++i) {
            const Member& member = set.members[i];
            const Portfolio::Finding& finding = set.portfolio.findings[i];
            if (finding.fault) {
                result_.trades[member.index] = *finding.fault;
                continue;
            }
            has_any = true;
            auto& outcome = std::get<TradeValue>(result_.trades[member.index]);
            outcome.value = finding.value.value_or(outcome.value);
            if (set.terms.credit) outcome.cva = finding.cva;
            if (member.needs && !set.joint.drivers.agrees_with(member.position.market))
                outcome.warnings.emplace_back(
                    "it keeps a correlation of its own, so its underlyings follow those of the "
                    "other trades only in part");
        }
        SetExposure& exposure = result_.sets[set.of_rates.place];
        exposure.warnings = set.warnings;
        exposure.has_random_rates = set.has_random_rates(job_);
        exposure.steps = static_cast<int>(set.joint.times.size()) - 1;
        exposure.rng = set.joint.drivers.uses_sobol() ? Rng::sobol : Rng::philox;
        if (!has_any) return;
        try {
            summarise(means, set.terms, job_.request, exposure);
            exposure.value = means.front().value;
        } catch (const FieldError& error) {
            refuse(set.of_rates, error);
        }
    }

    const Job& job_;
    Exposure& result_;
    /// It gets a number of trades.
    std::function<void(double)> on_done_;
    RowValuer valuer_;
    RowStore::Room room_;
    Pool nets_;
    Pool extras_;
    std::span<RateSet> waiting_;
    std::unique_ptr<JointSet> ready_;
};

Exposure measure_here(std::span<const Trade> trades, const Market& market, const Request& request,
                      const Settings& settings, const ExecutionContext& context) {
    Exposure result;
    result.paths = paths_of(settings);
    result.trades.assign(trades.size(), FieldError("netting_set", "it is in none"));
    result.sets.resize(request.sets.size());
    const MarketIndex index(market);
    std::optional<RateInputs> rates;
    std::vector<RateSet> sets =
        rate_sets_of(request, trades, index, context.threads, rates, result.trades);
    double done = 0;
    const auto advance = [&](double count) {
        done += count / static_cast<double>(trades.size());
        if (context.on_progress) context.on_progress(std::min(done, 1.0));
    };
    if (std::ranges::any_of(sets, [](const RateSet& set) { return !set.others.empty(); })) {
        const auto has_model = [](const Currency& currency) {
            return currency.hull_white.has_value();
        };
        try {
            if (!rates && (request.greeks || market.hull_white ||
                           std::ranges::any_of(market.currencies, has_model)))
                rates.emplace(index);
        } catch (const FieldError& error) {
            throw InputError(error.what());
        }
        const MarketIndex for_paths = index.for_paths();
        const Job job = {trades,  for_paths,   rates ? &*rates : nullptr, request, settings,
                         context, result.paths};
        JointMeter(job, result, advance).measure(sets);
    }
    if (!rates) return result;
    measure_rate_sets(sets, *rates, market, request, settings, context, advance, result);
    // Freeing the payments of a large book takes as long as laying them out.
    parallel_for(sets.size(), context.threads,
                 [&](std::size_t i, unsigned) { sets[i].members.clear(); });
    return result;
}

}  // namespace

std::uint64_t paths_of(const Settings& settings) {
    constexpr std::uint64_t unit = 128 * replicates;
    return (settings.paths.value_or(usual_paths) + unit - 1) / unit * unit;
}

Exposure measure(std::span<const Trade> trades, const Market& market, const Request& request,
                 const Settings& settings, const ExecutionContext& context) {
    if (context.workers && request.sets.size() > 1)
        return measure_on_workers(trades, market, request, settings, context);
    return measure_here(trades, market, request, settings, context);
}

}  // namespace ulam::exposure
