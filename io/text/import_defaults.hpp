#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/books/layout.hpp"
#include "io/text/parse.hpp"
#include "models/base/fields.hpp"

namespace ulam::io {

enum class Exercise : std::uint8_t { european, american };

constexpr Words<Exercise, 2> words(Exercise /*tag*/) {
    return {{{"european", Exercise::european}, {"american", Exercise::american}}};
}

/// What a book cannot say for itself.
struct ImportDefaults {
    std::optional<DateOrder> date_order = {};
    /// Of vol, rate and dividend_yield: those in which 20 means 20%.
    std::vector<std::string> in_percent = {};
    /// Of an option whose row has neither a product nor a style.
    std::optional<Exercise> exercise = {};
    /// Of such an option, if its row has none.
    std::optional<double> multiplier = {};
    /// Titles of the sheets to read, in whichever workbooks have them.
    std::vector<std::string> sheets = {};
    /// The user's own names for columns.
    ColumnNames layout = {};
    /// Extra columns that the job reads, and so are not unknown.
    std::vector<std::string> read_columns = {};
};

}  // namespace ulam::io
