#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/text.hpp"
#include "models/dates/fixings.hpp"

namespace ulam::io {

/// Reads the closes of `names` from CSV, long (`date,underlying,close`) or wide (`date,A,B`).
/// What cannot be read is left out with a warning, so only the trades that need it are refused.
/// Throws `InputError` if the layout or the order of day and month is unclear, or if one fixing
/// has two values.
Fixings read_fixings(const TextFile& file, const std::set<std::string>& names,
                     std::vector<std::string>& warnings);

}  // namespace ulam::io
