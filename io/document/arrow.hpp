#pragma once

#include "io/document/document.hpp"
#include "io/files/arrow_abi.hpp"

namespace ulam::doc {

/// Fills `stream` with a table's flat columns, as one batch that owns its memory.
void export_table(const Document& document, const Table& table, arrow::Stream& stream);

}  // namespace ulam::doc
