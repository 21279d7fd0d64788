#include "api/commands/book_pairs.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "api/numeric_terms.hpp"
#include "io/text/spelling.hpp"

namespace ulam::commands {
namespace {

/// A book's rows as lines whose places are among its trades or its refusals, by id.
struct RowsById {
    explicit RowsById(const io::Book& book) {
        for (std::size_t i = 0; i < book.trades.size(); ++i)
            add(book.trades[i].id, {&book, &book.rows[i], &book.trades[i], i});
        for (std::size_t i = 0; i < book.refused.size(); ++i)
            add(book.refused[i].id, {&book, &book.refused[i].row, nullptr, i});
        std::ranges::stable_sort(ids, {},
                                 [&](std::string_view id) { return lines.at(id).row->line; });
    }

    void add(const std::string& id, const Line& line) {
        const auto refuse_book = [&](const std::string& cause) {
            throw InputError(
                io::located(line.book->file, line.row->line,
                            "id: " + cause + ", and two books are matched by their ids"));
        };
        if (id.starts_with(fmt::format("line {}", line.row->line))) refuse_book("is missing");
        if (const auto [earlier, is_new] = lines.emplace(id, line); !is_new)
            refuse_book(fmt::format("{} is also that of line {}", io::in_quotes(id),
                                    earlier->second.row->line));
        ids.emplace_back(id);
    }
    [[nodiscard]] const Line* find(std::string_view id) const {
        const auto found = lines.find(id);
        return found == lines.end() ? nullptr : &found->second;
    }

    std::vector<std::string_view> ids;
    std::unordered_map<std::string_view, Line> lines;
};

/// Throws `FieldError`.
std::optional<double> trade_price_of(const Line& line) {
    const std::string_view cell = line.book->extra(*line.row, "trade_price");
    if (cell.empty()) return std::nullopt;
    const io::Number number = io::parse_number(cell, line.book->notation);
    require(number.status == io::Number::Status::valid, "trade_price",
            io::in_quotes(cell) + " is not clearly a price");
    if (!number.percentage) return number.value;
    Trade trade = *line.trade;
    const std::vector<NumericTerm> terms = numeric_terms(trade, line.book->market);
    const auto notional = std::ranges::find(terms, "notional", &NumericTerm::name);
    require(notional != terms.end() && notional->value, "trade_price",
            "is a percentage, and the trade has no notional");
    return number.value * *notional->value;
}

/// A price that the first book had already is that of an earlier deal.
TradePair pair_of(const Line* before, const Line* after) {
    TradePair pair = {before ? std::optional(before->place) : std::nullopt,
                      after ? after->trade : nullptr};
    if (!after) return pair;
    pair.is_exercised = after->row->exercised && !(before && before->row->exercised);
    if (pair.is_exercised && before) {
        const double exercised = *after->row->exercised;
        if (exercised != 0 && exercised != before->trade->quantity)
            throw FieldError(
                "quantity",
                fmt::format(
                    "{:g} are exercised, and the first book holds {:g}: for a part, give "
                    "the quantity that is left, no status, and what one paid as trade_price",
                    exercised, before->trade->quantity));
    }
    const bool is_dealt =
        !before || pair.is_exercised || before->trade->quantity != after->trade->quantity;
    if (!is_dealt) return pair;
    pair.price = trade_price_of(*after);
    if (before && pair.price && pair.price == trade_price_of(*before)) pair.price.reset();
    return pair;
}

}  // namespace

BookPairs::BookPairs(const io::Book& first, const io::Book& second, doc::Document& document) {
    const RowsById earlier(first);
    const RowsById later(second);
    std::vector<std::string_view> ids = earlier.ids;
    std::ranges::copy_if(later.ids, std::back_inserter(ids),
                         [&](std::string_view id) { return !earlier.find(id); });
    for (const std::string_view id : ids) {
        const Line* before = earlier.find(id);
        const Line* after = later.find(id);
        Line line = after && (!before || before->trade) ? *after : *before;
        if (!line.trade) {
            lines.push_back(
                refuse(*line.book, line.book->refused[line.place], *line.row, document));
            continue;
        }
        try {
            pairs.push_back(pair_of(before, after));
            line.place = pairs.size() - 1;
            lines.push_back(line);
        } catch (const FieldError& error) {
            lines.push_back(
                refuse(*line.book, line.book->refusal(line.place, error), *line.row, document));
        }
    }
}

}  // namespace ulam::commands
