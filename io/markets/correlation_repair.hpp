#pragma once

#include "models/market.hpp"

/// Each of these returns what it did, and throws `FieldError` if the repair would be too large.
namespace ulam::io {

/// Replaces a matrix that is not positive semi-definite by the nearest that is.
std::string repair_matrix(Matrix& matrix);

/// The same for a market's `correlations` and its matrix together, with 0 for each pair that has
/// neither. Returns nothing if they need no repair.
std::optional<std::string> repair_drivers(Market& market);

}  // namespace ulam::io
