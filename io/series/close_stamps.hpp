#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "models/dates/time.hpp"

/// Finds the trading day of closes that are stamped with a time, often on another clock than their
/// market's. Midnight in Frankfurt is 22:00 or 23:00 UTC on the day before.
namespace ulam::io {

/// The end of a stamp like `2026-07-01 22:00:00+00:00`.
struct StampClock {
    TimeOfDay time;
    /// From UTC, if a zone is written.
    std::optional<std::chrono::minutes> offset = {};
};

/// Nothing if the cell has no time of day, or one that cannot be read.
std::optional<StampClock> clock_of(std::string_view cell);

/// A number in a file of dated rows.
struct DatedLevel {
    Date date;
    double level = 0;
    std::size_t line = 0;
    std::optional<StampClock> clock = {};
    /// Beside a close: the shares traded, or 0.
    double volume = 0;
    /// Beside a close: the day's low and high, or 0.
    double low = 0;
    double high = 0;
};

struct Redating {
    /// By which some dates were moved: 1, -1 or 0.
    int days = 0;
    /// No date has closes at two times.
    bool is_daily = true;
    /// Of a stamp in UTC that could be the day's close or the next day's midnight, if too few
    /// weekdays are there to tell.
    std::optional<std::size_t> unclear_line = {};
};

/// Sorts one series' `closes` by date. If their weekdays show that they are a day out, as Sundays
/// without Fridays do, moves them to their trading days and takes their clocks off. Its `events`,
/// such as splits, move alike.
Redating to_trading_days(std::vector<DatedLevel>& closes,
                         std::initializer_list<std::vector<DatedLevel>*> events);

}  // namespace ulam::io
