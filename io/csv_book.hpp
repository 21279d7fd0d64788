#pragma once

#include "io/book_builder.hpp"
#include "io/text.hpp"

namespace ulam::io {

/// Throws `InputError` if these are not the names of a book's columns.
std::vector<Column> columns_of_table(std::span<const std::string_view> names, BookBuilder& builder);

/// Adds every row below the header. Throws `InputError`.
void read_csv_book(const TextFile& file, BookBuilder& builder);

}  // namespace ulam::io
