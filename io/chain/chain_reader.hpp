#pragma once

#include "engine/calibration/chain.hpp"
#include "io/chain/stamp.hpp"
#include "io/habits.hpp"
#include "io/text.hpp"

namespace ulam::io {

/// A chain, and what else its file says.
struct ChainFile {
    std::string file;
    /// Its name may be empty, and `is_american` is left to the caller.
    calibration::Chain chain = {};
    std::optional<Stamp> stamp = {};
    std::optional<Exercise> exercise = {};
    std::string currency = {};
    /// Its quotes have the symbols of US listed options.
    bool is_listed = false;
    /// "FILE:LINE: field: cause", of each quote or row that is not in `chain`.
    std::vector<std::string> unread = {};
};

/// Reads calls and puts side by side, as the CBOE saves them or under titles like `call_bid`, or
/// one contract a row. Throws `InputError`.
ChainFile read_chain(const TextFile& file, std::optional<DateOrder> order);

}  // namespace ulam::io
