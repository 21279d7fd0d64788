#pragma once

#include <array>
#include <functional>
#include <vector>

#include "cpu_ref/paths.hpp"

/// Options that can be exercised on dates, on any number of assets.
namespace ulam::cpu_ref {

/// The dates from today on, and then `expiry`.
std::vector<double> exercise_times(const Schedule& exercises, double expiry,
                                   const QuantLibMarket& market);

struct Exercisable {
    /// Increasing. The first may be today, and the last is the expiry.
    std::vector<double> times;
    OptionType option;
    double strike;
    /// What the option is on.
    std::function<double(Spots)> level;
    /// What else of the spots says most about the value of waiting.
    std::function<std::array<double, 2>(Spots)> runners_up;
    /// As for a `PathPayoff`.
    double size;
    bool bounded;
};

/// The best of the dates, for a market that `is_certain`.
Reference exercise_on_forwards(const Exercisable& terms, const QuantLibMarket& market);

/// By QuantLib's operator for two lognormal assets.
Reference exercise_on_two_asset_grid(const Exercisable& terms, const QuantLibMarket& market,
                                     const Effort& effort);

/// By a rule that is fitted as Longstaff and Schwartz do, on paths that are then thrown away. No
/// rule is the best, so the value is low. Its `bias` estimates by how much, and is not a bound.
Reference exercise_by_regression(const Exercisable& terms, const QuantLibMarket& market,
                                 const Effort& effort);

/// The best of those three that applies.
Reference exercise_on_dates(const Exercisable& terms, const QuantLibMarket& market,
                            const Effort& effort);

}  // namespace ulam::cpu_ref
