#pragma once

#include "io/book_builder.hpp"
#include "io/text.hpp"

namespace ulam::io {

/// Adds every row below the header. Throws `InputError`.
void read_csv_book(const TextFile& file, BookBuilder& builder);

}  // namespace ulam::io
