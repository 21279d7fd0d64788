#include "engine/exposure/rates/set_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "engine/exposure/rates/state_tree.hpp"
#include "models/base/limits.hpp"

namespace ulam::exposure {
namespace {

constexpr std::size_t table_nodes = 129;
constexpr double least_variance = 1e-14;
constexpr gaussian::Factor no_factor = {{}, -1, 0, 0};

gaussian::Factor exercised_within(int gate, double after, double until) {
    return {{}, gate, static_cast<float>(after), static_cast<float>(std::floor(until))};
}

}  // namespace

SetProgram::SetProgram(const DatedSet& dated, const Buckets& buckets,
                       const rates::RateMarket& curves, const Dynamics& dynamics, Inputs inputs)
    : buckets_(buckets),
      curves_(curves),
      dynamics_(dynamics),
      inputs_(inputs),
      call_fraction_(dated.call_fraction()),
      days_(dated.days()),
      dates_(dated.dates.profile.size()) {
    for (const std::uint32_t owner : buckets.owners) add_right(dated.set->members[owner]);
    sort_buckets();
    for (std::size_t date = 0; date < dates_; ++date) add_item(*dated.terms, dated.dates, date);
    running_ = {};
}

void SetProgram::add_right(const RateMember& member) {
    const rates::Right& right = member.flows.right.value();
    const rates::Leg& leg = right.underlying;
    const auto& currency = curves_.currencies()[leg.currency];
    const rates::Deflated deflated(right, curves_.discount(leg.currency),
                                   curves_.curves()[leg.curve].factors, currency.model);
    std::vector<double> years(days_.size());
    std::ranges::transform(days_, years.begin(), [](double day) { return day / 365; });
    const rates::Deflated::Tables tables = deflated.tables(years, table_nodes);

    Held& held = rights_.emplace_back(Held{&right, member.quantity * right.sign * currency.fx,
                                           rates::nearest_day(deflated.horizon())});
    for (std::size_t i = 0; i < days_.size() && !tables.held[i].values.empty(); ++i)
        held.values.push_back(add_table(tables.held[i], held, days_[i]));
    const auto first = static_cast<unsigned>(code.decisions.size());
    for (std::size_t k = 0; k < tables.gains.size() && right.exercises[k].day <= days_.back();
         ++k) {
        const rates::Day day = right.exercises[k].day;
        code.decisions.push_back({add_table(tables.gains[k], held, day), static_cast<float>(day)});
    }
    code.gates.push_back({first, static_cast<unsigned>(code.decisions.size()) - first});
}

gaussian::Lookup SetProgram::add_table(const rates::StateGrid& grid, const Held& held, double day) {
    const std::size_t currency = held.right->underlying.currency;
    // The table's state has mean zero under the measure of its unit, the bond of the horizon.
    Exponent state;
    state.add(day, dynamics_.rate_state(currency),
              std::exp(curves_.currencies()[currency].model.mean_reversion * day / 365));
    Exponent unit;
    dynamics_.add_payment(currency, held.horizon, day, 1, unit);
    const auto first = static_cast<unsigned>(code.cells.size());
    code.cells.insert(code.cells.end(), grid.values.begin(), grid.values.end());
    return {form_of(-dynamics_.covariance(unit, state) - grid.state(0), state, 1 / grid.spacing),
            first, static_cast<int>(grid.values.size())};
}

void SetProgram::sort_buckets() {
    running_.resize(days_.size());
    const std::vector<Bucket>& kinds = buckets_.kinds;
    std::vector<Collapse::Entry> entries;
    auto last = static_cast<std::uint32_t>(kinds.size() - 1);
    for (auto place = static_cast<std::uint32_t>(kinds.size()); place-- > 0;) {
        const Bucket& bucket = kinds[place];
        if (bucket.gate >= 0 && rights_[bucket.gate].right->is_cash_settled) {
            rights_[bucket.gate].buckets.push_back(place);
        } else {
            by_payment_.push_back(place);
            std::size_t time = std::ranges::upper_bound(days_, bucket.open_until) - days_.begin();
            if (time > 0) {
                const auto loading = [&](rates::Day day) {
                    return dynamics_.loading(bucket.currency, day - days_[time - 1]);
                };
                const double growth =
                    bucket.end == 0 ? 0 : loading(bucket.end) - loading(bucket.start);
                entries.push_back({time - 1,
                                   {loading(bucket.pay) - bucket.growth_scale * growth,
                                    buckets_.weights[place]}});
            }
            for (; time < days_.size() && days_[time] < bucket.pay; ++time)
                running_[time].push_back(place);
        }
        if (place > 0 && kinds[place - 1].gate == bucket.gate &&
            kinds[place - 1].currency == bucket.currency)
            continue;
        const rates::ShortRate& model = curves_.currencies()[bucket.currency].model;
        groups_.push_back(
            {bucket.gate, bucket.currency, std::exchange(last, place - 1),
             Collapse(days_, model.vols.empty() ? nullptr : &model, std::exchange(entries, {}))});
    }
    std::ranges::stable_sort(by_payment_, {},
                             [&](std::uint32_t place) { return kinds[place].pay; });
}

void SetProgram::add_item(const NettingSet& terms, const Dates& dates, std::size_t date) {
    using gaussian::Part;
    const auto [now, call] = dates.profile[date];
    const double day = days_[now];
    gaussian::Item item = {};
    const auto start = [&](int part) {
        item.terms[part] = static_cast<unsigned>(code.terms.size());
    };
    start(Part::kept);
    add_kept(now);
    start(Part::due);
    add_paid(day, day, 1);
    start(Part::called);
    if (const std::optional<Collateral>& collateral = terms.collateral) {
        const bool nets = collateral->payments == MarginPayments::netted;
        add_kept(call);
        add_paid(days_[call], days_[call], 1);
        if (nets) add_paid(days_[call], day - 1, -1);
        item.their_threshold =
            static_cast<float>(collateral->threshold + collateral->minimum_transfer);
        item.own_threshold =
            static_cast<float>(collateral->own_threshold + collateral->minimum_transfer);
        item.cushion = static_cast<float>(collateral->independent_amount);
        item.follows_payments = nets || call == now ? 1 : 0;
    }
    start(Part::discount);
    const double factor = curves_.discount(0)(static_cast<rates::Day>(day));
    add_term(1, dynamics_.bond(0, day, 0), no_factor,
             {Source::Kind::discount, 0, 0, static_cast<std::uint32_t>(date), 0,
              static_cast<float>(factor)});
    start(Part::part_count);

    for (int side = 0; side < 2 && terms.credit; ++side) {
        if (date + side == 0 || date + side == dates.profile.size()) continue;
        item.losses[side] =
            static_cast<float>(terms.credit->loss(dates.times[dates.profile[date + side - 1].now],
                                                  dates.times[dates.profile[date + side].now]) /
                               2);
    }
    code.items.push_back(item);
    if (code.terms.size() <= limits::exposure_terms) return;
    throw FieldError("netting_set",
                     fmt::format("its running coupons and options on all its dates are more than "
                                 "{}: lower --dates",
                                 limits::exposure_terms));
}

void SetProgram::add_kept(std::size_t time) {
    const double day = days_[time];
    for (std::uint32_t place = 0; place < groups_.size(); ++place) {
        const Group& group = groups_[place];
        if (group.gate >= 0 && day < rights_[group.gate].right->exercises.front().day) continue;
        Exponent rate;
        rate.add(day, dynamics_.rate_state(group.currency), 1);
        const int count =
            group.collapse.bonds_needed(time, std::sqrt(dynamics_.covariance(rate, rate)));
        for (int which = 0; which < count; ++which) {
            const Collapse::Bond bond = group.collapse.bond(time, count, which);
            add_term(
                bond.weight, dynamics_.bond(group.currency, day, bond.loading),
                exercised_within(group.gate, -1, day),
                {Source::Kind::bond, static_cast<std::uint8_t>(count),
                 static_cast<std::uint8_t>(which), place, static_cast<std::uint32_t>(time), 1});
        }
    }
    for (const std::uint32_t place : running_[time]) add_bucket(place, day, 1);
    for (std::uint32_t gate = 0; gate < rights_.size(); ++gate) {
        const Held& held = rights_[gate];
        if (time >= held.values.size()) continue;
        Exponent unit;
        dynamics_.add_payment(held.right->underlying.currency, held.horizon, day, 1, unit);
        gaussian::Factor factor = exercised_within(static_cast<int>(gate), day, gaussian::never);
        factor.lookup = held.values[time];
        add_term(1, unit, factor,
                 {Source::Kind::right, 0, 0, gate, 0, static_cast<float>(held.weight)});
    }
}

void SetProgram::add_paid(double from, double until, float scale) {
    const auto day_of = [&](std::uint32_t place) { return buckets_.kinds[place].pay; };
    for (auto place = std::ranges::lower_bound(by_payment_, from, {}, day_of);
         place != by_payment_.end() && day_of(*place) <= until; ++place)
        add_bucket(*place, day_of(*place), scale);
    for (const Held& held : rights_) {
        for (std::size_t k = 0; k < held.right->exercises.size() && !held.buckets.empty(); ++k) {
            const rates::Day day = held.right->exercises[k].day;
            if (day < from || day > until) continue;
            for (const std::uint32_t place : held.buckets) add_bucket(place, day, scale, day - 1);
        }
    }
}

void SetProgram::add_bucket(std::uint32_t place, double day, float scale, rates::Day after) {
    const Bucket& bucket = buckets_.kinds[place];
    if (bucket.half >= 0) return add_half(place, day, scale);
    gaussian::Factor factor = no_factor;
    if (bucket.gate >= 0) {
        const rates::Day first = rights_[bucket.gate].right->exercises.front().day;
        factor = exercised_within(bucket.gate, std::max({after, bucket.after, first - 1}),
                                  std::min<double>(bucket.entry, day));
        if (factor.until <= factor.after) return;
    }
    add_term(buckets_.weights[place], bucket.exponent(dynamics_, day), factor,
             {Source::Kind::bucket, 0, 0, place, 0, scale});
}

SetProgram::Exchange SetProgram::exchange_of(const Bucket& bucket, double day) const {
    const Buckets::Option& option = buckets_.options[bucket.half / 2];
    const int received = option.sign * buckets_.weights[option.buckets[0]] > 0 ? 0 : 1;
    const Bucket& asset = buckets_.kinds[option.buckets[received]];
    const Bucket& strike = buckets_.kinds[option.buckets[1 - received]];
    const double seen = std::min<double>(day, option.expiry);
    Exponent ratio = asset.exponent(dynamics_, seen);
    const Exponent paid = strike.exponent(dynamics_, seen);
    const double drift =
        (dynamics_.covariance(paid, paid) - dynamics_.covariance(ratio, ratio)) / 2;
    ratio.add(paid, -1);
    Exponent at_expiry = asset.exponent(dynamics_, option.expiry);
    at_expiry.add(strike.exponent(dynamics_, option.expiry), -1);
    const double variance =
        std::max(option.variance_ratio * (dynamics_.covariance(at_expiry, at_expiry) -
                                          dynamics_.covariance(ratio, ratio)),
                 least_variance);
    const double moneyness = std::log(-buckets_.weights[option.buckets[received]] /
                                      buckets_.weights[option.buckets[1 - received]]);
    return {received, ratio, at_expiry, moneyness + drift, variance};
}

/// Margrabe's formula: each half counts by the chance of exercise under its own measure. Only a
/// move of the variance v changes the sum through those chances, by the received half's φ(d) / 2√v.
void SetProgram::add_half(std::uint32_t place, double day, float scale) {
    const Bucket& bucket = buckets_.kinds[place];
    const Exchange exchange = exchange_of(bucket, day);
    const bool is_received = bucket.half % 2 == exchange.received;
    const double deviation = std::sqrt(exchange.variance);
    gaussian::Factor factor = no_factor;
    factor.lookup = {form_of(exchange.moneyness + (is_received ? 0.5 : -0.5) * exchange.variance,
                             exchange.ratio, 1 / deviation),
                     0, -1};
    const Exponent exponent = bucket.exponent(dynamics_, day);
    add_term(buckets_.weights[place], exponent, factor,
             {Source::Kind::bucket, 0, 0, place, 0, scale});
    if (inputs_ != Inputs::noises || !is_received || exchange.variance == least_variance) return;
    factor.lookup.nodes = -2;
    const double vega = scale * buckets_.weights[place] / (2 * deviation) *
                        buckets_.options[bucket.half / 2].variance_ratio;
    add_term(0, exponent, factor,
             {Source::Kind::vega, 0, 0, place,
              static_cast<std::uint32_t>(StateTree::provisional_row(day, 0, 1)),
              static_cast<float>(vega)});
}

void SetProgram::add_term(double weight, const Exponent& exponent, const gaussian::Factor& factor,
                          Source source) {
    const bool has_factor = factor.gate >= 0 || factor.lookup.nodes != 0;
    code.terms.push_back(
        {static_cast<float>(weight * source.scale),
         form_of(-dynamics_.covariance(exponent, exponent) / 2, exponent, std::numbers::log2e),
         has_factor ? static_cast<int>(code.factors.size()) : -1});
    if (has_factor) code.factors.push_back(factor);
    sources_.push_back(source);
}

gaussian::Form SetProgram::form_of(double constant, const Exponent& exponent, double scale) {
    const auto first = static_cast<unsigned>(code.loadings.size());
    for (const Exponent::Part& part : exponent.parts())
        code.loadings.push_back(
            {StateTree::provisional_row(part.day, part.state, dynamics_.states()),
             static_cast<float>(scale * part.size)});
    return {static_cast<float>(scale * constant), first,
            static_cast<unsigned>(exponent.parts().size())};
}

SetProgram::Adjoints SetProgram::pull_back(const float* sums, std::size_t copies,
                                           std::size_t stride, double paths) const {
    Adjoints result = {std::vector<double>(buckets_.kinds.size() * copies),
                       std::vector<double>(rights_.size() * copies),
                       std::vector<double>(dates_ * copies)};
    std::vector<Collapse::Adjoint> bonds;
    bonds.reserve(groups_.size());
    for (const Group& group : groups_) bonds.emplace_back(group.collapse, copies);
    std::vector<double> adjoint(copies);
    for (const Source& source : sources_) {
        const double scale = source.scale / paths;
        for (std::size_t i = 0; i < copies; ++i) adjoint[i] = scale * sums[i * stride];
        ++sums;
        if (source.kind == Source::Kind::vega) continue;
        if (source.kind == Source::Kind::bond) {
            bonds[source.index].add(source.time, source.count, source.which, adjoint);
            continue;
        }
        std::vector<double>& list = source.kind == Source::Kind::bucket  ? result.buckets
                                    : source.kind == Source::Kind::right ? result.rights
                                                                         : result.discounts;
        for (std::size_t i = 0; i < copies; ++i) list[source.index * copies + i] += adjoint[i];
    }
    for (std::size_t place = 0; place < groups_.size(); ++place) {
        const std::vector<double> entries = std::move(bonds[place]).of_entries();
        for (std::size_t entry = 0; entry < entries.size() / copies; ++entry) {
            double* bucket = &result.buckets[(groups_[place].last_bucket - entry) * copies];
            for (std::size_t i = 0; i < copies; ++i) bucket[i] += entries[entry * copies + i];
        }
    }
    return result;
}

void SetProgram::pull_back_variances(const gaussian::Set& placed, const gaussian::Tree& tree,
                                     const float* sums, std::size_t stride, double paths,
                                     VarianceAdjoint& variances) const {
    ReplicateMeans adjoint = {};
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        for (std::size_t r = 0; r < replicates; ++r) adjoint[r] = sums[r * stride + i];
        if (const Source& source = sources_[i]; source.kind == Source::Kind::vega) {
            const Exchange exchange = exchange_of(buckets_.kinds[source.index],
                                                  StateTree::day_of(source.time, call_fraction_));
            variances.add(exchange.at_expiry, source.scale / paths, adjoint);
            variances.add(exchange.ratio, -source.scale / paths, adjoint);
            continue;
        }
        const gaussian::Term& term = placed.terms[i];
        Exponent exponent;
        for (const gaussian::Loading& loading :
             std::span(placed.loadings)
                 .subspan(term.exponent.first_loading, term.exponent.loadings))
            exponent.add(
                StateTree::day_of(tree.nodes[loading.row / tree.states].counter, call_fraction_),
                loading.row % tree.states, std::numbers::ln2 * loading.size);
        variances.add(exponent, -term.weight / (2 * paths), adjoint);
    }
}

}  // namespace ulam::exposure
