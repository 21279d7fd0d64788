#pragma once

#include <unordered_map>

#include "io/books/book_builder.hpp"
#include "io/files/arrow_cells.hpp"

namespace ulam::io {

/// Reads the rows of a typed table that are like an earlier one, several times as fast as
/// `BookBuilder::add` could. Two rows are alike if they differ only in the values of their ids,
/// strikes, expiries, quantities, own quotes and carried columns. The later is then a copy of the
/// earlier one's trade, with those values. Whatever is in doubt is left to the builder.
class LikeRows {
public:
    /// The arguments must outlive it.
    LikeRows(std::span<const Column> columns, std::span<const ArrowCells> readers,
             BookBuilder& builder);

    /// Adds the row to the book if it can. Otherwise give it to the builder, and then to `learn`.
    bool add(const arrow::Array& batch, std::int64_t row, std::size_t line);
    /// `cells` are those of the row that `add` has just declined.
    void learn(std::span<const Node> cells, std::size_t line);

private:
    enum class Varying : std::uint8_t {
        no,
        id,
        strike,
        expiry,
        quantity,
        spot,
        vol,
        rate,
        dividend_yield,
        carried
    };

    static bool set_number(Varying field, double number, Trade& trade);
    bool set_expiry(std::size_t column, const arrow::Array& array, std::int64_t index,
                    Trade& trade);

    std::span<const Column> columns_;
    std::span<const ArrowCells> readers_;
    BookBuilder& builder_;
    /// Empty if no row of this table may be copied.
    std::vector<Varying> varying_;
    /// Of the row at hand: the cells that may not vary, and which of the others are empty.
    std::string key_;
    std::unordered_map<std::string, Trade> earlier_;
    /// By the bytes of their cells, which outlive this.
    std::unordered_map<std::string_view, Time> expiries_;
    Node cell_;
};

}  // namespace ulam::io
