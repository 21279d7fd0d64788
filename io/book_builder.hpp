#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "io/book.hpp"
#include "io/columns.hpp"
#include "io/parse.hpp"
#include "io/positions.hpp"
#include "io/record.hpp"
#include "io/script_reader.hpp"

namespace ulam::io {

/// Makes each row of a book, whatever its format, a trade or a refusal.
class BookBuilder {
public:
    explicit BookBuilder(std::string file, Habits habits = {})
        : scripts_(file), positions_(std::move(habits)) {
        book_.file = std::move(file);
    }

    void reserve(std::size_t trades);

    /// Gives an extra column its place in the output. Otherwise it gets one when first filled.
    void carry(Column& column);

    /// `cells` go with `columns`, one for one.
    void add(std::size_t line, std::span<Column> columns, std::span<const Node> cells,
             Notation notation);

    /// For a row whose cells cannot be trusted to be in their columns. `id` may be empty.
    void refuse(std::size_t line, std::string_view id, std::string_view cause);

    void warn(std::size_t line, std::string_view warning);

    /// Throws `InputError` if there was no row.
    Book finish() &&;

private:
    std::string id_or_place(std::string_view id, std::size_t line) const;
    void count_row(std::size_t line);
    std::vector<std::string> extras_of(std::span<Column> columns, std::span<const Node> cells);
    void drop_parameter_columns();

    /// What rows have used an extra column for.
    struct Uses {
        bool parameter = false;
        bool extra = false;
        bool has_meaning = false;
    };

    Book book_;
    ScriptReader scripts_;
    PositionReader positions_;
    /// For each column, whether it is a parameter of the row at hand.
    std::vector<bool> claimed_;
    std::vector<Uses> uses_;
    Record record_;
    std::unordered_map<std::string, std::size_t> extra_positions_;
    std::size_t last_line_ = 0;
    std::size_t rows_on_last_line_ = 0;
};

}  // namespace ulam::io
