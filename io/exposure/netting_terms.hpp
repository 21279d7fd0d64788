#pragma once

#include "engine/exposure/netting.hpp"
#include "models/market.hpp"

namespace ulam::io {

/// One `NettingSet` of ORE's netting file.
struct NettingDefinition {
    std::string id;
    /// Like " AgreementType=ISDA": what follows the id in a book that has several sets of it.
    std::string details;
    std::size_t line = 0;
    /// None if its margin agreement is not active.
    std::optional<exposure::Collateral> collateral = {};
    /// Why its terms cannot be used. This and the warnings count only if a book has the set.
    std::optional<std::string> fault = {};
    std::vector<std::string> warnings = {};
};

struct NettingTerms {
    /// As it appears in messages.
    std::string file;
    /// Never empty.
    std::vector<NettingDefinition> sets;
};

/// ORE's `NettingSetDefinitions`: see docs/ore.md. Amounts are converted to the market's currency.
/// Throws `InputError`.
NettingTerms read_netting_terms(const std::string& path, const Market& market);

}  // namespace ulam::io
