#pragma once

#include "io/ore/leg.hpp"

/// ORE gives each leg its own schedule and payment rules, and Ulam gives a trade one set for all.
/// These search for a set that lays out the very same days, so no likeness of rules is assumed.
namespace ulam::io::ore {

struct PeriodFit {
    PeriodTerms terms;
    /// Not rolled.
    Date start;
    Date end;
};

/// Terms that give each of `legs`, at its own frequency, its days of accrual and of payment.
/// `holidays` are those that the product adds to its calendar.
std::optional<PeriodFit> find_periods(std::span<const LegDates> legs,
                                      const Calendar& holidays = {});
/// The same, but it throws `NodeError` for the element that is in the way.
PeriodFit fit_periods(std::span<const LegDates> legs, const Calendar& holidays = {});

}  // namespace ulam::io::ore
