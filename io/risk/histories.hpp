#pragma once

#include "engine/risk/history.hpp"
#include "io/files/sheets.hpp"
#include "io/risk/mapping.hpp"

namespace ulam::io {

struct HistorySource {
    std::string path;
    /// Whose closes a file of one series holds. May be empty.
    std::string name = {};
};

struct Histories {
    /// Of those of the factors that were found.
    std::vector<risk::FactorHistory> found;
    /// What was joined, converted and filled in.
    std::vector<std::string> notes;
    std::vector<std::string> warnings;
};

/// Finds each factor's series under its usual names or its mapping's. Parts of one series in
/// several files are joined. `currency` is the book's. Throws `InputError`, also if one date has
/// two levels or a unit is unclear.
Histories read_histories(std::span<const HistorySource> sources, std::span<const Factor> factors,
                         std::span<const Mapping> mappings, const std::string& currency,
                         Sheets* sheets = nullptr);

}  // namespace ulam::io
