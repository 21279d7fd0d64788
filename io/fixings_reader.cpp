#include "io/fixings_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "io/convert.hpp"
#include "io/table.hpp"
#include "models/limits.hpp"

namespace ulam::io {
namespace {

using Words = std::initializer_list<std::string_view>;

// In each list the earlier is preferred. An adjusted close is not a fixing, so it is not here.
const Words date_words{"date",     "fixing_date", "trade_date", "dates",
                       "datetime", "timestamp",   "day",        "time"};
const Words name_words{"underlying", "underlier", "ticker", "symbol", "name", "asset"};
const Words close_words{"close", "closing_price", "close_price", "fixing", "px_last",
                        "last",  "price",         "level",       "value",  "spot"};
const Words gaps{"", "na", "n/a", "#n/a", "#n/a n/a", "nan", "null", "none", ".", "–", "—"};

/// The book's names, also as they are spelt in another case.
class KnownNames {
public:
    explicit KnownNames(const std::set<std::string>& names) : names_(names) {
        for (const std::string& name : names) {
            const auto [entry, is_new] = by_folded_.emplace(folded(name), &name);
            if (!is_new) entry->second = nullptr;
        }
    }

    [[nodiscard]] const std::string* find(const std::string& text) const {
        if (const auto exact = names_.find(text); exact != names_.end()) return &*exact;
        const auto alike = by_folded_.find(folded(text));
        return alike == by_folded_.end() ? nullptr : alike->second;
    }

private:
    const std::set<std::string>& names_;
    std::unordered_map<std::string, const std::string*> by_folded_;
};

/// NumPy writes its header as a comment.
std::string title_of(std::string_view cell) {
    return std::string(cell.starts_with('#') ? trim(cell.substr(1)) : cell);
}

std::optional<std::size_t> column_of(std::span<const Node> header, Words words) {
    for (const std::string_view word : words) {
        for (std::size_t i = 0; i < header.size(); ++i) {
            if (same_word(title_of(header[i].text), word)) return i;
        }
    }
    return std::nullopt;
}

struct Layout {
    std::size_t date = 0;
    /// Of a long file.
    std::optional<std::size_t> name = {};
    /// One column in a long file. In a wide one, those of the book's underlyings.
    std::vector<std::size_t> closes = {};
};

Layout layout_of(const TextFile& file, const CsvReader& header, const KnownNames& names) {
    const auto cells = header.cells();
    const auto wrong = [&](std::string_view cause) {
        return InputError(located(file.name, header.line(), cause));
    };
    const auto date = column_of(cells, date_words);
    // A data frame's index has no title.
    if (!date && !cells.front().is_blank()) throw wrong("the header has no 'date' column");
    Layout layout{.date = date.value_or(0)};
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i != layout.date && names.find(cells[i].text)) layout.closes.push_back(i);
    }
    const auto name = column_of(cells, name_words);
    const auto close = column_of(cells, close_words);
    if (name && close) {
        const auto is_alike = [&](const Node& cell) {
            return same_word(cell.text, cells[*close].text);
        };
        if (std::count_if(cells.begin(), cells.end(), is_alike) > 1) {
            throw wrong(fmt::format("the column {} appears twice", in_quotes(cells[*close].text)));
        }
        return {layout.date, name, {*close}};
    }
    if (layout.closes.empty() && name) throw wrong("the header has no 'close' column");
    if (layout.closes.empty() && close) {
        throw wrong(
            fmt::format("nothing says whose closes these are: add an 'underlying' column, or "
                        "put the underlying's name in place of {}",
                        in_quotes(cells[*close].text)));
    }
    return layout;
}

/// Whether dates like 03/04/2027 put the day first, if the file's other dates all agree.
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

class FixingsReader {
public:
    FixingsReader(const TextFile& file, const CsvReader& header, const KnownNames& names)
        : file_(file),
          header_(header),
          names_(names),
          layout_(layout_of(file, header, names)),
          notation_(find_notation(header, layout_.closes)),
          day_first_(puts_day_first(header, layout_.date)),
          widest_(std::max(header.cells().size(), usual_width(header))),
          fixings_(file.name) {}

    Fixings read(std::vector<std::string>& warnings) && {
        for (CsvReader rows = header_; rows.next();) guarded([&] { read_row(rows); });
        if (closes_ == 0 && faults_ > 0) throw InputError(first_fault_);
        if (closes_ == 0)
            warnings.push_back(file_.name + ": has no close of any underlying of the book");
        if (faults_ == 1) warnings.push_back(first_fault_ + " (it is left out)");
        if (faults_ > 1) {
            warnings.push_back(
                fmt::format("{} (it and {} more are left out)", first_fault_, faults_ - 1));
        }
        return std::move(fixings_);
    }

private:
    template <class Action>
    void guarded(const Action& action) {
        try {
            action();
        } catch (const NodeError& error) {
            if (faults_++ == 0) first_fault_ = located(file_.name, error.line(), error.what());
        }
    }

    void read_row(const CsvReader& row) {
        const auto cells = row.cells();
        const auto titles = header_.cells();
        const auto same_text = [](const Node& a, const Node& b) { return a.text == b.text; };
        if (cells[0].text.starts_with('#') ||
            std::equal(cells.begin(), cells.end(), titles.begin(), titles.end(), same_text)) {
            return;
        }
        if (row.has_open_quote())
            throw NodeError(cells[0], "row", "a quote is opened and not closed");
        // An unquoted 1,234 shifts the rest of its row.
        std::size_t filled = cells.size();
        while (cells[filled - 1].is_blank()) --filled;
        std::size_t titled = titles.size();
        while (titles[titled - 1].is_blank()) --titled;
        if (filled > titled || cells.size() > widest_ ||
            cells.size() <= std::max(layout_.date, layout_.name.value_or(0))) {
            throw NodeError(cells[0], "row",
                            fmt::format("has {} cells for {} columns", cells.size(), titled));
        }
        const std::string* row_name =
            layout_.name ? names_.find(cells[*layout_.name].text) : nullptr;
        if (layout_.name && !row_name) return;
        const auto [date, time] = when(cells[layout_.date]);
        for (const std::size_t column : layout_.closes) {
            if (column >= cells.size() || is_among(cells[column].text, gaps)) continue;
            add(row_name ? *row_name : *names_.find(titles[column].text), date, time,
                cells[column]);
        }
    }

    [[nodiscard]] std::pair<Date, std::optional<TimeOfDay>> when(Node cell) const {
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

    void add(const std::string& name, Date date, std::optional<TimeOfDay> time, const Node& cell) {
        guarded([&] {
            double close = 0;
            convert(cell, {"close", notation_}, close);
            if (close < limits::smallest_spot || close > limits::largest_spot) {
                throw NodeError(cell, "close",
                                fmt::format("{} cannot be a level of {}", in_quotes(cell.text),
                                            in_quotes(name)));
            }
            ++closes_;
            const double held = fixings_.add(name, date, time, close);
            if (held == close) return;
            throw InputError(located(file_.name, cell.line,
                                     fmt::format("close: {} has both {} and {} for {}",
                                                 in_quotes(name), held, close, to_string(date))));
        });
    }

    const TextFile& file_;
    const CsvReader& header_;
    const KnownNames& names_;
    Layout layout_;
    Notation notation_;
    std::optional<bool> day_first_;
    std::size_t widest_;
    Fixings fixings_;
    std::size_t closes_ = 0;
    std::size_t faults_ = 0;
    std::string first_fault_;
};

}  // namespace

Fixings read_fixings(const TextFile& file, const std::set<std::string>& names,
                     std::vector<std::string>& warnings) {
    const KnownNames known(names);
    const auto header = find_header(file.text, [&](std::string_view cell) {
        const std::string title = title_of(cell);
        return is_among(title, date_words) || is_among(title, name_words) ||
               is_among(title, close_words) || (!title.empty() && known.find(title));
    });
    if (!header) {
        throw InputError(located(file.name, 1,
                                 "found no header row like 'date,underlying,close' or 'date,A,B'"));
    }
    return FixingsReader(file, *header, known).read(warnings);
}

}  // namespace ulam::io
