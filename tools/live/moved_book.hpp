#pragma once

#include "engine/scenarios/stress.hpp"
#include "tools/live/stage.hpp"

namespace ulam::live {

/// Moves of every spot, volatility, rate and correlation, and calendar days that then pass. Each
/// is what the column of its name is in a file of scenarios.
struct Sliders {
    double spot = 0;
    double vol = 0;
    double rate = 0;
    double correlation = 0;
    int days = 0;

    [[nodiscard]] NamedScenario scenario() const;
};

/// A book as it would stand after the sliders' moves, for its Greeks. Its levels stay where they
/// were struck, and its fixings meanwhile are at the moved spots.
struct MovedBook {
    /// Throws `InputError`.
    MovedBook(std::span<const Trade> book, const Market& today, const Sliders& sliders);

    /// Without those that have expired meanwhile, or that are left out.
    std::vector<Trade> trades;
    Market market;
    /// The trades that would be struck afresh on the moved market.
    Refusals left_out;
};

/// The trades, of which each that has no start is given today, if it is then the same trade. Only a
/// trade with a start has a past, once days have passed.
std::vector<Trade> struck_today(std::span<const Trade> trades, Market market, Engine& engine);

}  // namespace ulam::live
