#pragma once

#include <span>

#include "engine/device.hpp"
#include "engine/plan.hpp"
#include "engine/results.hpp"
#include "models/trade.hpp"

namespace ulam {

class Team;

struct Workshop {
    Planner& planner;
    Device& device;
    /// For planning.
    unsigned threads = 1;
    OnProgress on_progress = nullptr;
    /// Those who share the work, if any do.
    Team* team = nullptr;

    [[nodiscard]] Workshop reporting_to(OnProgress other) const {
        return {planner, device, threads, std::move(other), team};
    }
};

/// Prices a book in batches of bounded size. A bad trade is refused and the rest are priced.
/// `settings` must have been checked. Throws `MachineError`.
Valuation price_book(std::span<const Trade> trades, const Market& market, const Settings& settings,
                     const Workshop& workshop);

}  // namespace ulam
