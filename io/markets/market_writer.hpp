#pragma once

#include <string>

#include "models/market.hpp"

namespace ulam::io {

/// A market as the JSON that reads back to it. Fixings are no part of that.
std::string json_of_market(const Market& market);

}  // namespace ulam::io
