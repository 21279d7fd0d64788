#pragma once

#include "io/ore/elements.hpp"

namespace ulam::io::ore {

/// Ulam's fields, each named by its `key`, for the data of a trade of this `TradeType`. The
/// meanings are those of ORE's user guide. Throws `FieldError`.
std::vector<Node> fields_of_trade(const Node& type, Elements& data);

}  // namespace ulam::io::ore
