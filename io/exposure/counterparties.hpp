#pragma once

#include "engine/exposure/netting.hpp"
#include "io/files/sheets.hpp"
#include "io/text/parse.hpp"
#include "models/market.hpp"

namespace ulam::io {

struct Counterparties {
    /// As it appears in messages.
    std::string file;
    /// Without trades.
    std::vector<exposure::NettingSet> sets;
    std::optional<exposure::Credit> own;
    std::vector<std::string> warnings;
    std::optional<double> funding_spread = {};
};

/// Credit curves and collateral terms, as CSV or JSON: see docs/exposure.md. Spreads are
/// bootstrapped on the market's rates. Throws `InputError`.
Counterparties read_counterparties(const std::string& path, const Market& market,
                                   std::optional<DateOrder> order = {});
/// The same, for a job that reads other workbooks with `sheets`.
Counterparties read_counterparties(const std::string& path, const Market& market,
                                   std::optional<DateOrder> order, Sheets& sheets);

}  // namespace ulam::io
