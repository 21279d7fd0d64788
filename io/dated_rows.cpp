#include "io/dated_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "io/convert.hpp"
#include "io/table.hpp"

namespace ulam::io {
namespace {

constexpr std::string_view gap_words[] = {"",     "na",   "n/a", "#n/a", "#n/a n/a", "nan",
                                          "null", "none", ".",   "–",    "—"};

}  // namespace

std::optional<bool> puts_day_first(CsvReader rows, std::size_t column) {
    bool day_first = false;
    bool month_first = false;
    while (rows.next()) {
        if (column >= rows.cells().size()) continue;
        const std::string_view text = date_part(rows.cells()[column].text);
        unsigned first = 0;
        unsigned second = 0;
        const char* stop = std::from_chars(text.begin(), text.end(), first).ptr;
        if (stop == text.end() || (*stop != '/' && *stop != '-') || first > 31) continue;
        std::from_chars(stop + 1, text.end(), second);
        if (second == 0 || !parse_date(text)) continue;
        day_first = day_first || first > 12;
        month_first = month_first || second > 12;
    }
    return day_first == month_first ? std::nullopt : std::optional(day_first);
}

std::string title_of(std::string_view cell) {
    return std::string(cell.starts_with('#') ? trim(cell.substr(1)) : cell);
}

std::optional<std::size_t> column_of(std::span<const Node> header,
                                     std::span<const std::string_view> words) {
    for (const std::string_view word : words) {
        for (std::size_t i = 0; i < header.size(); ++i) {
            if (same_word(title_of(header[i].text), word)) return i;
        }
    }
    return std::nullopt;
}

std::size_t date_column(const TextFile& file, const CsvReader& header) {
    const auto date = column_of(header.cells(), date_words);
    // A data frame's index has no title.
    if (date || header.cells().front().is_blank()) return date.value_or(0);
    throw InputError(located(file.name, header.line(), "the header has no 'date' column"));
}

void require_once(const TextFile& file, const CsvReader& header, std::size_t column) {
    const std::string& title = header.cells()[column].text;
    const auto is_alike = [&](const Node& cell) { return same_word(cell.text, title); };
    if (std::ranges::count_if(header.cells(), is_alike) == 1) return;
    throw InputError(located(file.name, header.line(),
                             fmt::format("the column {} appears twice", in_quotes(title))));
}

bool is_gap(const Node& cell) {
    const bool is_number = !cell.text.empty() && cell.text.back() >= '0' && cell.text.back() <= '9';
    return !is_number && is_among(cell.text, gap_words);
}

DatedRows::DatedRows(const TextFile& file, const CsvReader& header, std::size_t date,
                     std::size_t name)
    : file_(file),
      header_(header),
      narrowest_(std::max(date, name) + 1),
      widest_(std::max(header.cells().size(), usual_width(header))),
      day_first_(puts_day_first(header, date)) {}

void DatedRows::for_each(const std::function<void(std::span<const Node>)>& read) {
    for (CsvReader rows = header_; rows.next();) {
        guarded([&] {
            if (holds_data(rows)) read(rows.cells());
        });
    }
}

bool DatedRows::holds_data(const CsvReader& row) const {
    const auto cells = row.cells();
    const auto titles = header_.cells();
    const auto same_text = [](const Node& a, const Node& b) { return a.text == b.text; };
    if (cells[0].text.starts_with('#') ||
        std::equal(cells.begin(), cells.end(), titles.begin(), titles.end(), same_text)) {
        return false;
    }
    if (row.has_open_quote()) throw NodeError(cells[0], "row", "a quote is opened and not closed");
    // An unquoted 1,234 shifts the rest of its row.
    std::size_t filled = cells.size();
    while (cells[filled - 1].is_blank()) --filled;
    std::size_t titled = titles.size();
    while (titles[titled - 1].is_blank()) --titled;
    if (filled > titled || cells.size() > widest_ || cells.size() < narrowest_) {
        throw NodeError(cells[0], "row",
                        fmt::format("has {} cells for {} columns", cells.size(), titled));
    }
    return true;
}

std::pair<Date, std::optional<TimeOfDay>> DatedRows::when(Node cell) const {
    if (const auto readings = ambiguous_date(cell.text)) {
        if (!day_first_) {
            throw InputError(
                located(file_.name, cell.line,
                        fmt::format("date: {} is ambiguous, and the other dates do not settle "
                                    "it: write {} or {}",
                                    in_quotes(cell.text), to_string(readings->month_first),
                                    to_string(readings->day_first))));
        }
        cell.text.replace(0, date_part(cell.text).size(),
                          to_string(*day_first_ ? readings->day_first : readings->month_first));
    }
    if (const auto timed = parse_date_time(cell.text)) return {timed->date, timed->time};
    Date date;
    convert(cell, {"date"}, date);
    return {date, std::nullopt};
}

void DatedRows::report_faults(bool has_read, std::vector<std::string>& warnings) const {
    if (faults_ == 0) return;
    if (!has_read) throw InputError(first_fault_);
    warnings.push_back(
        faults_ == 1 ? first_fault_ + " (it is left out)"
                     : fmt::format("{} (it and {} more are left out)", first_fault_, faults_ - 1));
}

}  // namespace ulam::io
