#pragma once

#include <optional>

#include "io/book_builder.hpp"
#include "io/text.hpp"

namespace ulam::io {

/// Adds every trade, and returns the book's market if it has one. Throws `InputError`.
std::optional<Node> read_json_book(const TextFile& file, BookBuilder& builder);

}  // namespace ulam::io
