#pragma once

#include "io/ore/schedule.hpp"

namespace ulam::io::ore {

/// The notional of each period between `dates`, by a leg's `Notionals` and `Amortizations`. The day
/// from which an amount holds rolls as the schedule's do. Throws `NodeError`.
std::vector<double> notionals_in(const Elements& leg, std::span<const Date> dates,
                                 const BusinessDays& days, Roll roll);

}  // namespace ulam::io::ore
