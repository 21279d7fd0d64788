#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/text.hpp"
#include "models/time.hpp"

namespace ulam::io {

/// A series of a history file, as it was written.
struct Quotes {
    struct Point {
        Date date;
        double level = 0;
        std::size_t line = 0;
    };
    std::string name;
    std::string file;
    /// In the file's order.
    std::vector<Point> points = {};
    /// They have been divided by 100.
    bool has_percent_signs = false;
    /// Its name was guessed, and this says from what.
    std::string guess = {};
};

/// Names that differ only in case and in their separators, as BRK.B and brk-b do, have one key.
std::string series_key(std::string_view name);

struct WantedSeries {
    /// Of all the series to read.
    std::set<std::string> keys;
    /// Those of spots, by which a wide file is told from one of a single name.
    std::set<std::string> spot_keys;
    /// The book's underlying, if it has only one.
    std::string only_name = {};
};

/// Reads CSV that is wide (`date,A,B`), long (`date,ticker,close`), under yfinance's rows of
/// headers, or of one name (`Date,Open,…,Adj Close`), which is `name` or else in the file's name.
/// Adjusted closes are preferred. Beside a close, an `iv` column is the series "NAME vol", and a
/// `rate` column the series "rate". What cannot be read is left out with a warning.
/// Throws `InputError` if the layout or the order of day and month is unclear.
std::vector<Quotes> read_history_file(const TextFile& file, const std::string& name,
                                      const WantedSeries& wanted,
                                      std::vector<std::string>& warnings);

}  // namespace ulam::io
