#include "io/workbook.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "io/parse.hpp"
#include "io/xml.hpp"
#include "models/errors.hpp"
#include "models/letters.hpp"

namespace ulam::io {
namespace {

constexpr std::size_t most_sheet_bytes = std::size_t{1} << 30;
constexpr std::size_t most_sheet_rows = std::size_t{1} << 20;
constexpr std::size_t most_sheet_columns = std::size_t{1} << 14;

enum class CellFormat : std::uint8_t { number, percentage, date };

/// By ECMA-376, part 1, 18.8.30.
CellFormat cell_format(int id, std::string_view code) {
    if (id == 9 || id == 10) return CellFormat::percentage;
    if (code.empty() &&
        ((id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58)))
        return CellFormat::date;
    for (std::size_t i = 0; i < code.size(); ++i) {
        const char letter = code[i];
        if (letter == '%') return CellFormat::percentage;
        if (std::string_view("dDyY").find(letter) != std::string_view::npos)
            return CellFormat::date;
        if (letter == '\\' || letter == '_' || letter == '*') ++i;
        if (letter == '"' || letter == '[')
            i = std::min(code.find(letter == '"' ? '"' : ']', i + 1), code.size());
    }
    return CellFormat::number;
}

/// Of a string's runs, without their phonetic guides.
std::string runs_text(pugi::xml_node parent) {
    std::string text;
    for (const pugi::xml_node part : parent) {
        const std::string_view name = local_name(part.name());
        if (name == "t") text += part.text().get();
        if (name == "r") text += child_named(part, "t").text().get();
    }
    return text;
}

class Workbook {
public:
    Workbook(const std::string& name, std::string_view bytes) : name_(name) {
        zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
        archive_.reset(source ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr);
        if (archive_) return;
        zip_source_free(source);
        refuse("is a workbook or a zip archive, and is damaged");
    }

    std::vector<TextFile> sheets() && {
        const pugi::xml_document index = part("xl/workbook.xml");
        if (!index.document_element())
            refuse("is a zip archive, but no .xlsx workbook: save it as that or as CSV");
        const pugi::xml_document links = part("xl/_rels/workbook.xml.rels");
        counts_from_1904_ =
            child_named(index.document_element(), "workbookPr").attribute("date1904").as_bool();
        const pugi::xml_document strings = part("xl/sharedStrings.xml");
        for (const pugi::xml_node item : strings.document_element())
            strings_.push_back(runs_text(item));
        read_styles();
        std::vector<TextFile> found;
        for (const pugi::xml_node sheet : child_named(index.document_element(), "sheets")) {
            if (std::string_view(sheet.attribute("state").as_string("visible")) != "visible")
                continue;
            const char* id = sheet
                                 .find_attribute([](pugi::xml_attribute one) {
                                     return local_name(one.name()) == "id";
                                 })
                                 .value();
            const std::string target = links.document_element()
                                           .find_child_by_attribute("Id", id)
                                           .attribute("Target")
                                           .value();
            const pugi::xml_document cells =
                part(target.starts_with('/') ? target.substr(1) : "xl/" + target);
            const std::string title = valid_utf8(sheet.attribute("name").value());
            if (!cells.document_element())
                refuse(fmt::format("has lost its sheet {}", in_quotes(title)));
            std::string text =
                valid_utf8(csv_of(child_named(cells.document_element(), "sheetData")));
            if (!text.empty()) found.push_back({name_, std::move(text), title});
        }
        if (found.empty()) refuse("the file is empty");
        return found;
    }

private:
    [[noreturn]] void refuse(std::string_view cause) const {
        throw InputError(located(name_, 1, cause));
    }

    /// Empty if there is no such part.
    [[nodiscard]] pugi::xml_document part(const std::string& path) const {
        pugi::xml_document document;
        if (zip_name_locate(archive_.get(), path.c_str(), ZIP_FL_NOCASE) < 0) return document;
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
            zip_fopen(archive_.get(), path.c_str(), ZIP_FL_NOCASE), zip_fclose);
        std::string bytes;
        std::vector<char> block(1 << 16);
        zip_int64_t count = -1;
        while (file && (count = zip_fread(file.get(), block.data(), block.size())) > 0) {
            bytes.append(block.data(), count);
            if (bytes.size() > most_sheet_bytes) refuse("has a sheet beyond the limit of 1 GiB");
        }
        if (count < 0 || !document.load_buffer(bytes.data(), bytes.size(),
                                               pugi::parse_default | pugi::parse_ws_pcdata_single))
            refuse(
                fmt::format("is a workbook whose part {} is damaged", in_quotes(valid_utf8(path))));
        return document;
    }

    void read_styles() {
        const pugi::xml_document styles = part("xl/styles.xml");
        std::map<int, std::string_view> codes;
        for (const pugi::xml_node format : child_named(styles.document_element(), "numFmts"))
            codes[format.attribute("numFmtId").as_int()] = format.attribute("formatCode").value();
        for (const pugi::xml_node style : child_named(styles.document_element(), "cellXfs")) {
            const int id = style.attribute("numFmtId").as_int();
            styles_.push_back(cell_format(id, codes[id]));
        }
    }

    [[nodiscard]] std::string number_text(double number, CellFormat look) const {
        using namespace std::chrono;
        if (look == CellFormat::date && number >= 1 && number < 1e6) {
            const Date epoch = counts_from_1904_ ? 1904y / 1 / 1 : 1899y / 12 / 30;
            const seconds since(std::llround(number * 86'400));
            const Date date = epoch + floor<days>(since);
            return since % days(1) == 0s ? to_string(date)
                                         : to_string(DateTime{date, since % days(1)});
        }
        // Spreadsheets keep 15 digits. Three decimals could pass for thousands.
        std::string text =
            fmt::format("{:.15g}", look == CellFormat::percentage ? 100 * number : number);
        if (text.size() > 4 && text[text.size() - 4] == '.') text += '0';
        return look == CellFormat::percentage ? text + '%' : text;
    }

    [[nodiscard]] std::string text_in(pugi::xml_node cell) const {
        const std::string_view type = cell.attribute("t").as_string("n");
        const pugi::xml_text value = child_named(cell, "v").text();
        if (type == "inlineStr") return runs_text(child_named(cell, "is"));
        // An empty cell would take its field's default.
        if (!value)
            return child_named(cell, "f") && type != "str" ? "#formula without a saved result" : "";
        if (type == "b") return value.as_bool() ? "true" : "false";
        if (type == "s") {
            if (value.as_uint() >= strings_.size())
                refuse("is a workbook that has lost some of its text");
            return strings_[value.as_uint()];
        }
        const Number number = parse_number(value.get(), {});
        if (type != "n" || number.status != Number::Status::valid) return value.get();
        const unsigned style = cell.attribute("s").as_uint();
        return number_text(number.value,
                           style < styles_.size() ? styles_[style] : CellFormat::number);
    }

    [[nodiscard]] std::vector<std::string> cells_of(pugi::xml_node row) const {
        std::vector<std::string> cells;
        std::size_t next = 1;
        for (const pugi::xml_node cell : row) {
            std::size_t column = 0;
            for (const char* letter = cell.attribute("r").value();
                 is_letter(*letter) && column <= most_sheet_columns; ++letter)
                column = 26 * column + (*letter & 0x1F);
            column = column == 0 ? next : column;
            next = column + 1;
            std::string text = text_in(cell);
            if (text.empty()) continue;
            if (column > most_sheet_columns) refuse("has more columns than a workbook can");
            cells.resize(std::max(cells.size(), column));
            cells[column - 1] = std::move(text);
        }
        return cells;
    }

    [[nodiscard]] std::string csv_of(pugi::xml_node rows) const {
        std::map<std::size_t, std::pair<std::string, std::size_t>> lines;
        std::size_t number = 0;
        std::size_t width = 0;
        std::size_t bytes = 0;
        for (const pugi::xml_node row : rows) {
            number = row.attribute("r").as_ullong(number + 1);
            const std::vector<std::string> cells = cells_of(row);
            if (cells.empty()) continue;
            std::string line;
            for (const std::string& cell : cells) {
                line += '"';
                for (const char letter : cell)
                    line.append(letter == '"' ? 2 : 1,
                                letter == '\n' || letter == '\r' ? ' ' : letter);
                line += "\",";
            }
            line.pop_back();
            width = std::max(width, cells.size());
            bytes += line.size();
            if (number == 0 || number > most_sheet_rows || lines.contains(number))
                refuse("is a workbook whose rows are damaged");
            if (bytes + width * lines.size() > most_sheet_bytes)
                refuse("has a sheet beyond the limit of 1 GiB");
            lines[number] = {std::move(line), cells.size()};
        }
        std::string text;
        number = 1;
        for (const auto& [row, line] : lines)
            text.append(row - std::exchange(number, row), '\n')
                .append(line.first)
                .append(width - line.second, ',');
        return text;
    }

    const std::string& name_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
    bool counts_from_1904_ = false;
    std::vector<std::string> strings_;
    std::vector<CellFormat> styles_;
};

}  // namespace

std::vector<TextFile> read_workbook(const std::string& name, std::string_view bytes) {
    return Workbook(name, bytes).sheets();
}

}  // namespace ulam::io
