#pragma once

#include "engine/risk/assessment.hpp"

namespace ulam::risk {

/// The trades, factors and dates of a run.
struct Scope {
    /// Refuses, in `assessment.base`, the trades whose spots have no history, and fills in what
    /// else the assessment says of its scope. Throws `InputError` if no trade or move is left.
    Scope(std::span<const Trade> book, const Market& market,
          std::span<const FactorHistory> histories, const Request& request, Assessment& assessment);

    std::vector<Trade> trades;
    /// Of each of `trades` in the book.
    std::vector<std::size_t> places;
    std::optional<Panel> panel;
    /// The panel's moves that are used.
    std::size_t first = 0;
    std::size_t count = 0;
    /// How many, ending with the last of those, are backtested, and each from how many before it.
    std::size_t tested = 0;
    std::size_t test_window = 0;
};

}  // namespace ulam::risk
