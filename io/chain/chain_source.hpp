#pragma once

#include "engine/scenarios/scenario.hpp"
#include "io/book.hpp"
#include "io/chain/chain_reader.hpp"

/// Joins what the user says of chains to what their files do. These throw `InputError`.
namespace ulam::io {

struct ChainSource {
    TextFile file;
    std::optional<std::string> name = {};
    std::optional<double> spot = {};
    std::vector<Dividend> dividends = {};
    std::optional<Exercise> exercise = {};
};

ChainFile complete_chain(const ChainSource& source, std::optional<DateOrder> order,
                         std::vector<std::string>& warnings);

/// The date, currency and any rates of the market to be fitted. Of `source`, only the date and the
/// rates are read.
Market market_for(std::span<const ChainFile> files, const BookSource& source,
                  const std::optional<std::string>& currency, std::vector<std::string>& warnings);

/// Whose histories give its correlations.
std::vector<Factor> spots_of(const Market& market);

}  // namespace ulam::io
