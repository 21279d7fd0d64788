#include "io/document/table.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/output/text_table.hpp"

namespace ulam::doc {
namespace {

std::string json_of_cell(const Cell& cell) {
    if (const auto* texts = std::get_if<Texts>(&cell)) return io::JsonObject::text_of(*texts);
    switch (static_cast<Kind>(cell.index())) {
        case Kind::blank: return "null";
        case Kind::date:
        case Kind::text: return io::json_string(text_of(cell));
        default: return text_of(cell);
    }
}

}  // namespace

Column& Column::decimals(int count, double factor, const std::string& unit) {
    return shown([=](double value, std::size_t) {
        // What rounds to nothing has no sign.
        const bool is_nothing = std::abs(factor * value) < std::pow(10, -count) / 2;
        return io::with_commas(is_nothing ? 0 : factor * value, count) + unit;
    });
}

Column& Column::amounts(double scale) {
    return shown([scale](double value, std::size_t) { return page::amount(value, scale); });
}

Column& Column::of_names() {
    return reworded([](const std::string& own, std::size_t) { return page::in_words(own); });
}

bool Column::is_blank(const Cell& value, Readers reader) const {
    if (const auto* number = std::get_if<double>(&value))
        return hides_zero && reader != flat && *number == 0;
    const auto* words = std::get_if<std::string>(&value);
    return value.index() == 0 || (words && words->empty() && reader != json);
}

std::string Column::text(std::size_t row) const {
    const Cell value = cell(row);
    if (is_blank(value, people)) return {};
    if (const auto* count = std::get_if<std::int64_t>(&value))
        return io::with_commas(static_cast<double>(*count));
    const auto* number = std::get_if<double>(&value);
    return number && format ? format(*number, row) : text_of(value);
}

Column& Table::add(std::string column, Kind kind, std::function<Cell(std::size_t)> cell) {
    columns.push_back({std::move(column), kind, std::move(cell)});
    return kind == Kind::json ? columns.back().only(json) : columns.back();
}

Column& Table::add(std::string column, Kind kind, Cell constant) {
    return add(std::move(column), kind,
               std::function([cell = std::move(constant)](std::size_t) { return cell; }));
}

void Table::nest(const std::string& key, Table& child,
                 const std::function<std::size_t(std::size_t)>& parent_of) {
    std::vector<std::vector<std::size_t>> children(rows);
    for (std::size_t i = 0; i < child.rows; ++i) {
        if (const std::size_t parent = parent_of(i); parent < rows) children[parent].push_back(i);
    }
    child.readers = static_cast<Readers>(child.readers & ~json);
    add(key, [children, inner = child.columns_for(json)](std::size_t row) {
        Texts items;
        for (const std::size_t i : children[row]) items.push_back(json_of_row(inner, i));
        return Json{fmt::format("[{}]", fmt::join(items, ", "))};
    });
}

std::vector<Column> Table::columns_for(Readers reader) const {
    std::vector<Column> chosen;
    for (const Column& column : columns) {
        if ((column.readers & reader) == 0) continue;
        bool is_wanted = reader == json || (reader == flat && !column.is_optional);
        for (std::size_t row = 0; row < rows && !is_wanted; ++row)
            is_wanted = !column.is_blank(column.cell(row), reader);
        if (is_wanted) chosen.push_back(column);
    }
    return chosen;
}

std::string text_of(const Cell& cell) {
    switch (static_cast<Kind>(cell.index())) {
        case Kind::blank: return {};
        case Kind::flag: return std::get<bool>(cell) ? "true" : "false";
        case Kind::count: return std::to_string(std::get<std::int64_t>(cell));
        case Kind::number: return fmt::format(FMT_COMPILE("{}"), std::get<double>(cell));
        case Kind::date: return to_string(std::get<Date>(cell));
        case Kind::text: return std::get<std::string>(cell);
        case Kind::texts: return fmt::format("{}", fmt::join(std::get<Texts>(cell), " | "));
        default: return std::get<Json>(cell).text;
    }
}

std::string json_of_row(const std::vector<Column>& columns, std::size_t row) {
    std::string text = "{";
    std::string_view group;
    for (const Column& column : columns) {
        const Cell cell = column.cell(row);
        if (column.is_blank(cell, json) && !column.keeps_null) continue;
        if (column.group != group && !group.empty()) text += '}';
        if (text.size() > 1) text += ", ";
        if (column.group != group && !column.group.empty())
            text += io::json_string(column.group) + ": {";
        group = column.group;
        text += io::json_string(column.key) + ": " + json_of_cell(cell);
    }
    return text + (group.empty() ? "}" : "}}");
}

int decimals_for(double error) {
    if (error <= 0) return 4;
    return std::clamp(1 - static_cast<int>(std::floor(std::log10(error))), 0, 18);
}

}  // namespace ulam::doc
