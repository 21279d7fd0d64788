#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "io/text/parse.hpp"

namespace ulam::io {

/// Whether a cell reads like `Total`, `Subtotal:`, `ACME Total` or `Total (in USD)`. So do some
/// names, so the rest of its row must bear it out.
bool is_total_label(std::string_view text);

/// Tells a spreadsheet's totals and subtotals by their numbers. It must see every row, in order.
class ColumnSums {
public:
    /// Whether the row is a total: it has a total's `label` or none, and its `numbers` are the sums
    /// of all the rows above, or of those since the last total. Otherwise it joins the sums.
    bool is_total(std::string_view label, std::span<const double> numbers);

private:
    struct Sum {
        double value = 0;
        /// Of the absolute values.
        double size = 0;
    };

    std::vector<Sum> totals_;
    std::vector<Sum> subtotals_;
    std::size_t rows_ = 0;
};

/// Tells the rows of a book's table that are no trades: totals, cash, and the titles, lots and
/// closed positions in a broker's list. It must see every row, in order.
class SummaryRows {
public:
    /// `cells` may be fewer than `columns`.
    bool leaves_out(std::size_t line, std::span<const Column> columns, std::span<const Node> cells,
                    Notation notation, bool is_brokers);

    /// For a row that is known to be a trade, in place of `leaves_out`.
    void count(double quantity) {
        sum_ += quantity;
        subtotal_ += quantity;
        ++count_;
    }

    /// The totals and the cash that were left out, as "line 9, 'Total'".
    std::vector<std::string> left_out;

private:
    [[nodiscard]] bool is_sum(double quantity) const;

    /// Of the quantities of all the trades so far, and of those since the last total.
    double sum_ = 0;
    double subtotal_ = 0;
    std::size_t count_ = 0;
};

}  // namespace ulam::io
