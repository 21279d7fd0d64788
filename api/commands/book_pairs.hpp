#pragma once

#include "api/book_changes.hpp"
#include "api/commands/trade_rows.hpp"

namespace ulam::commands {

/// Two books' trades, matched by their ids: those of the first in its order, then the new ones.
struct BookPairs {
    /// An id that is refused in either book is refused, in `document`. Throws `InputError` if a
    /// row has no id of its own.
    BookPairs(const io::Book& first, const io::Book& second, doc::Document& document);

    std::vector<TradePair> pairs;
    /// A line has the second book's row where there is one. Its place is that of its pair.
    std::vector<Line> lines;
};

}  // namespace ulam::commands
