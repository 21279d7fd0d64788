#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "io/books/blank_sizes.hpp"
#include "io/books/book.hpp"
#include "io/books/positions.hpp"
#include "io/books/script_reader.hpp"
#include "io/books/summary_rows.hpp"
#include "io/columns.hpp"
#include "io/files/record.hpp"
#include "io/text/parse.hpp"

namespace ulam::io {

/// Makes each row of a book, whatever its format, a trade or a refusal.
class BookBuilder {
public:
    explicit BookBuilder(std::string file, ImportDefaults defaults = {})
        : scripts_(file), positions_(std::move(defaults)) {
        book_.file = std::move(file);
    }

    [[nodiscard]] const ImportDefaults& defaults() const { return positions_.defaults; }
    void reserve(std::size_t trades);

    /// Says that the rows are a broker's, if `broker` is not null, and warns of the user's names
    /// for columns that `header` lacks.
    void start_table(std::span<const std::string_view> header, const BrokerLayout* broker);
    /// Takes the order of day and month from the dates in `text`, unless the user gave one.
    void settle_date_order(std::string_view text);

    /// Whether a row of a table is no trade, such as a total. Otherwise add it or refuse it.
    bool leaves_out(std::size_t line, std::span<const Column> columns, std::span<const Node> cells,
                    Notation notation);

    /// Gives an extra column its place in the output. Otherwise it gets one when first filled.
    void carry(Column& column);

    /// The cells that are `written` go with `columns`, one for one.
    void add(std::size_t line, std::span<Column> columns, std::span<const Node> written,
             Notation notation);

    /// For a trade that is made and checked already. Its `cells` are only carried to the output.
    void add(std::size_t line, Trade trade, std::span<Column> columns, std::span<const Node> cells);

    /// For a reader that copies trades from row to row: whether no default or broker's layout
    /// changes what a cell means, and the trade of the last row, if that is on `line` and was not
    /// refused.
    [[nodiscard]] bool takes_cells_as_written() const {
        return !positions_.broker && defaults().in_percent.empty();
    }
    [[nodiscard]] const Trade* trade_of(std::size_t line) const {
        return !book_.rows.empty() && book_.rows.back().line == line ? &book_.trades.back()
                                                                     : nullptr;
    }
    /// Adds a copy of an earlier trade, which `amend` changes and gives its extra cells. It adds
    /// nothing and returns false if `amend` does, or if the trade is then wrong.
    template <class Amend>
    bool add_copy(std::size_t line, const Trade& earlier, const Amend& amend) {
        Trade& trade = book_.trades.emplace_back(earlier);
        std::vector<std::string> extras;
        try {
            if (amend(trade, extras)) return keep_copy(line, std::move(extras)), true;
        } catch (const FieldError&) {
            // `add` will find the fault again, and word it.
        }
        book_.trades.pop_back();
        return false;
    }

    /// For a row that could not be given to `add`. `id` may be empty. Any `cells` are carried.
    void refuse(std::size_t line, std::string_view id, std::string_view cause,
                std::span<Column> columns = {}, std::span<const Node> cells = {});

    void warn(std::size_t line, std::string_view warning);

    /// Throws `InputError` if there was no row, or if an unknown column may be the quantity.
    Book finish() &&;

private:
    std::string id_or_place(std::string_view id, std::size_t line) const;
    void count_row(std::size_t line);
    /// Throws `FieldError`.
    void keep_copy(std::size_t line, std::vector<std::string> extras);
    std::vector<std::string> extras_of(std::span<Column> columns, std::span<const Node> cells);
    void drop_parameter_columns();
    std::span<const Node> without_placeholders(std::span<const Column> columns,
                                               std::span<const Node> cells);

    /// What rows have used an extra column for.
    struct Uses {
        bool parameter = false;
        bool extra = false;
        bool has_meaning = false;
    };

    /// Warns of the first status that may mean a trade which is no longer held.
    bool is_exercised(std::size_t line, std::span<const Column> columns,
                      std::span<const Node> cells);

    Book book_;
    bool has_strange_status_ = false;
    ScriptReader scripts_;
    PositionReader positions_;
    SummaryRows summaries_;
    BlankSizes blanks_;
    /// Of the row at hand, if it has a placeholder.
    std::vector<Node> blanked_;
    /// The message for the first cell that looks like a quantity, in a row that has none.
    std::string stray_quantity_;
    /// For each column, whether it is a parameter of the row at hand.
    std::vector<bool> claimed_;
    std::vector<Uses> uses_;
    Record record_;
    std::unordered_map<std::string, std::size_t> extra_positions_;
    std::size_t last_line_ = 0;
    std::size_t rows_on_last_line_ = 0;
};

}  // namespace ulam::io
