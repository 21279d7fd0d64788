#pragma once

#include "api/engine.hpp"
#include "cpu_ref/check.hpp"

namespace ulam {

/// Tight enough that, in a book of this size, an error of 0.5% stands out from the noise.
Tolerance validation_tolerance(std::size_t trades);

/// One of a book of so many `trades`.
cpu_ref::Check check_price(const Price& price, cpu_ref::Reference reference, std::size_t trades);

/// Puts each price of `valuation` beside QuantLib's.
///
/// The threshold gives a right book a 1% chance of any trade exceeding it, if errors are normal.
/// Far in the tails they are not, so a trade that exceeds it is priced again on more and
/// independent paths. That run decides, and a warning added to the price tells of it.
cpu_ref::Checks validate(std::span<const Trade> trades, const Market& market,
                         const Settings& settings, Engine& engine, Valuation& valuation,
                         const OnProgress& on_progress = nullptr);

}  // namespace ulam
