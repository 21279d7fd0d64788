#pragma once

#include "models/market_index.hpp"

namespace ulam {

/// As written. A stock has none.
std::optional<Time> expiry_of(const Terms& terms);

/// Makes a trade's own, checked market plain: its times in years, and its rates Actual/365.
/// `rate_days` is the day count of its `rate`.
void make_plain(Market& market, DayCount rate_days);

/// Leaves the terms of a built-in product with times in years and nothing in the past.
/// Throws `FieldError`.
void bring_to_today(Position& position);

}  // namespace ulam
