#include "engine/exposure/joint_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "engine/exposure/common_paths.hpp"
#include "engine/exposure/rates/dynamics.hpp"
#include "engine/exposure/rates/rate_exposure.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::exposure {
namespace {

/// The normals that the curves of one set may hand to its other trades.
constexpr std::size_t most_increments = std::size_t{1} << 30;

/// The places among the curves' of the members' currencies that must be simulated with them, since
/// their own rates or the reporting currency's are random. Nothing if no rate is.
std::vector<std::size_t> random_currencies(std::span<const Member> members,
                                           const RateInputs& inputs) {
    const auto is_random = [&](std::size_t place) {
        return !inputs.curves.currencies()[place].model.vols.empty();
    };
    std::set<std::size_t> places;
    const auto add = [&](std::string_view code) {
        const std::optional<std::size_t> place = inputs.curves.find_currency(unit_of(code).major);
        if (place && (is_random(*place) || (is_random(0) && inputs.fx_vols[*place])))
            places.insert(*place);
    };
    add({});
    for (const Member& member : members) {
        add(member.position.market.currency);
        for (const Underlying& underlying : member.position.market.underlyings) {
            add(underlying.currency);
            add(underlying.base_currency);
        }
    }
    return {places.begin(), places.end()};
}

/// The variance of an exchange rate's own noise until `last`.
BlackScholes own_model(const rates::ShortRate& noise, double last) {
    std::vector<double> times;
    noise.append_steps(times);
    std::erase_if(times, [&](double time) { return time <= same_time || time > last; });
    times.push_back(last + 1);
    std::vector<Pillar> vols;
    double total = 0;
    for (double from = 0; const double until : times) {
        total += std::pow(noise.vol_at((from + until) / 2), 2) * (until - from);
        vols.push_back({from = until, std::sqrt(total / until)});
    }
    return {vols};
}

std::shared_ptr<const float> uploaded(const std::vector<float>& numbers, RowStore& store) {
    const std::size_t bytes = std::span(numbers).size_bytes();
    const std::shared_ptr<std::byte> memory = store.allocate(bytes);
    store.upload(memory.get(), numbers.data(), bytes);
    return {memory, reinterpret_cast<const float*>(memory.get())};
}

}  // namespace

JointSet::JointSet(const RateSet& set, std::vector<Member> others, const Job& job, Like like)
    : of_rates(set),
      terms(job.request.sets[set.place]),
      members(std::move(others)),
      dates(find_dates(job, like.set)),
      layout(dates, job.paths),
      rate(like.rate ? *like.rate : discount_rate(members, job.index.market(), dates.times.back())),
      conversions_(put_in_one_market(job)),
      groups_(spot_groups(members, dates, job.settings, job.context.planner)),
      joint(joint_market(job, like.set)),
      portfolio(members, groups_, layout, joint, job.settings, job.context) {
    for (const std::string& pair : joint.drivers.uncorrelated()) {
        warnings.push_back(fmt::format(
            "{} is taken to be independent where the market has no correlation for it", pair));
    }
    if (!dated) return;
    dated->joint_times = joint.times;
    require(
        joint.times.size() * given_.names.size() * job.paths <= most_increments, "paths",
        "so many, on its netting set's steps and currencies, take too much memory: lower --paths");
}

Dates JointSet::find_dates(const Job& job, const JointSet* like) {
    if (like) {
        dated = like->dated;
        return like->dates;
    }
    std::vector<std::size_t> currencies;
    if (job.rates) currencies = random_currencies(members, *job.rates);
    const bool has_curves = !currencies.empty() || !of_rates.members.empty();
    Lives lives = has_curves ? of_rates.lives(job.request, job.rates->curves) : Lives();
    for (const Member& member : members) {
        if (member.maturity) lives.maturities.push_back(*member.maturity);
        if (member.maturity && lives.payments) lives.payments->push_back(*member.maturity);
        lives.has_stocks = lives.has_stocks || !member.maturity;
    }
    Dates found =
        dates_of(std::move(lives), terms, job.request, job.index.market(), job.paths, warnings);
    if (has_curves) dated = {&of_rates, &terms, found, {}, std::move(currencies)};
    return found;
}

bool JointSet::has_random_rates(const Job& job) const {
    return dated &&
           (!dated->other_currencies.empty() || of_rates.has_random_rates(job.rates->curves));
}

double JointSet::horizon() const {
    double last = dated ? dated->last_time() : dates.times.back();
    for (const Member& member : members) last = std::max(last, member.maturity.value_or(0));
    return last;
}

std::vector<Conversion> JointSet::put_in_one_market(const Job& job) {
    discount_by(rate, members);
    share_paths(members, job.index, warnings);
    if (dates.times.size() == 1) return {};
    std::vector<Conversion> simulated;
    if (dated) {
        const Dynamics dynamics(*job.rates, dated->currencies(), rates::nearest_day(horizon()) + 1);
        given_.correlations = dynamics.correlations();
        for (const Dynamics::Driver& driver : dynamics.drivers()) {
            const bool is_rate = driver.integral >= 0;
            given_.names.push_back(is_rate ? Drivers::name_of_rate(driver.name) : driver.name);
            if (is_rate) continue;
            const CurrencyPair pair = pair_in(job.index.market(), driver.name).value();
            simulated.push_back(lognormal_conversion(pair, own_model(driver.vols, horizon())));
        }
    }
    warn_of_smiles(simulated, job);
    return conversions_of(members, job.index, std::move(simulated), warnings);
}

void JointSet::warn_of_smiles(std::span<const Conversion> lognormal, const Job& job) {
    const Market& market = job.index.market();
    std::set<std::string> converted;
    for (const std::size_t place : of_rates.currencies()) {
        if (place != 0) converted.insert(job.rates->curves.currencies()[place].name);
    }
    for (const Member& member : members)
        converted.emplace(unit_of(member.position.market.currency).major);
    std::set<std::string> names;
    for (const Member& member : members) {
        for (const Underlying& own : member.position.market.underlyings) {
            const auto is_it = [&](const Conversion& conversion) {
                return converted.contains(conversion.currency) &&
                       rates::likeness(market, own.name, conversion.pair()) != 0;
            };
            if (!std::holds_alternative<BlackScholes>(own.model) &&
                std::ranges::any_of(lognormal, is_it))
                names.insert(own.name);
        }
    }
    for (const std::string& name : names)
        warnings.push_back(fmt::format(
            "rate products and conversions take {} as lognormal, and trades on it keep its own "
            "model, so they net only in part",
            name));
}

void JointSet::load_rates(const Job& job, RowStore& store) {
    if (!dated) return;
    parts_ = rate_parts(job, store, warnings);
    if (given_.names.empty()) return;
    increments_ =
        uploaded(rate_increments(*dated, *job.rates, job.settings, job.context).normals, store);
    joint.draws.given = increments_.get();
}

std::size_t JointSet::rate_bytes() const {
    if (!dated) return 0;
    return sizeof(float) *
           (2 * rows().rate_floats() + joint.times.size() * given_.names.size() * layout.paths);
}

std::shared_ptr<const float> JointSet::rate_parts(const Job& job, RowStore& store,
                                                  std::vector<std::string>& notes) const {
    return uploaded(add_rate_members(dated.value(), *job.rates, job.settings, job.context, notes),
                    store);
}

JointMarket JointSet::joint_market(const Job& job, const JointSet* like) const {
    std::vector<const Needs*> needs;
    std::vector<Drivers::User> users;
    const auto add = [&](const Needs& one, const Market& market) {
        // What is fixed already needs no correlations.
        if (one.horizon <= same_time) return;
        needs.push_back(&one);
        users.push_back({&market, one.streams});
    };
    for (const SpotGroup& group : groups_) add(group.needs, *group.market);
    for (const Member& member : members) {
        if (member.needs) add(*member.needs, member.position.market);
    }
    double horizon = dates.times.back();
    for (const Needs* one : needs) horizon = std::max(horizon, one->horizon);
    std::deque<Needs> of_pairs;
    for (const Conversion& conversion : conversions_) {
        for (const Market* market : {&conversion.market, &conversion.lognormal}) {
            needs.push_back(&of_pairs.emplace_back(
                watch_spots(*market, horizon, job.context.planner.tables()).recording,
                job.settings.steps_per_year));
            users.push_back({market, needs.back()->streams, true});
        }
    }
    return {Drivers(users, conversions_, given_, job.index, job.request.correlation,
                    job.settings.rng == Rng::sobol),
            like ? like->joint.times : joint_times(needs, dates.times), job.paths,
            job.settings.precision};
}

}  // namespace ulam::exposure
