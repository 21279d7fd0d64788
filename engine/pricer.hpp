#pragma once

#include <span>

#include "engine/device.hpp"
#include "engine/plan.hpp"
#include "engine/results.hpp"
#include "models/trade.hpp"

namespace ulam {

/// Prices a book in batches of bounded size. A bad trade is refused and the rest are priced.
/// Throws `InputError` for bad settings, and `MachineError`.
Valuation price_book(std::span<const Trade> trades, const Market& market, const Settings& settings,
                     Planner& planner, Device& device, const OnProgress& on_progress = nullptr);

}  // namespace ulam
