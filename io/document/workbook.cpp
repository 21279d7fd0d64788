// A document as an .xlsx file, by libxlsxwriter.

#include <xlsxwriter.h>

#include <algorithm>
#include <array>

#include "io/document/document.hpp"
#include "models/base/errors.hpp"

namespace ulam::doc {
namespace {

void require_written(lxw_error error) {
    if (error != LXW_NO_ERROR)
        throw MachineError(std::string("the workbook cannot be written: ") + lxw_strerror(error));
}

/// Text is written as a string, which a spreadsheet never runs as a formula.
lxw_error write_cell(lxw_worksheet* sheet, lxw_row_t row, lxw_col_t column, const Cell& cell,
                     lxw_format* as_date) {
    if (cell.index() == 0) return LXW_NO_ERROR;
    if (const auto* flag = std::get_if<bool>(&cell))
        return worksheet_write_boolean(sheet, row, column, *flag ? 1 : 0, nullptr);
    if (const auto* number = std::get_if<double>(&cell))
        return worksheet_write_number(sheet, row, column, *number, nullptr);
    if (const auto* count = std::get_if<std::int64_t>(&cell);
        count && *count < std::int64_t{1} << 49)
        return worksheet_write_number(sheet, row, column, static_cast<double>(*count), nullptr);
    if (const auto* date = std::get_if<Date>(&cell)) {
        return worksheet_write_unixtime(sheet, row, column,
                                        std::chrono::sys_seconds(*date).time_since_epoch().count(),
                                        as_date);
    }
    std::string text = text_of(cell);
    // The library's strings end at a zero byte.
    if (text.find('\0') != std::string::npos) text = io::printable(text);
    return worksheet_write_string(sheet, row, column, text.c_str(), nullptr);
}

void add_sheets(const Document& document, const Table& table, lxw_workbook* workbook,
                lxw_format* as_title, lxw_format* as_date) {
    constexpr std::size_t most_rows = LXW_ROW_MAX - 1;
    const std::vector<Column> columns = document.typed_columns(table);
    const auto width = static_cast<lxw_col_t>(std::min<std::size_t>(columns.size(), UINT16_MAX));
    for (std::size_t first = 0; first < table.rows; first += most_rows) {
        const std::string name =
            first == 0 ? table.name : fmt::format("{} {}", table.name, 1 + first / most_rows);
        lxw_worksheet* sheet = workbook_add_worksheet(workbook, name.c_str());
        if (!sheet)
            throw MachineError("the workbook cannot be written: it needs a temporary folder");
        worksheet_freeze_panes(sheet, 1, 0);
        for (lxw_col_t i = 0; i < width; ++i) {
            worksheet_set_column(
                sheet, i, i,
                std::clamp(2.0 + static_cast<double>(columns[i].name.size()), 12.0, 40.0), nullptr);
            require_written(worksheet_write_string(sheet, 0, i, columns[i].name.c_str(), as_title));
        }
        for (lxw_row_t row = 0; row < std::min(most_rows, table.rows - first); ++row) {
            for (lxw_col_t i = 0; i < width; ++i)
                require_written(
                    write_cell(sheet, row + 1, i, columns[i].cell(first + row), as_date));
        }
    }
}

}  // namespace

void write_workbook(const Document& document, io::Sink& sink) {
    // The library writes only to a name, and the sink makes the real file appear whole.
    const auto close = [](std::FILE* file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> draft(std::tmpfile(), close);
    if (!draft) throw MachineError("the workbook cannot be written: it needs a temporary folder");
    lxw_workbook_options options = {};
    options.constant_memory = LXW_TRUE;
    std::unique_ptr<lxw_workbook, decltype(&workbook_close)> workbook(
        workbook_new_opt(fmt::format("/proc/self/fd/{}", fileno(draft.get())).c_str(), &options),
        workbook_close);
    if (!workbook) throw std::bad_alloc();
    lxw_format* as_title = workbook_add_format(workbook.get());
    format_set_bold(as_title);
    lxw_format* as_date = workbook_add_format(workbook.get());
    format_set_num_format(as_date, "yyyy-mm-dd");
    // The results come first, and the record of the run last.
    for (const Table& table : document.tables) {
        if ((table.readers & flat) != 0 && &table != &document.run)
            add_sheets(document, table, workbook.get(), as_title, as_date);
    }
    add_sheets(document, document.run, workbook.get(), as_title, as_date);
    require_written(workbook_close(workbook.release()));

    std::array<char, 1 << 16> block{};
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), draft.get()))
        sink.write({block.data(), count});
    if (std::ferror(draft.get())) throw MachineError("the workbook cannot be read back");
}

}  // namespace ulam::doc
