#pragma once

#include <string>
#include <string_view>

#include "api/engine.hpp"

namespace ulam {

/// The price of one unit, in the trade's currency.
struct Target {
    double value = 0;
    /// If so, `value` is a share of the trade's `notional`.
    bool of_notional = false;
};

struct Solution {
    /// As the trade spells it.
    std::string term;
    double value = 0;
    /// The price's error over its slope in the term.
    double std_error = 0;
    double target = 0;
    /// With the term at `value`.
    Price price = {};
};

/// The value of a numeric field, script parameter or own quote at which the trade has the target
/// price. The search starts from the trade's value, on one set of paths. Newton's steps then
/// take the root to the tolerance.
/// Throws `FieldError` if there is no such term or value, and what `Engine::price` throws.
Solution solve(const Trade& trade, std::string_view term, Target target, const Market& market,
               const Settings& settings, Engine& engine);

}  // namespace ulam
