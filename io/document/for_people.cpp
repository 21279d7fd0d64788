// A document on a terminal, and as a page.

#include <algorithm>
#include <numeric>

#include "io/document/document.hpp"

namespace ulam::doc {
namespace {

/// Its rows are in the order of `places`, if there are any.
page::HtmlTable shown(const Table& table, const std::vector<std::size_t>& places = {}) {
    const std::vector<Column> columns = table.columns_for(people);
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

bool is_for_people(const Table& table) { return (table.readers & people) != 0 && table.rows > 0; }

}  // namespace

void write_text(const Document& document, io::Sink& sink) {
    const auto write_line = [&](const std::string& line) {
        if (!line.empty()) sink.write(io::printable(line) + '\n');
    };
    for (const Table& one : document.tables) {
        if (!is_for_people(one)) continue;
        const page::HtmlTable table = shown(one);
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
    page::Page page(document.title,
                    document.subject + (document.date ? ", on " + to_string(*document.date) : ""));
    if (!document.refusals.empty()) {
        page.note(fmt::format(
                      "Partial: {} refused. They are in none of the figures, and are listed below.",
                      document.refusals.size()),
                  page::Tone::bad);
    }
    for (const std::string& omission : document.omissions) page.note(omission);
    if (document.draw) document.draw(page);
    if (std::ranges::any_of(document.tables, is_for_people)) page.heading("Tables");
    for (const Table& table : document.tables) {
        if (!is_for_people(table) || table.is_drawn) continue;
        std::vector<std::size_t> places;
        if (table.weight && table.rows > page::HtmlTable().most_rows) {
            places.resize(table.rows);
            std::iota(places.begin(), places.end(), 0);
            std::ranges::stable_sort(places, std::greater(), table.weight);
        }
        page.add(shown(table, places));
    }
    Texts refusals;
    for (const Refusal& refusal : document.refusals)
        refusals.push_back(refusal.id + ": " + refusal.message);
    page.list("Refused", refusals, page::Tone::bad);
    Texts warnings = document.warnings;
    warnings.insert(warnings.end(), document.trade_warnings.begin(), document.trade_warnings.end());
    page.list("Warnings", warnings, page::Tone::warning);
    page.list("Method", document.notes);
    return page.html();
}

}  // namespace ulam::doc
