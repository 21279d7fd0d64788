#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/payoff.hpp"

namespace ulam::io {

/// A listed US option.
struct OptionSymbol {
    /// As in SPXW, which is one of those of SPX.
    std::string root;
    Date date;
    OptionType option = OptionType::call;
    double strike = 0;

    [[nodiscard]] std::string underlying() const;
    /// It is on an index, and so settles in cash and is European.
    [[nodiscard]] bool is_european() const;
    /// A corporate action has changed what it delivers, as the digit in AAPL1 says.
    [[nodiscard]] bool is_adjusted() const;
    /// In New York: at the open for the morning roots, and on Friday if it is dated Saturday.
    [[nodiscard]] Time expiry() const;
};

/// Reads the OCC's `AAPL  250417C00220000`, brokers' `-AAPL250417C220`, `.AAPL250417C220.5` and
/// `AAPL 04/17/2025 220.00 C`, and the old CBOE's `11 Jan 1075.00 (SPXW1128A1075-E)`.
std::optional<OptionSymbol> parse_option_symbol(std::string_view text);

}  // namespace ulam::io
