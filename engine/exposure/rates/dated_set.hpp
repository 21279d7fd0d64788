#pragma once

#include "engine/exposure/rates/rate_sets.hpp"

namespace ulam::exposure {

/// A set with members, and when it is valued. All of its fields choose its paths.
struct DatedSet {
    const RateSet* set;
    const NettingSet* terms;
    Dates dates;
    /// For a set that has other trades too: the times of their steps in years, rising from 0, and
    /// the places among the curves' of currencies that they need simulated.
    std::vector<double> joint_times = {};
    std::vector<std::size_t> other_currencies = {};

    /// The places of all that are simulated, rising from the reporting one.
    [[nodiscard]] std::vector<std::size_t> currencies() const;
    /// That of its last date or of its members' last payment, in years.
    [[nodiscard]] double last_time() const;
    /// The power of two of days that its paths are built over.
    [[nodiscard]] rates::Day root() const;
    /// The part of a day after which its margin calls are.
    [[nodiscard]] double call_fraction() const;
    /// Each of `dates.times`, as a whole day or that of a margin call.
    [[nodiscard]] std::vector<double> days() const;
};

/// Times that are this close, in days, are one node of the paths.
inline constexpr double same_day = 0x1p-19;

}  // namespace ulam::exposure
