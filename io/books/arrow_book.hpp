#pragma once

#include "io/books/book_builder.hpp"
#include "io/files/arrow_abi.hpp"

namespace ulam::io {

/// Adds every row of a stream of batches. A row's number, from 1, stands for its line. With
/// `ends_with_labels`, the last column is a DataFrame's index, which serves as the ids if no other
/// does. Throws `InputError`.
void read_arrow_book(arrow::Stream& stream, bool ends_with_labels, BookBuilder& builder);

}  // namespace ulam::io
