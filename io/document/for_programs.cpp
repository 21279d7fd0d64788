// A document as JSON, and one of its tables as CSV.

#include <algorithm>

#include "engine/runtime/parallel.hpp"
#include "io/document/document.hpp"

namespace ulam::doc {

void write_json(const Document& document, io::Sink& sink) {
    std::string_view opening = "{";
    for (const Table& table : document.tables) {
        if ((table.readers & json) == 0) continue;
        const std::vector<Column> columns = table.columns_for(json);
        sink.write(std::exchange(opening, ",\n "));
        if (table.json_name.empty()) {
            const std::string members = json_of_row(columns, 0);
            sink.write(members.substr(1, members.size() - 2));
            continue;
        }
        sink.write(io::json_string(table.json_name) + ": ");
        sink.write(table.is_record ? json_of_row(columns, 0) : "[");
        if (table.is_record) continue;
        std::string_view separator = "\n  ";
        for (std::size_t row = 0; row < table.rows; ++row) {
            if (table.is_refused && table.is_refused(row)) continue;
            sink.write(std::exchange(separator, ",\n  "));
            sink.write(json_of_row(columns, row));
        }
        sink.write("]");
    }
    sink.write("}\n");
}

void write_csv(const Document& document, const Table& table, unsigned threads, io::Sink& sink) {
    const std::vector<Column> columns = document.flat_columns(table);
    for (const Column& column : columns)
        sink.write(io::csv_cell(column.name) + (&column == &columns.back() ? '\n' : ','));
    const auto add_row = [&](std::size_t row, std::string& text) {
        for (const Column& column : columns) {
            const std::string cell = text_of(column.cell(row));
            text += column.kind < Kind::text ? cell
                    : column.is_carried      ? io::csv_note(cell)
                                             : io::csv_cell(cell);
            text += &column == &columns.back() ? '\n' : ',';
        }
    };
    // Spelling numbers is most of the work, so threads take some thousands of cells each.
    const std::size_t share = 1 + 65'536 / columns.size();
    Texts texts(std::size_t{2} * threads);
    for (std::size_t first = 0; first < table.rows; first += share * texts.size()) {
        const std::size_t parts = std::min(texts.size(), (table.rows - first + share - 1) / share);
        parallel_for(parts, threads, [&](std::size_t part, unsigned) {
            std::string text = std::move(texts[part]);
            text.clear();
            const std::size_t start = first + part * share;
            for (std::size_t row = start; row < std::min(start + share, table.rows); ++row)
                add_row(row, text);
            texts[part] = std::move(text);
        });
        for (std::size_t part = 0; part < parts; ++part) sink.write(texts[part]);
    }
}

}  // namespace ulam::doc
