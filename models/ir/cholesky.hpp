#pragma once

#include <span>

namespace ulam::ir {

/// Writes L with L·Lᵀ = `matrix`, both square and by rows. A singular correlation matrix gives
/// zero columns. Returns false if L·Lᵀ misses it by more than rounding of its entries explains,
/// which means that the matrix is not positive semi-definite.
bool cholesky(std::span<const double> matrix, std::span<double> lower);

}  // namespace ulam::ir
