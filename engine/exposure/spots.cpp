#include "engine/exposure/spots.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace ulam::exposure {
namespace {

constexpr std::size_t most_spots_together = 16;
constexpr std::size_t most_spot_floats = std::size_t{64} << 20;

std::string bytes_of(const std::vector<double>& numbers) {
    return std::string(reinterpret_cast<const char*>(numbers.data()),
                       numbers.size() * sizeof(double)) +
           '|';
}

std::string bytes_of(const std::vector<ir::Curve::Node>& nodes) {
    std::vector<double> numbers;
    for (const ir::Curve::Node& node : nodes)
        numbers.insert(numbers.end(), {node.time, node.quote});
    return bytes_of(numbers);
}

/// A key that is equal for recordings of one underlying that make the same paths.
std::string key_of_paths(const Underlying& underlying, const ir::Inputs& inputs) {
    std::string key =
        fmt::format("{} {} ", underlying.model.index(), underlying.name) + bytes_of(inputs.quotes);
    for (const ir::Curve& curve : inputs.curves) key += bytes_of(curve.nodes);
    for (const ir::SharedTable& table : inputs.tables)
        key += fmt::format("{}", fmt::ptr(table.get()));
    return key;
}

}  // namespace

std::vector<SpotGroup> spot_groups(std::span<const Member> members, const Dates& dates,
                                   const Settings& settings, Planner& planner) {
    std::vector<SpotGroup> groups;
    std::map<std::string, std::size_t> by_paths;
    std::map<std::string, int> uses_of_name;
    for (const Member& member : members) {
        if (!member.formula) continue;
        const Market& market = member.position.market;
        const Underlying& underlying = market.underlyings.front();
        const Recording spot = watch_spots(market, dates.times.back(), planner.tables()).recording;
        const auto [entry, is_new] = by_paths.emplace(
            market.currency + key_of_paths(underlying, spot.inputs), groups.size());
        if (is_new) {
            const ir::Curve rate = rate_curve(market.rate.value(), market.timeline(), "rate");
            groups.push_back({&market, Needs(spot, settings.steps_per_year),
                              market.currency + bytes_of(rate.nodes) +
                                  std::to_string(uses_of_name[underlying.name]++)});
        }
        SpotGroup& group = groups[entry->second];
        group.trades.push_back(&*member.formula);
        group.indices.push_back(member.index);
        if (member.formula->needs_expiry(dates))
            group.needs.times.push_back(member.formula->expiry);
    }
    std::sort(groups.begin(), groups.end(), [](const SpotGroup& a, const SpotGroup& b) {
        return std::tie(a.company, a.market->underlyings.front().name) <
               std::tie(b.company, b.market->underlyings.front().name);
    });
    return groups;
}

Spots trace_spots(std::span<const SpotGroup> groups, const Dates& dates, const JointMarket& joint,
                  Planner& planner) {
    Market market = *groups.front().market;
    market.underlyings.clear();
    std::set<int> marks;
    for (const SpotGroup& group : groups.first(std::min(groups.size(), most_spots_together))) {
        const std::vector<int> own = formula_marks(group.trades, dates, joint.times);
        std::set<int> more = marks;
        more.insert(own.begin(), own.end());
        const std::size_t floats = (market.underlyings.size() + 1) * more.size() * joint.paths;
        const bool goes_alone = joint.drivers.converts_itself(*group.market) ||
                                joint.drivers.converts_itself(*groups.front().market);
        if (!marks.empty() &&
            (goes_alone || group.company != groups.front().company || floats > most_spot_floats))
            break;
        marks = std::move(more);
        market.underlyings.push_back(group.market->underlyings.front());
    }
    market.correlation = joint.drivers.correlation_of(market.underlyings);
    const Market simulated = joint.drivers.as_simulated(market);
    return {groups.first(market.underlyings.size()),
            Trace(watch_spots(simulated, dates.times.back(), planner.tables()), simulated,
                  {marks.begin(), marks.end()}, joint, planner),
            ConversionPaths::rate(market, dates, joint, planner)};
}

}  // namespace ulam::exposure
