#pragma once

#include "gpu/demo/formulas.hpp"

namespace ulam::demo {

/// `iterations_at` for a whole row, whose width is a multiple of 64, on the widest vectors here.
void iterate_row_in_vectors(const View& view, int row, int* counts);

}  // namespace ulam::demo
