#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/text/text.hpp"
#include "models/dates/fixings.hpp"

namespace ulam::io {

/// The interest rate indices to look for. Their fixings may be zero or negative.
struct RateSeries {
    std::set<std::string> names = {};
    bool are_in_percent = false;
};

/// Reads the closes of `names`, and any splits that are marked, from CSV that is long
/// (`date,underlying,close`), wide (`date,A,B`), under yfinance's rows of headers, or of one name
/// (`Date,Open,…,Close`), which is then in the file's name.
/// What cannot be read is left out with a warning, so only the trades that need it are refused.
/// Throws `InputError` if the layout or the order of day and month is unclear, or if one fixing
/// has two values.
Fixings read_fixings(const TextFile& file, const std::set<std::string>& names,
                     std::vector<std::string>& warnings, const RateSeries& indices = {});

}  // namespace ulam::io
