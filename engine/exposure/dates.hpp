#pragma once

#include <span>
#include <vector>

#include "engine/exposure/netting.hpp"
#include "models/market.hpp"
#include "models/payoff/recording.hpp"

namespace ulam::exposure {

/// When a netting set is valued.
struct Dates {
    /// A date of the profile and that of its last margin call, as positions in `times`.
    struct Date {
        std::size_t now;
        std::size_t call;
    };

    /// `shown` are the times of the profile, rising from today.
    Dates(std::span<const double> shown, double margin_period);

    /// The times of valuation in years, rising from today.
    std::vector<double> times;
    std::vector<Date> profile;
};

/// When a set's trades pay, in years.
struct Lives {
    /// The last payment of each trade that has one.
    std::vector<double> maturities;
    bool has_stocks = false;
    /// Only for a set with rate products, whose profile is on whole days: their main payments,
    /// unless the request has dates.
    std::optional<std::vector<double>> payments = {};
};

/// Throws `InputError` for a bad schedule, or if so many `paths` would not fit in memory.
Dates dates_of(Lives lives, const NettingSet& set, const Request& request, const Market& market,
               std::size_t paths, std::vector<std::string>& warnings);

/// What one simulation asks of the grid that it shares.
struct Needs {
    Needs(const Recording& recording, std::optional<double> steps_per_year);

    std::vector<double> times;
    /// Dates that only stand for any time. Each may move back to a near step, or else a book of
    /// Americans would need a step for every date of every trade.
    std::vector<double> loose_times;
    double horizon = 0;
    double longest_step = 0;
    /// Those that are not its spots' or its short rates' Brownian motions.
    std::vector<std::uint32_t> streams;
};

/// The set's grid: today, then each step's end. Throws `FieldError` if there are too many steps.
std::vector<double> joint_times(std::span<const Needs* const> needs, std::span<const double> dates);

/// The position of the last of `times` that is not after `time`.
int step_at(std::span<const double> times, double time);

}  // namespace ulam::exposure
