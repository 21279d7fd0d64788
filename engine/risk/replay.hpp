#pragma once

#include "engine/risk/history.hpp"
#include "engine/scenarios/stress.hpp"

namespace ulam::risk {

struct Replay {
    NamedScenario scenario;
    /// The book's factors that the history lacks.
    std::vector<Factor> unmoved = {};
    /// On those, and on the history's gaps. Each starts with the scenario's name.
    std::vector<std::string> notes = {};
    std::vector<std::string> warnings = {};
};

/// The move of every factor of a book from the close of `from` to that of `to`, as one scenario
/// that strikes today. A date with no close takes the one before. `base` is the book's valuation
/// today. Throws `InputError` if the history does not cover the dates or the spots of a priced
/// trade.
Replay replay(std::span<const Trade> trades, const Market& market, const Valuation& base,
              std::span<const FactorHistory> histories, Date from, Date to);

}  // namespace ulam::risk
