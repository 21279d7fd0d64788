#pragma once

#include <map>

#include "io/ore/elements.hpp"

namespace ulam::io::ore {

/// ORE nets two trades only if both parts agree.
struct NettingKey {
    Node id = {};
    /// Like " AgreementType=ISDA".
    std::string details = {};
};

/// Of an `Envelope`, or of a netting set's definition.
NettingKey netting_key_in(Elements& holder);

/// Reads what ORE's `Envelope` says of each trade: whom it is with, and the user's own fields.
class Envelopes {
public:
    /// Looks through all `trades`, since a netting set's name depends on the others.
    explicit Envelopes(std::span<Elements> trades);

    /// Cells to carry to the output, each named by its `key`.
    std::vector<Node> cells_of(Elements& trade) const;

private:
    /// For each `NettingSetId`, the further details with which it appears.
    std::map<std::string, std::set<std::string>> details_;
};

/// Throws `NodeError` for a field that is given twice, or that changes ORE's price.
void check_envelope(Elements& trade);

}  // namespace ulam::io::ore
