#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "models/market.hpp"
#include "models/trade/trade.hpp"

namespace ulam {

/// A number of a trade that can be changed.
struct NumericTerm {
    std::string name;
    /// Nothing if the trade leaves it out, or has a list of different values.
    std::optional<double> value;
    std::function<void(double)> set;
};

/// Its product's numbers, its script's, and its own quotes, which start from the market's.
/// They refer to `trade`. Throws `FieldError`.
std::vector<NumericTerm> numeric_terms(Trade& trade, const Market& whole_market);

}  // namespace ulam
