#include "io/books/arrow_book.hpp"

#include <algorithm>
#include <deque>

#include "io/books/csv_book.hpp"
#include "io/books/like_rows.hpp"

namespace ulam::io {

void read_arrow_book(arrow::Stream& stream, bool ends_with_labels, BookBuilder& builder) {
    const auto require_read = [&](int status) {
        const char* cause = status == 0 ? nullptr : stream.get_last_error(&stream);
        if (status != 0)
            throw InputError(std::string("the book cannot be read: ") +
                             (cause ? cause : "its stream failed"));
    };
    arrow::Owned<arrow::Schema> schema;
    require_read(stream.get_schema(&stream, &schema));
    if (std::string_view(schema.format) != "+s")
        throw InputError("the book is one column, and not a table");
    std::vector<ArrowCells> readers;
    for (std::int64_t i = 0; i < schema.child_count; ++i) readers.emplace_back(*schema.children[i]);
    std::vector<std::string_view> names;
    names.reserve(readers.size());
    for (const ArrowCells& reader : readers) names.emplace_back(reader.name());
    if (ends_with_labels) {
        names.pop_back();
        if (std::ranges::count(classify_columns(names, builder.defaults().layout), "id",
                               &Column::field) == 0)
            names.emplace_back("id");
    }
    std::vector<Column> columns = columns_of_table(names, builder);

    std::deque<arrow::Owned<arrow::Array>> batches;
    std::size_t rows = 0;
    // The cells that may be dates like 03/19/2027, each on a line.
    std::string dates;
    const auto is_mark = [](char letter) { return letter == '/' || letter == '-'; };
    for (;;) {
        arrow::Array& batch = batches.emplace_back();
        require_read(stream.get_next(&stream, &batch));
        if (!batch.release) break;
        rows += batch.length;
        for (std::size_t i = 0; i < columns.size(); ++i) {
            for (std::int64_t row = 0; row < batch.length && !readers[i].is_plain_number(); ++row) {
                const std::string_view text =
                    readers[i].text(*batch.children[i], batch.offset + row);
                if (text.size() > 5 && (is_mark(text[1]) || is_mark(text[2])))
                    dates.append(text).push_back('\n');
            }
        }
    }
    batches.pop_back();
    builder.reserve(rows);
    builder.settle_date_order(dates);

    std::vector<Node> cells(columns.size());
    LikeRows like_rows(columns, readers, builder);
    std::size_t line = 0;
    for (const arrow::Array& batch : batches) {
        for (std::int64_t row = 0; row < batch.length; ++row) {
            if (like_rows.add(batch, row, ++line)) continue;
            for (std::size_t i = 0; i < cells.size(); ++i) {
                cells[i].line = line;
                readers[i].read(*batch.children[i], batch.offset + row, cells[i]);
            }
            if (!builder.leaves_out(line, columns, cells, {}))
                builder.add(line, columns, cells, {});
            like_rows.learn(cells, line);
        }
    }
}

}  // namespace ulam::io
