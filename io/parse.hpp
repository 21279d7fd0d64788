#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/time.hpp"

namespace ulam::io {

enum class Mark : std::uint8_t { unknown, decimal, thousands };

/// What a file means by `1.234` and by `1,234`. Every other number speaks for itself.
struct Notation {
    Mark point = Mark::decimal;
    Mark comma = Mark::unknown;
};

struct Number {
    enum class Status : std::uint8_t { invalid, ambiguous, valid };

    Status status = Status::invalid;
    /// Finite. A percentage is already divided by 100.
    double value = 0;
    bool percentage = false;
};

/// Reads `-1.5e3`, `1,5`, `1,234.5`, `1 234,5`, `(100)`, `$100` and `20%`.
Number parse_number(std::string_view text, Notation notation);

/// '.' or ',' if `text` is a number that can be read only with that decimal mark.
std::optional<char> decimal_mark_shown(std::string_view text);

/// Reads `2027-03-19`, `20270319`, `19 Mar 2027`, `19.03.2027`, `3/19/2027` and the like.
/// Nothing if it is no date, or could be either of two.
std::optional<Date> parse_date(std::string_view text);

struct DateReadings {
    Date day_first;
    Date month_first;
};

/// The two dates that a text like `03/04/2027` could be.
std::optional<DateReadings> ambiguous_date(std::string_view text);

}  // namespace ulam::io
