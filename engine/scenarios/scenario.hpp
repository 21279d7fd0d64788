#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "models/fields.hpp"

namespace ulam {

/// A part of the market that scenarios move. It reaches a trade's own quotes too. Factors that
/// reach the same number add up, or compound if they are relative.
struct Factor {
    enum class Kind : std::uint8_t {
        spot,          ///< S becomes S·(1 + shock)
        vol,           ///< each implied σ, and Heston's √v0 and √theta, become σ + shock
        relative_vol,  ///< they become σ·(1 + shock), before any `vol` is added
        rate,          ///< each zero rate becomes r + shock
    };
    Kind kind = Kind::spot;
    /// An underlying, or for a rate a currency. Empty means all of them.
    std::string name = {};

    bool operator==(const Factor&) const = default;
};

/// What stays put on a volatility surface when the spot moves.
enum class Sticky : std::uint8_t { strike, moneyness };

constexpr Words<Sticky, 2> words(Sticky /*tag*/) {
    return {{{"strike", Sticky::strike}, {"moneyness", Sticky::moneyness}}};
}

/// Shocks that strike at once, today.
struct ScenarioSet {
    std::vector<Factor> factors;
    /// By scenario, then factor.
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
