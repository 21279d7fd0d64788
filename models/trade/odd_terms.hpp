#pragma once

#include "models/trade/trade.hpp"

namespace ulam {

/// The mean variance a year of the one underlying of a trade's `own` market, until `years`. Throws
/// `FieldError`.
double variance_a_year(const Market& own, double years);

/// Warns of terms that are valid, but look like percentages written without their sign, or like a
/// volatility in place of a variance. `own` is the trade's market.
void warn_of_odd_terms(const Trade& trade, const Market& own, std::vector<std::string>& warnings);

}  // namespace ulam
