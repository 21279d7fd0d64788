#pragma once

// GPU kernels include this file, so it includes nothing.

namespace ulam::ir {

/// Numbers in each row of a `Table`. Positions run from 0 to two less than this.
constexpr int table_columns = 512;

/// A table's adjoint has one row for each band of this many, and takes the nearest column.
constexpr int band_rows = 8;

}  // namespace ulam::ir
