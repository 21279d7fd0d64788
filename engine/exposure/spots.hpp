#pragma once

#include "engine/exposure/conversion_paths.hpp"
#include "engine/exposure/members.hpp"

namespace ulam::exposure {

/// Trades that are valued by formula on one simulated spot.
struct SpotGroup {
    const Market* market;
    Needs needs;
    /// Groups of one `company` have the same currency and rate, and different names.
    std::string company;
    std::vector<const FormulaTrade*> trades = {};
    /// The positions of `trades` in the book.
    std::vector<std::size_t> indices = {};
};

/// The formula trades, grouped by spot. The groups are sorted by company, then name.
std::vector<SpotGroup> spot_groups(std::span<const Member> members, const Dates& dates,
                                   const Settings& settings, Planner& planner);

/// The spots of a few groups, one an output. Simulated together, they share the cost of the draws.
struct Spots {
    std::span<const SpotGroup> groups;
    Trace trace;
    std::optional<ConversionPaths> conversion = {};
};

/// One trace of the first few of `groups`: at least one.
Spots trace_spots(std::span<const SpotGroup> groups, const Dates& dates, const JointMarket& joint,
                  Planner& planner);

}  // namespace ulam::exposure
