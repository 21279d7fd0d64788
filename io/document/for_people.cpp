// A document on a terminal, and as a page.

#include <algorithm>
#include <numeric>

#include "io/document/document.hpp"

namespace ulam::doc {
namespace {

/// Its rows are in the order of `places`, if there are any.
page::HtmlTable shown(const Table& table, const std::vector<Column>& columns,
                      const std::vector<std::size_t>& places = {}) {
    const auto cells_of = [&table, columns](std::size_t row) {
        const bool is_refused = row < table.rows && table.is_refused && table.is_refused(row);
        Texts cells;
        for (const Column& column : columns) cells.push_back(column.text(row));
        if (is_refused && cells.size() > 1) cells[1] = "refused";
        return cells;
    };
    const auto place_of = [places](std::size_t i) { return places.empty() ? i : places[i]; };
    page::HtmlTable result = {.title = table.title,
                              .caption = table.caption,
                              .headings = {},
                              .rows = table.rows,
                              .row = [=](std::size_t i) { return cells_of(place_of(i)); },
                              .tone =
                                  [&table, place_of](std::size_t i) {
                                      if (table.is_refused && table.is_refused(place_of(i)))
                                          return page::Tone::bad;
                                      return table.tone ? table.tone(place_of(i))
                                                        : page::Tone::plain;
                                  },
                              .total = table.has_total ? cells_of(table.rows) : Texts(),
                              .order = places.empty() ? "first" : table.order};
    for (const Column& column : columns) {
        result.headings.push_back(
            {column.title, column.is_figure ? io::Align::right : io::Align::left});
    }
    return result;
}

/// The column in a page's words. Numbers that are rounding beside the largest of `rows` are 0.
Column for_page(Column column, std::size_t rows) {
    if (!column.heading.empty()) {
        column.title = column.heading;
    } else if (!column.is_carried) {
        column.title = page::in_words(column.title);
    }
    if (column.reword) {
        column.cell = [own = column](std::size_t row) {
            const std::string text = own.text(row);
            return Cell(text.empty() ? text : own.reword(text, row));
        };
    } else if (column.kind == Kind::number) {
        double largest = 0;
        for (std::size_t row = 0; row < rows; ++row) {
            if (const Cell cell = column.cell(row); std::holds_alternative<double>(cell))
                largest = std::max(largest, std::abs(std::get<double>(cell)));
        }
        column.format = [largest, own = column.format](double value, std::size_t row) {
            if (std::abs(value) < 1e-13 * largest) return std::string("0");
            return own ? own(value, row) : text_of(value);
        };
    }
    return column;
}

page::HtmlTable on_page(const Table& table) {
    std::vector<std::size_t> places;
    if (table.weight && table.rows > page::HtmlTable().most_rows) {
        places.resize(table.rows);
        std::iota(places.begin(), places.end(), 0);
        std::ranges::stable_sort(places, std::greater(), table.weight);
    }
    std::vector<Column> columns = table.columns_for(people);
    for (Column& column : columns) column = for_page(column, table.rows);
    page::HtmlTable result = shown(table, columns, places);
    if (!table.page_title.empty()) result.title = table.page_title;
    if (result.title.empty()) result.title = page::in_words(table.name);
    return result;
}

bool is_for_people(const Table& table) { return (table.readers & people) != 0 && table.rows > 0; }

}  // namespace

void write_text(const Document& document, io::Sink& sink) {
    const auto write_line = [&](const std::string& line) {
        if (!line.empty()) sink.write(io::printable(line) + '\n');
    };
    for (const Table& one : document.tables) {
        if (!is_for_people(one)) continue;
        const page::HtmlTable table = shown(one, one.columns_for(people));
        const auto row = [&](std::size_t i) {
            return i < table.rows ? table.row(i) : i == table.rows ? Texts() : table.total;
        };
        write_line(table.title);
        io::write_table(table.headings, table.rows + (one.has_total ? 2 : 0), row, sink);
        write_line(table.caption);
        sink.write("\n");
    }
    sink.write(document.appendix);
    std::ranges::for_each(document.notes, write_line);
}

std::string html_of(const Document& document) {
    page::Page page(document.title, document.subject, document.date);
    if (!document.refusals.empty()) {
        page.caveat(
            fmt::format(
                "Partial: {} refused. They are in none of the figures, and are listed below.",
                document.refusals.size()),
            page::Tone::bad);
    }
    for (const std::string& omission : document.omissions) page.caveat(omission);
    if (const std::size_t count = document.warnings.size() + document.trade_warnings.size())
        page.caveat(fmt::format("See the {} below the tables.",
                                count == 1 ? "warning" : page::count_of(count, "warning")));
    if (document.draw) document.draw(page);
    if (std::ranges::any_of(document.tables, is_for_people)) page.heading("Tables");
    for (const Table& table : document.tables) {
        if (is_for_people(table) && !table.is_drawn) page.add(on_page(table));
    }
    Texts refusals;
    for (const Refusal& refusal : document.refusals)
        refusals.push_back(refusal.id + ": " + refusal.message);
    page.list("Refused", refusals, page::Tone::bad);
    Texts warnings = document.warnings;
    warnings.insert(warnings.end(), document.trade_warnings.begin(), document.trade_warnings.end());
    std::ranges::transform(warnings, warnings.begin(), page::without_exponents);
    page.list("Warnings", warnings, page::Tone::warning);
    Texts method;
    for (const std::string& note : document.notes) {
        if (std::ranges::count(document.provenance_notes, note) > 0) {
            page.record(note);
        } else {
            method.push_back(page::without_exponents(note));
        }
    }
    page.list("Method", method);
    return page.html();
}

}  // namespace ulam::doc
