#pragma once

#include "engine/risk/history.hpp"
#include "engine/scenarios/stress.hpp"

namespace ulam::risk {

/// The move of every factor of a book from the close of `from` to that of `to`, as one scenario
/// that strikes today. A date with no close takes the one before. `base` is the book's valuation
/// today. `notes` get the risks that the history cannot move, and what was done with its gaps.
/// Throws `InputError` if the history does not cover the dates or the spots of a priced trade.
NamedScenario replay(std::span<const Trade> trades, const Market& market, const Valuation& base,
                     std::span<const FactorHistory> histories, Date from, Date to,
                     std::vector<std::string>& notes, std::vector<std::string>& warnings);

}  // namespace ulam::risk
