#include "engine/exposure/exposure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "engine/exposure/common_paths.hpp"
#include "engine/exposure/path_means.hpp"
#include "engine/exposure/rates/rate_exposure.hpp"
#include "engine/exposure/regressed.hpp"
#include "engine/exposure/shared_exposure.hpp"
#include "engine/exposure/spots.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/base/hash.hpp"
#include "models/base/limits.hpp"

namespace ulam::exposure {
namespace {

constexpr std::uint64_t usual_paths = 32'768;
/// Floats that the current trades may write: for each thread, and in all unless one needs more.
constexpr std::size_t thread_floats = std::size_t{16} << 20;
constexpr std::size_t batch_floats = std::size_t{256} << 20;
constexpr std::size_t most_trade_floats = std::size_t{1} << 30;

std::size_t outputs_of(std::span<Trace* const> traces) {
    std::size_t floats = 0;
    for (const Trace* trace : traces) floats += trace->training().outputs();
    return floats;
}

/// Measures netting sets one at a time, and their trades a few at a time.
class SetMeter {
public:
    SetMeter(std::span<const Trade> trades, const Market& market, const Request& request,
             const Settings& settings, const ExecutionContext& context)
        : trades_(trades),
          market_(market),
          index_(market),
          request_(request),
          settings_(settings),
          context_(context),
          budget_(std::min(batch_floats, thread_floats * (context.threads + 1))) {}

    Exposure run() && {
        result_.paths = paths_of(settings_);
        result_.trades.assign(trades_.size(), FieldError("netting_set", "it is in none"));
        result_.sets.resize(request_.sets.size());
        std::vector<RateSet> sets =
            rate_sets_of(request_, trades_, index_, context_.threads, rates_, result_.trades);
        for (RateSet& set : sets) {
            if (!set.others.empty()) measure_or_refuse(set);
        }
        if (rates_)
            measure_rate_sets(
                sets, *rates_, market_, request_, settings_, context_,
                [&](std::size_t trades) { advance(trades); }, result_);
        // Freeing the payments of a large book takes as long as laying them out.
        parallel_for(sets.size(), rates_ ? context_.threads : 1,
                     [&](std::size_t i, unsigned) { sets[i].members.clear(); });
        return std::move(result_);
    }

private:
    /// A set whose other trades are all refused is left to `measure_rate_sets`.
    void measure_or_refuse(RateSet& set) {
        std::vector<Member> members =
            members_of(set.others, trades_, market_, index_, settings_, context_, result_.trades);
        if (members.empty()) return set.others.clear();
        SetExposure& exposure = result_.sets[set.place];
        try {
            measure_set(set, members, exposure);
        } catch (const FieldError& error) {
            exposure = {};
            for (const Member& member : members) result_.trades[member.index] = error;
            for (const RateMember& member : set.members) result_.trades[member.index] = error;
        }
    }

    void measure_set(const RateSet& of_rates, std::span<Member> members, SetExposure& exposure) {
        const NettingSet& set = request_.sets[of_rates.place];
        const bool has_rates = !of_rates.members.empty();
        for (const Member& member : members) {
            if (has_rates)
                require_independence(of_rates, member, trades_[member.index].id, market_,
                                     rates_.value());
        }
        const Dates dates = dates_of(lives_of(of_rates, members), set, request_, market_,
                                     result_.paths, exposure.warnings);
        const ir::Curve rate = discount_rate(members, market_, dates.times.back());
        for (Member& member : members) {
            member.weight.rate = &rate;
            if (member.formula) member.formula->weight = member.weight;
        }
        share_paths(members, index_, exposure.warnings);
        const auto conversions = dates.times.size() > 1
                                     ? conversions_of(members, index_, exposure.warnings)
                                     : std::vector<Conversion>();
        const auto groups = spot_groups(members, dates, settings_, context_.planner);
        const JointMarket joint = joint_market(members, groups, conversions, dates);
        for (const std::string& pair : joint.drivers.uncorrelated()) {
            exposure.warnings.push_back(fmt::format(
                "{} is taken to be independent where the market has no correlation for it", pair));
        }
        exposure.steps = static_cast<int>(joint.times.size()) - 1;
        exposure.rng = joint.drivers.uses_sobol() ? Rng::sobol : Rng::philox;

        NetValues net(dates, joint.paths);
        for (std::span rest(groups); !rest.empty();)
            rest = rest.subspan(add_by_formula(rest, joint, net));
        for (auto rest = members; !rest.empty();)
            rest = rest.subspan(add_regressed(rest, joint, net));
        if (has_rates) {
            const std::vector<float> parts = add_rate_members(
                {&of_rates, &set, dates}, rates_.value(), settings_, context_, exposure.warnings);
            for (const float* row = parts.data(); const Dates::Date& date : dates.profile) {
                for (std::vector<float>& part : net.at[date.now].of_rates) {
                    part.assign(row, row + result_.paths);
                    row += result_.paths;
                }
            }
            exposure.has_random_rates = of_rates.has_random_rates(rates_->curves);
            advance(of_rates.members.size());
        }
        const auto is_valued = [&](const Member& member) {
            return std::holds_alternative<TradeValue>(result_.trades[member.index]);
        };
        if (!has_rates && std::ranges::none_of(members, is_valued)) return;
        summarise(means_of(net, set, request_.confidence, rate, context_.threads), set, request_,
                  exposure);
        exposure.value = value_today(net);
        if (request_.greeks && set.credit)
            exposure.warnings.emplace_back(
                "its CVA has sensitivities to credit alone: those to the market need a set of rate "
                "products, with at most forwards and Europeans on currency pairs");
    }

    [[nodiscard]] Lives lives_of(const RateSet& of_rates, std::span<const Member> members) const {
        Lives lives =
            of_rates.members.empty() ? Lives() : of_rates.lives(request_, rates_.value().curves);
        for (const Member& member : members) {
            if (member.maturity) lives.maturities.push_back(*member.maturity);
            lives.has_stocks = lives.has_stocks || !member.maturity;
        }
        return lives;
    }

    JointMarket joint_market(std::span<const Member> members, std::span<const SpotGroup> groups,
                             std::span<const Conversion> conversions, const Dates& dates) const {
        std::vector<const Needs*> needs;
        std::vector<Drivers::User> users;
        const auto add = [&](const Needs& one, const Market& market) {
            // What is fixed already needs no correlations.
            if (one.horizon <= same_time) return;
            needs.push_back(&one);
            users.push_back({&market, one.streams});
        };
        for (const SpotGroup& group : groups) add(group.needs, *group.market);
        for (const Member& member : members) {
            if (member.needs) add(*member.needs, member.position.market);
        }
        double horizon = dates.times.back();
        for (const Needs* one : needs) horizon = std::max(horizon, one->horizon);
        std::deque<Needs> of_pairs;
        for (const Conversion& conversion : conversions) {
            for (const Market* market : {&conversion.market, &conversion.lognormal}) {
                needs.push_back(&of_pairs.emplace_back(
                    watch_spots(*market, horizon, context_.planner.tables()).recording,
                    settings_.steps_per_year));
                users.push_back({market, needs.back()->streams, true});
            }
        }
        return {
            Drivers(users, conversions, market_, request_.correlation, settings_.rng == Rng::sobol),
            joint_times(needs, dates.times), result_.paths, settings_.precision};
    }

    /// Returns where `spare` more floats may go, after the outputs.
    float* simulate(std::span<Trace* const> traces, std::size_t spare) {
        std::vector<Training> trainings;
        std::size_t size = spare;
        for (const Trace* trace : traces)
            size += trainings.emplace_back(trace->training()).outputs();
        if (room_.size() < size) {
            room_ = {};
            room_.resize(std::max(size, std::min(size * 5 / 4, budget_)));
        }
        std::vector<float*> places;
        float* next = room_.data();
        for (std::size_t i = 0; i < traces.size(); next += trainings[i++].outputs())
            traces[i]->place(places.emplace_back(next));
        // Another seed, so that exercise rules have not seen these paths.
        if (!traces.empty())
            context_.device.trace(trainings, mix(settings_.seed, "exposure"), places);
        return next;
    }

    /// These take as many from the front as fit in memory, and return how many.
    std::size_t add_by_formula(std::span<const SpotGroup> groups, const JointMarket& joint,
                               NetValues& net) {
        std::deque<Spots> batch;
        std::vector<Trace*> traces;
        std::size_t taken = 0;
        for (std::size_t size = 0; taken < groups.size() && size < budget_;) {
            batch.push_back(trace_spots(groups.subspan(taken), net.dates, joint, context_.planner));
            traces.push_back(&batch.back().trace);
            if (std::optional<ConversionPaths>& conversion = batch.back().conversion)
                conversion->add_traces(traces);
            size = outputs_of(traces);
            taken += batch.back().groups.size();
        }
        simulate(traces, 0);
        for (Spots& spots : batch) {
            if (spots.conversion) spots.conversion->finish();
            for (int i = 0; i < std::ssize(spots.groups); ++i) add_group(spots, i, joint, net);
        }
        return taken;
    }

    void add_group(const Spots& spots, int output, const JointMarket& joint, NetValues& net) {
        const SpotGroup& group = spots.groups[output];
        const auto is_sound = [](float log_return) {
            return log_return < 100 && log_return > -1e30F;
        };
        if (std::ranges::all_of(spots.trace.row(spots.trace.marks().back(), output), is_sound)) {
            parallel_for(net.at.size(), context_.threads, [&](std::size_t time, unsigned) {
                Scale conversion;
                if (spots.conversion)
                    conversion.by_path = spots.conversion->on(net.dates.times[time]);
                add_formula_values(group.trades, spots.trace, output, joint.times, conversion, net,
                                   time);
            });
        } else {
            for (const std::size_t index : group.indices)
                result_.trades[index] = FieldError("underlying", "overflows on some path");
        }
        advance(group.indices.size());
    }

    std::size_t add_regressed(std::span<const Member> members, const JointMarket& joint,
                              NetValues& net) {
        struct Entry {
            std::size_t index;
            RegressedTrade trade;
            std::shared_ptr<const ExercisePlan> exercise;
            std::size_t fitted_at;
        };
        std::vector<Entry> entries;
        std::size_t taken = 0;
        std::size_t spare = 0;
        for (std::size_t size = 0; taken < members.size() && size < budget_; ++taken) {
            const Member& member = members[taken];
            if (!member.needs) continue;
            try {
                RegressedTrade trade(member.position, member.needs->horizon, member.weight,
                                     net.dates, joint, settings_, context_.planner);
                const std::size_t floats = outputs_of(trade.traces()) + trade.fitted_size();
                require(floats <= most_trade_floats, "paths",
                        "so many on so many dates take too much memory: lower --paths or --dates");
                size += floats;
                entries.push_back({member.index, std::move(trade),
                                   context_.planner.plan(member.position, settings_).exercise,
                                   spare});
                spare += entries.back().trade.fitted_size();
            } catch (const FieldError& error) {
                result_.trades[member.index] = error;
                continue;
            }
            if (joint.drivers.agrees_with(member.position.market)) continue;
            std::get<TradeValue>(result_.trades[member.index])
                .warnings.emplace_back(
                    "it keeps a correlation of its own, so its underlyings follow those of the "
                    "other trades only in part");
        }

        std::vector<Training> trainings;
        std::vector<Trace*> traces;
        for (Entry& entry : entries) {
            if (entry.exercise) trainings.push_back(entry.exercise->training());
            std::ranges::copy(entry.trade.traces(), std::back_inserter(traces));
        }
        if (!trainings.empty()) {
            const std::vector<Rule> rules = context_.device.train(trainings, settings_.seed);
            auto rule = rules.begin();
            for (Entry& entry : entries) {
                if (entry.exercise) entry.trade.trace().follow(*rule++);
            }
        }
        float* fitted = simulate(traces, spare);
        parallel_for(entries.size(), context_.threads, [&](std::size_t i, unsigned) {
            TradeOutcome& outcome = result_.trades[entries[i].index];
            try {
                const Figure value = entries[i].trade.fit(fitted + entries[i].fitted_at);
                std::get<TradeValue>(outcome).value = value;
            } catch (const FieldError& error) {
                outcome = error;
            }
        });
        parallel_for(net.at.size(), context_.threads, [&](std::size_t time, unsigned) {
            for (const Entry& entry : entries) {
                if (std::holds_alternative<TradeValue>(result_.trades[entry.index]))
                    entry.trade.add_to(net, time);
            }
        });
        advance(entries.size());
        return taken;
    }

    void advance(std::size_t trades) {
        done_ += static_cast<double>(trades) / static_cast<double>(trades_.size());
        if (context_.on_progress) context_.on_progress(std::min(done_, 1.0));
    }

    std::span<const Trade> trades_;
    const Market& market_;
    MarketIndex index_;
    std::optional<RateInputs> rates_;
    const Request& request_;
    const Settings& settings_;
    const ExecutionContext& context_;
    std::size_t budget_;
    std::vector<float> room_;
    double done_ = 0;
    Exposure result_;
};

}  // namespace

std::uint64_t paths_of(const Settings& settings) {
    constexpr std::uint64_t unit = 128 * replicates;
    return (settings.paths.value_or(usual_paths) + unit - 1) / unit * unit;
}

Exposure measure(std::span<const Trade> trades, const Market& market, const Request& request,
                 const Settings& settings, const ExecutionContext& context) {
    if (context.workers && request.sets.size() > 1)
        return measure_on_workers(trades, market, request, settings, context);
    return SetMeter(trades, market, request, settings, context).run();
}

}  // namespace ulam::exposure
