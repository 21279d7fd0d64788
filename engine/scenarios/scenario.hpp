#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/market/shift.hpp"

namespace ulam {

/// A part of the market that scenarios move. It reaches a trade's own quotes too. Factors that
/// reach the same number add up, or compound if they are relative.
struct Factor {
    /// Any but `parameter` and `conversion`. A quanto's two kinds name its currency pair.
    using Kind = FactorKind;

    Kind kind = Kind::spot;
    /// An underlying, or a currency for a rate or for the volatility of its rates. A spot may also
    /// name a pair of the market's currencies, and then moves that exchange rate wherever it is
    /// used. Empty means all of them, which for spots leaves exchange rates alone unless the book
    /// is on nothing else.
    std::string name = {};
    /// The tenor in years, or 0 for all. The moves of one curve or surface at several tenors are
    /// joined by lines, and are flat beyond the first and the last.
    double tenor = 0;
    /// For a correlation: the other underlying. Empty means all.
    std::string other = {};

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the comparison with 0 for one.
    auto operator<=>(const Factor&) const = default;
};

/// Shocks that strike at once, today.
struct ScenarioSet {
    std::vector<Factor> factors;
    /// The shocks, by scenario, then factor.
    std::vector<double> shocks;
    /// Empty, or for each scenario the calendar days that then pass. Meanwhile the market stands
    /// still: fixings take the shocked spots, and cash that is paid counts in the P&L.
    std::vector<double> days = {};
    Sticky sticky = Sticky::strike;

    [[nodiscard]] std::size_t size() const {
        return factors.empty() ? days.size() : shocks.size() / factors.size();
    }
    [[nodiscard]] std::span<const double> row(std::size_t scenario) const {
        return std::span(shocks).subspan(scenario * factors.size(), factors.size());
    }
};

/// Throws `InputError` if sizes do not fit, a number is not finite, a relative shock is below
/// −100%, or days are negative.
void check(const ScenarioSet& scenarios);

}  // namespace ulam
