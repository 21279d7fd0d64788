#pragma once

#include "engine/risk/assessment.hpp"

namespace ulam::risk {

/// The trades, factors and dates of a run.
struct Scope {
    /// Refuses, in `assessment.base`, the trades whose spots have no history, or whose spots or
    /// volatilities are stale or frozen, and fills in what else the assessment says of its scope.
    /// Throws `InputError` if no trade or move is left, or if the prices or a rate are stale.
    Scope(std::span<const Trade> book, const Market& market,
          std::span<const FactorHistory> histories, const Request& request, Assessment& assessment);

    /// The first of the moves that give the VaR as it stood on the panel's date `end`.
    [[nodiscard]] std::size_t first_before(std::size_t end) const {
        return test_window ? end - *test_window : first;
    }

    std::vector<Trade> trades;
    /// The position of each of `trades` in the book.
    std::vector<std::size_t> places;
    std::optional<Panel> panel;
    /// The panel's moves that are used.
    std::size_t first = 0;
    std::size_t count = 0;
    /// The earliest move that the request's dates allow.
    std::size_t earliest = 0;
    /// The factors that reach the trades and have no history.
    std::vector<Factor> unmoved;
    /// How many moves, ending with the last of those, are backtested.
    std::size_t tested = 0;
    /// How many moves before each tested one give its VaR. Without it, all from `first` do.
    std::optional<std::size_t> test_window;
};

}  // namespace ulam::risk
