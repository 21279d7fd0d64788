#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/base/fields.hpp"
#include "models/dates/time.hpp"

namespace ulam::io {

enum class Mark : std::uint8_t { unknown, decimal, thousands };

enum class DateOrder : std::uint8_t { day_first, month_first };

constexpr Words<DateOrder, 2> words(DateOrder /*tag*/) {
    return {{{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}}};
}

/// What a file means by `1.234`, `1,234` and `03/04/2027`. Every other value speaks for itself.
struct Notation {
    Mark point = Mark::decimal;
    Mark comma = Mark::unknown;
    std::optional<DateOrder> date_order = {};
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
/// Reads `25bp` or `-10 bps` as a fraction, and nothing else.
std::optional<double> basis_points(std::string_view text, Notation notation);

/// '.' or ',' if `text` is a number that can be read only with that decimal mark.
std::optional<char> decimal_mark_shown(std::string_view text);

/// Reads `2027-03-19`, `20270319`, `19 Mar 2027`, `19.03.2027`, `3/19/2027` and the like.
/// Nothing if it is no date, or could be either of two and there is no `order`.
std::optional<Date> parse_date(std::string_view text, std::optional<DateOrder> order = {});

/// The order that the cells of a file show with dates like `03/19/2027`, if they all agree.
std::optional<DateOrder> date_order_shown(std::string_view text);

/// Reads `09:30`, `9:30:15` and `4:00 PM`. A time zone is not read.
std::optional<TimeOfDay> parse_time_of_day(std::string_view text);

/// A date as above, and then a time of day other than midnight: `2027-03-19T09:30`.
std::optional<DateTime> parse_date_time(std::string_view text, std::optional<DateOrder> order = {});

/// Without any time of day at its end.
std::string_view date_part(std::string_view text);

struct DateReadings {
    Date day_first;
    Date month_first;
};

/// The two dates that a text like `03/04/2027` could be.
std::optional<DateReadings> ambiguous_date(std::string_view text);

}  // namespace ulam::io
