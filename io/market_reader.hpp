#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/node.hpp"
#include "models/market.hpp"

namespace ulam::io {

inline constexpr std::array<std::string_view, 5> market_fields{"date", "rate", "underlyings",
                                                               "correlation", "currency"};

struct BadUnderlying {
    /// Empty if it has none.
    std::string name;
    /// "FILE:LINE: field: cause".
    std::string message;
};

/// A checked market, and the parts that were left out of it.
struct MarketReading {
    Market market = {};
    std::vector<BadUnderlying> bad_underlyings = {};
    /// "FILE:LINE: correlation: cause".
    std::optional<std::string> bad_correlation = {};
};

/// `date` takes the place of the market's own. Throws `InputError` for a fault that every trade
/// would share.
MarketReading read_market(const Node& object, std::string_view file, std::optional<Date> date);

}  // namespace ulam::io
