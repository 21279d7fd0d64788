#include "api/commands/trade_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ulam::commands {
namespace {

/// Nothing for what may be a code, such as `007`, `1E3` or more digits than a double holds.
std::optional<double> plain_number(std::string_view text, io::Notation notation) {
    const io::Number number = io::parse_number(text, notation);
    if (text.starts_with('-')) text.remove_prefix(1);
    const bool is_plain = number.status == io::Number::Status::valid &&
                          std::abs(number.value) < 1e15 &&
                          text.find_first_not_of("0123456789.,") == std::string_view::npos &&
                          !(text.size() > 1 && text[0] == '0' && is_digit(text[1]));
    return doc::when(is_plain, number.value);
}

}  // namespace

Line refuse(const io::Book& book, const io::Refusal& refusal, const io::Row& row,
            doc::Document& document) {
    document.refusals.push_back({refusal.id, refusal.message});
    for (std::size_t i = 0; i < row.extras.size(); ++i) {
        std::optional<io::JsonObject>& extras = document.refusals.back().extras;
        if (!row.extras[i].empty())
            (extras ? *extras : extras.emplace()).add(book.extra_columns[i], row.extras[i]);
    }
    return {&book, &row, nullptr, document.refusals.size() - 1};
}

std::vector<Line> lines_of(const io::Book& book,
                           const std::function<const FieldError*(std::size_t)>& fault_of,
                           doc::Document& document, const std::optional<std::string>& only) {
    std::vector<Line> lines;
    lines.reserve(only ? 1 : book.trades.size() + book.refused.size());
    auto unread = book.refused.begin();
    const auto add_unread_before = [&](std::size_t line) {
        for (; unread != book.refused.end() && unread->row.line < line; ++unread) {
            if (!only || unread->id == *only)
                lines.push_back(refuse(book, *unread, unread->row, document));
        }
    };
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        if (only && book.trades[i].id != *only) continue;
        const io::Row& row = book.rows[i];
        add_unread_before(row.line);
        const FieldError* fault = fault_of(i);
        lines.push_back(fault ? refuse(book, book.refusal(i, *fault), row, document)
                              : Line{&book, &row, &book.trades[i], i});
    }
    add_unread_before(SIZE_MAX);
    return lines;
}

std::vector<Line> lines_of(const io::Book& book, const Valuation& valuation,
                           doc::Document& document) {
    return lines_of(
        book, [&](std::size_t i) { return std::get_if<FieldError>(&valuation.trades[i]); },
        document);
}

TradeRows::TradeRows(const doc::Document& document, doc::Table& table, std::vector<Line> lines)
    : rows(table, std::move(lines)), document_(document) {
    rows.add("id", [&document](const Line& line) {
        return line.trade ? line.trade->id : document.refusals[line.place].id;
    });
    table.is_refused = rows.of([](const Line& line) { return !line.trade; });
    table.line = rows.of([](const Line& line) { return line.row->line; });
}

doc::Column& TradeRows::add_type() const {
    return add("type", [](const Line& line) { return type_name(line.trade->terms); }).of_names();
}

void TradeRows::finish(const std::function<const doc::Texts&(const Line&)>& warnings_of,
                       doc::Readers extras_for) const {
    add("warnings",
        [warnings_of](const Line& line) {
            return doc::when(!warnings_of(line).empty(), warnings_of(line));
        })
        .only(doc::programs)
        .of_messages();
    rows.table.tone = rows.of([warnings_of](const Line& line) {
        return warnings_of(line).empty() ? page::Tone::plain : page::Tone::warning;
    });
    rows.add("refusal",
             [&refusals = document_.refusals](const Line& line) {
                 return line.trade ? std::nullopt : std::optional(refusals[line.place].message);
             })
        .only(doc::flat);
    std::vector<std::string> names;
    std::vector<const io::Book*> books;
    for (const Line& line : lines()) {
        if (std::ranges::count(books, line.book) > 0) continue;
        books.push_back(line.book);
        for (const std::string& name : line.book->extra_columns) {
            if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
    }
    for (const std::string& name : names) {
        const auto cell_of = [name](const Line& line) -> std::optional<std::string> {
            const std::vector<std::string>& extras = line.row->extras;
            const std::size_t place = std::ranges::find(line.book->extra_columns, name) -
                                      line.book->extra_columns.begin();
            return place < extras.size() ? doc::when(!extras[place].empty(), extras[place])
                                         : std::nullopt;
        };
        doc::Column& column = rows.add(name, cell_of).only(extras_for).in_json(name, "extras");
        column.is_carried = true;
        column.number = rows.of([cell_of](const Line& line) {
            return plain_number(cell_of(line).value_or(""), line.book->notation);
        });
    }
}

void gather_warnings(std::span<const Line> lines,
                     const std::function<const doc::Texts&(const Line&)>& warnings_of,
                     doc::Document& document) {
    for (const Line& line : lines) {
        if (!line.trade) continue;
        for (const std::string& warning : warnings_of(line))
            document.trade_warnings.push_back(
                io::located(line.book->file, line.row->line, line.trade->id + ": " + warning));
    }
}

std::string partial_note(const doc::Document& document, std::size_t lines) {
    if (document.refusals.empty()) return {};
    return fmt::format(", partial: {} of {} trades refused", document.refusals.size(), lines);
}

std::string group_in_words(std::string_view column, const std::string& name) {
    return column == "type" ? page::in_words(name) : name;
}

doc::Table& add_total(doc::Document& document) {
    doc::Table& total = document.record("total");
    total.add("complete", document.refusals.empty());
    total.add("currency", doc::when(!document.currency.empty(), document.currency)).only(doc::json);
    return total;
}

}  // namespace ulam::commands
