#pragma once

#include "engine/job/results.hpp"
#include "io/books/book.hpp"
#include "io/document/document.hpp"

namespace ulam::commands {

/// A row of a book: valued, or refused.
struct Line {
    const io::Book* book;
    const io::Row* row;
    /// Null if it is refused.
    const Trade* trade = nullptr;
    /// The place of its result, or of its refusal among the document's.
    std::size_t place = 0;
};

/// Adds a refusal to the document, and returns its line.
Line refuse(const io::Book& book, const io::Refusal& refusal, const io::Row& row,
            doc::Document& document);

/// A book's rows in order, whose places are those of its trades. It adds their refusals to the
/// document: those of reading, and those that `fault_of` finds for a trade. `only` is an id.
std::vector<Line> lines_of(const io::Book& book,
                           const std::function<const FieldError*(std::size_t)>& fault_of,
                           doc::Document& document, const std::optional<std::string>& only = {});
/// The same for a book whose trades have these outcomes.
std::vector<Line> lines_of(const io::Book& book, const Valuation& valuation,
                           doc::Document& document);

/// A table that has a row for each line, and starts with their ids.
class TradeRows {
public:
    /// With `has_total`, the last line is that of the total, with any trade.
    TradeRows(const doc::Document& document, doc::Table& table, std::vector<Line> lines);

    /// `get` is a function of a line that was valued. A refused one has a blank.
    template <class Get>
    doc::Column& add(std::string name, Get get) const {
        using Value = std::decay_t<std::invoke_result_t<Get, const Line&>>;
        return rows.table.add(std::move(name), doc::kind_of<Value>(),
                              std::function([all = rows.rows, get = std::move(get)](std::size_t i) {
                                  return (*all)[i].trade ? doc::cell_of(get((*all)[i]))
                                                         : doc::Cell();
                              }));
    }
    doc::Column& add_type() const;
    /// Ends the table with the warnings, the refusal and the book's own columns.
    void finish(const std::function<const doc::Texts&(const Line&)>& warnings_of,
                doc::Readers extras_for) const;

    [[nodiscard]] std::span<const Line> lines() const {
        return std::span(*rows.rows).first(rows.table.rows);
    }

    doc::Rows<Line> rows;

private:
    const doc::Document& document_;
};

/// Adds each line's warnings to those that the document has of single trades.
void gather_warnings(std::span<const Line> lines,
                     const std::function<const doc::Texts&(const Line&)>& warnings_of,
                     doc::Document& document);

/// ", partial: 1 of 5 trades refused", or nothing.
std::string partial_note(const doc::Document& document, std::size_t lines);

/// The record `total`, which says whether it is `complete` and gives its `currency`.
doc::Table& add_total(doc::Document& document);

/// A group of `--by COLUMN` on a page. Its name is the user's, unless it is a type of trade.
std::string group_in_words(std::string_view column, const std::string& name);

}  // namespace ulam::commands
