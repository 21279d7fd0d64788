#include "io/books/summary_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/books/layout.hpp"
#include "io/books/option_symbol.hpp"
#include "io/files/convert.hpp"

namespace ulam::io {
namespace {

/// Fidelity marks the fund that holds an account's cash with two stars.
bool is_cash_label(std::string_view name) {
    const std::string word = folded(name);
    return word.starts_with("cash") || word.ends_with("cash") || word.ends_with("**") ||
           is_titled(name, "Pending Activity|Futures Positions Market Value");
}

/// The cells that tell what a row is. Null where there is no such column, or it is empty.
struct KeyCells {
    const Node* id = nullptr;
    const Node* type = nullptr;
    const Node* name = nullptr;
    const Node* quantity = nullptr;
    const Node* security_type = nullptr;
    const Node* level = nullptr;
    const Node* first = nullptr;
    std::size_t filled = 0;
    bool has_terms = false;
    bool lists_holdings = false;

    KeyCells(std::span<const Column> columns, std::span<const Node> cells) {
        for (std::size_t i = 0; i < columns.size(); ++i) {
            lists_holdings = lists_holdings || columns[i].names_holdings;
            if (i >= cells.size() || cells[i].is_blank() || is_placeholder(cells[i])) continue;
            const Node* cell = &cells[i];
            const std::string_view field = columns[i].field;
            if (filled++ == 0) first = cell;
            if (field == "id") id = cell;
            if (field == "type") type = cell;
            if (field.starts_with("underlying")) name = cell;
            if (field == "quantity" || (field == "notional" && !quantity)) quantity = cell;
            has_terms = has_terms || field == "option";
            if (columns[i].meaning == Column::Meaning::security_type) security_type = cell;
            if (columns[i].meaning == Column::Meaning::level_of_detail) level = cell;
        }
    }
};

}  // namespace

bool is_total_label(std::string_view text) {
    constexpr std::string_view words =
        "total|totals|subtotal|subtotals|sum|summe|gesamt|gesamtergebnis|totale|totaal";
    if (text.ends_with(':')) text = trim(text.substr(0, text.size() - 1));
    return is_titled(text, words) || is_titled(text.substr(0, text.find(' ')), words) ||
           is_titled(text.substr(text.rfind(' ') + 1), words);
}

bool ColumnSums::is_total(std::string_view label, std::span<const double> numbers) {
    totals_.resize(numbers.size());
    subtotals_.resize(numbers.size());
    // A spreadsheet rounds what it shows, and sums cells like 50bp, which are text, to 0.
    const auto agrees = [](double shown, const Sum& sum) {
        return shown == 0 || std::abs(shown - sum.value) <= 0.05 * sum.size;
    };
    const bool is_filled = std::ranges::any_of(numbers, [](double number) { return number != 0; });
    const bool may_be_total =
        label.empty() ? rows_ > 1 && is_filled : rows_ > 0 && is_total_label(label);
    if (may_be_total && (std::ranges::equal(numbers, totals_, agrees) ||
                         std::ranges::equal(numbers, subtotals_, agrees))) {
        subtotals_.clear();
        return true;
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        for (Sum* sum : {&totals_[i], &subtotals_[i]})
            *sum = {sum->value + numbers[i], sum->size + std::abs(numbers[i])};
    }
    ++rows_;
    return false;
}

bool SummaryRows::is_sum(double quantity) const {
    const auto is_near_to = [&](double sum) {
        return std::abs(quantity - sum) <= 0.005 + 1e-9 * std::abs(sum);
    };
    return count_ > 0 && (is_near_to(sum_) || is_near_to(subtotal_));
}

bool SummaryRows::leaves_out(std::size_t line, std::span<const Column> columns,
                             std::span<const Node> cells, Notation notation, bool is_brokers) {
    const KeyCells row(columns, cells);
    if (!row.first) return true;
    const Number size = row.quantity ? parse_number(row.quantity->text, notation) : Number();
    const bool is_sized = size.status == Number::Status::valid;
    const auto named = [&](const Node& label) {
        left_out.push_back(fmt::format("line {}, {}", line, in_quotes(label.text)));
        return true;
    };

    if (!row.has_terms && !(row.type && row.name)) {
        const Node* said = row.type ? row.type : row.name;
        const Node& label = said ? *said : row.id ? *row.id : *row.first;
        // With a quantity of its own, TOTAL in a list of holdings is a share, and a Total Return
        // Swap is a trade anywhere.
        const bool may_be_trade =
            row.quantity && ((row.lists_holdings && row.name) ||
                             !is_titled(label.text, "Total|Totals|Subtotal|Grand Total"));
        const bool sums = is_sized && is_sum(size.value);
        const bool is_unlabelled = !said && !row.id && sums && count_ > 1;
        if (is_unlabelled || (is_total_label(label.text) && (sums || !may_be_trade))) {
            subtotal_ = 0;
            return named(label);
        }
    }
    const bool is_held =
        row.lists_holdings || is_brokers || (row.type && is_titled(row.type->text, "Cash"));
    if (is_held && row.name && !row.quantity && is_cash_label(row.name->text))
        return named(*row.name);
    if (is_held && row.security_type &&
        is_titled(row.security_type->text, "Cash|Cash and Money Market|Forex"))
        return named(row.name ? *row.name : *row.first);
    if (is_brokers) {
        if (row.name && row.name->text.ends_with(" CASH")) return named(*row.name);
        const bool is_title =
            row.filled == 1 && !row.quantity && !parse_option_symbol(row.first->text);
        const bool is_lot = row.level && is_titled(row.level->text, "Lot");
        if (is_title || is_lot || (is_sized && size.value == 0)) return true;
    }
    count(size.value);
    return false;
}

}  // namespace ulam::io
