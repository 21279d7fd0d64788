#include "io/markets/fixings_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "io/curves/quoted_rates.hpp"
#include "io/files/convert.hpp"
#include "io/files/table.hpp"
#include "io/series/adjusted_closes.hpp"
#include "io/series/dated_rows.hpp"
#include "io/series/series_columns.hpp"
#include "io/series/volumes.hpp"
#include "models/base/limits.hpp"

namespace ulam::io {
namespace {

/// The book's names, also as they are spelt in another case or with other separators.
class KnownNames {
public:
    explicit KnownNames(const std::set<std::string>& names) : names_(names) {
        for (const std::string& name : names) {
            for (const std::string& spelling : {folded(name), series_key(name)}) {
                const auto entry = by_spelling_.emplace(spelling, &name).first;
                if (entry->second != &name) entry->second = nullptr;
            }
        }
    }

    [[nodiscard]] const std::string* find(const std::string& text) const {
        if (text.empty()) return nullptr;
        if (const auto exact = names_.find(text); exact != names_.end()) return &*exact;
        auto alike = by_spelling_.find(folded(text));
        if (alike == by_spelling_.end()) alike = by_spelling_.find(series_key(text));
        return alike == by_spelling_.end() ? nullptr : alike->second;
    }

    [[nodiscard]] const std::string* of_file(const TextFile& file) const {
        std::set<std::string> keys;
        for (const std::string& name : names_) keys.insert(series_key(name));
        return find(name_of_file(file, keys, names_.size() == 1 ? *names_.begin() : ""));
    }

    /// Whether some row after `header` has one of them in this column.
    [[nodiscard]] bool has_any_in(CsvReader header, std::size_t column) const {
        while (header.next()) {
            if (column < header.cells().size() && find(header.cells()[column].text)) return true;
        }
        return false;
    }

private:
    const std::set<std::string>& names_;
    std::unordered_map<std::string, const std::string*> by_spelling_;
};

struct FixingsLayout {
    CsvReader header;
    std::size_t date = 0;
    /// One entry in a long file. Otherwise, those of the book's underlyings.
    std::vector<SeriesColumns> series = {};
    /// Of a long file.
    std::optional<std::size_t> name = {};
    /// Why no close may be found.
    std::string hint = {};
};

/// Leaves the series that the book has, under the book's names.
FixingsLayout with_known_series(FixingsLayout layout, const KnownNames& names) {
    std::vector<SeriesColumns> known;
    for (SeriesColumns& series : layout.series) {
        const std::string* name = names.find(series.name);
        if (name && series.close) {
            known.push_back(series);
            known.back().name = *name;
        } else if (name && series.adjusted) {
            layout.hint = "an adjusted close is no fixing, so it needs a 'close' column";
        } else if (layout.hint.empty()) {
            layout.hint = fmt::format("put the book's names in place of those like {}",
                                      in_quotes(series.name));
        }
    }
    layout.series = std::move(known);
    return layout;
}

FixingsLayout fixings_layout(const TextFile& file, const KnownNames& names) {
    const auto is_name = [&](const std::string& text) { return names.find(text) != nullptr; };
    if (auto stacked = stacked_header(file, is_name))
        return with_known_series({stacked->row, stacked->date, std::move(stacked->series)}, names);
    const auto header = find_header(file.text, [&](std::string_view cell) {
        const std::string title = title_of(cell);
        return is_series_title(title) || is_name(title);
    });
    if (!header) {
        throw InputError(located(file.name, 1,
                                 "found no header row like 'date,underlying,close' or 'date,A,B'"));
    }
    const auto cells = header->cells();
    const auto wrong = [&](std::string_view cause) {
        return InputError(located(file.name, header->line(), cause));
    };
    const std::size_t date = date_column(file, *header);
    auto name = column_of(cells, name_words);
    SeriesColumns fields = columns_by_field(cells);
    // A long file of indices' fixings, such as the New York Fed's.
    if (!name) name = column_of(cells, std::array<std::string_view, 2>{"index", "rate_type"});
    const bool has_closes = fields.close.has_value();
    if (!has_closes)
        fields.close =
            column_of(cells, std::array<std::string_view, 3>{"rate", "rate (%)", "fixing"});
    // Beside closes, pandas calls its row numbers `index`.
    if (name && (has_closes || !fields.close) && !column_of(cells, name_words) &&
        !names.has_any_in(*header, *name))
        name.reset();
    if (name && fields.close) {
        require_once(file, *header, *fields.close);
        return {*header, date, {fields}, name};
    }
    // Low is a ticker, and a field of the day's bar.
    const bool is_bar = fields.close && column_of(cells, std::array<std::string_view, 1>{"high"});
    FixingsLayout wide = with_known_series(
        {*header, date,
         is_bar ? std::vector<SeriesColumns>() : columns_by_name(cells, date, is_name)},
        names);
    if (!wide.series.empty() || !(name || fields.close || fields.adjusted)) return wide;
    if (!fields.close) throw wrong("the header has no 'close' column");
    require_once(file, *header, *fields.close);
    const std::string* owner = names.of_file(file);
    if (!owner) {
        throw wrong(
            fmt::format("nothing says whose closes these are: name the file after the underlying, "
                        "add an 'underlying' column, or put its name in place of {}",
                        in_quotes(cells[*fields.close].text)));
    }
    fields.name = *owner;
    return {*header, date, {fields}};
}

Notation notation_of(const FixingsLayout& layout) {
    std::vector<std::size_t> columns;
    columns.reserve(layout.series.size());
    for (const SeriesColumns& series : layout.series) columns.push_back(series.close.value_or(0));
    return find_notation(layout.header, columns);
}

class FixingsReader {
public:
    FixingsReader(const TextFile& file, const FixingsLayout& layout, const KnownNames& names,
                  const RateSeries& indices)
        : file_(file),
          indices_(indices),
          layout_(layout),
          names_(names),
          notation_(notation_of(layout)),
          rows_(file, layout.header, layout.date, layout.name.value_or(0)),
          fixings_(file.name) {}

    Fixings read(std::vector<std::string>& warnings) && {
        rows_.for_each([&](std::span<const Node> cells) { read_row(cells); });
        std::map<std::string, Fixings::SplitEvidence> evidence;
        std::vector<std::string> adjusted;
        for (auto& entry : found_) {
            const std::string& name = entry.first;
            auto& series = entry.second;
            const Redating redating =
                to_trading_days(series.closes, {&series.splits, &series.dividends});
            if (const auto last = drop_adjusted(name, series))
                adjusted.push_back(fmt::format("{} up to {}", name, to_string(*last)));
            for (const DatedLevel& close : series.closes)
                rows_.guarded([&] { add(name, close, redating); });
            for (const DatedLevel& split : series.splits)
                evidence[name].marked.push_back({split.date, split.level});
            evidence[name].heavy_falls = heavy_falls(series.closes);
        }
        fixings_.find_splits(evidence);
        // After the search for splits, which rates do not have.
        for (const auto& [name, rates] : rates_) add_rates(name, rates);
        rows_.report_faults(closes_ > 0, warnings);
        if (closes_ == 0 && adjusted.empty()) {
            warnings.push_back(fmt::format("{}: has no close of any underlying of the book{}{}",
                                           file_.name, layout_.hint.empty() ? "" : ": ",
                                           layout_.hint));
        }
        if (!adjusted.empty()) {
            warnings.push_back(fmt::format(
                "{}: the closes of {}{} are left out: their digits show that they are adjusted, as "
                "yfinance's are by default, and so are no fixings: download with "
                "auto_adjust=False, "
                "and keep both Close and Adj Close",
                file_.name, adjusted.front(),
                adjusted.size() > 1 ? fmt::format(", and those of {} more,", adjusted.size() - 1)
                                    : ""));
        }
        return std::move(fixings_);
    }

private:
    /// One underlying's rows, as they are written.
    struct Written {
        std::vector<DatedLevel> closes;
        std::vector<DatedLevel> splits;
        std::vector<DatedLevel> dividends;
        /// Adjusted closes are in another column, so these are not.
        bool has_adjusted = false;
    };

    /// Of the closes that are adjusted and cannot be restored, gives the last date.
    static std::optional<Date> drop_adjusted(const std::string& name, Written& series) {
        // Yahoo's exchange rates and futures have names like JPY=X.
        if (series.has_adjusted || name.find('=') != std::string::npos ||
            restore_closes(series.closes, series.dividends)) {
            return std::nullopt;
        }
        const std::size_t count = count_adjusted(series.closes);
        if (count == 0) return std::nullopt;
        const Date last = series.closes[count - 1].date;
        series.closes.erase(series.closes.begin(), series.closes.begin() + count);
        return last;
    }

    void read_row(std::span<const Node> cells) {
        if (is_among(cells[layout_.date].text, date_words)) return;
        const std::string* row_name =
            layout_.name ? names_.find(cells[*layout_.name].text) : nullptr;
        if (layout_.name && !row_name) return;
        const bool has_own_dates = !layout_.name && rows_.has_several_dates();
        DatedLevel stamp = has_own_dates ? DatedLevel{} : stamp_of(cells[layout_.date]);
        for (const SeriesColumns& columns : layout_.series) {
            if (has_own_dates) {
                const std::size_t close = columns.close.value_or(0);
                const std::size_t date = rows_.date_of(close);
                // A shorter series has ended.
                if (std::max(date, close) >= cells.size() ||
                    (is_gap(cells[date]) && is_gap(cells[close])))
                    continue;
                stamp = stamp_of(cells[date]);
            }
            const std::string& name = row_name ? *row_name : columns.name;
            if (indices_.names.contains(name)) {
                if (columns.close && *columns.close < cells.size() &&
                    !is_gap(cells[*columns.close]))
                    rows_.guarded(
                        [&] { read_rate(cells[*columns.close], stamp.date, rates_[name]); });
                continue;
            }
            Written& series = found_[name];
            series.has_adjusted = columns.adjusted.has_value();
            const auto with_cell = [&](std::optional<std::size_t> column, const auto& use) {
                if (column && *column < cells.size() && !is_gap(cells[*column]))
                    rows_.guarded([&] { use(cells[*column]); });
            };
            with_cell(columns.close, [&](const Node& cell) {
                series.closes.push_back({stamp.date, close_in(cell, name), cell.line, stamp.clock,
                                         amount_in(cells, columns.volume, notation_),
                                         amount_in(cells, columns.low, notation_),
                                         amount_in(cells, columns.high, notation_)});
            });
            with_cell(columns.split, [&](const Node& cell) {
                if (const auto ratio = split_ratio_in(cell, notation_))
                    series.splits.push_back({stamp.date, *ratio, cell.line, stamp.clock});
            });
            if (const double dividend = amount_in(cells, columns.dividend, notation_); dividend > 0)
                series.dividends.push_back({stamp.date, dividend, 0, stamp.clock});
        }
    }

    void read_rate(const Node& cell, Date date, std::vector<DatedLevel>& rates) const {
        double rate = 0;
        convert(cell, {"rate", notation_}, rate);
        const bool is_bare = !cell.text.ends_with('%');
        if (is_bare && !indices_.are_in_percent && std::abs(rate) > highest_bare_rate) {
            throw InputError(located(
                file_.name, cell.line,
                fmt::format(
                    "rate: {} would mean {:g}%: write it with a % sign, or give --percent rate",
                    cell.text, 100 * rate)));
        }
        rates.push_back({date, is_bare && indices_.are_in_percent ? rate / 100 : rate, cell.line});
    }

    void add_rates(const std::string& name, std::span<const DatedLevel> rates) {
        for (const DatedLevel& rate : rates) add(name, rate, {});
    }

    [[nodiscard]] DatedLevel stamp_of(Node cell) const {
        if (const auto clock = clock_of(cell.text)) {
            cell.text.resize(date_part(cell.text).size());
            return {.date = rows_.when(std::move(cell)).first, .clock = clock};
        }
        const auto [date, time] = rows_.when(std::move(cell));
        return {.date = date, .clock = time ? std::optional(StampClock{*time}) : std::nullopt};
    }

    [[nodiscard]] double close_in(const Node& cell, const std::string& name) const {
        double close = 0;
        convert(cell, {"close", notation_}, close);
        if (close >= limits::smallest_spot && close <= limits::largest_spot) return close;
        throw NodeError(
            cell, "close",
            fmt::format("{} cannot be a level of {}", in_quotes(cell.text), in_quotes(name)));
    }

    /// A time with a zone is not on the market's clock, so it can only stand for the day's close.
    void add(const std::string& name, const DatedLevel& close, const Redating& redating) {
        std::optional<TimeOfDay> time;
        if (close.clock && close.clock->time != TimeOfDay::zero()) {
            const Node place = {.line = close.line};
            if (!close.clock->offset) {
                time = close.clock->time;
            } else if (!redating.is_daily) {
                throw NodeError(place, "date",
                                "has a time zone, and there are several levels a day: write times "
                                "on the market's clock, without a zone");
            } else if (redating.unclear_line) {
                throw NodeError(place, "date",
                                "this time in UTC could be the day's close or the next day's local "
                                "midnight: write the local date alone");
            }
        }
        ++closes_;
        const double held = fixings_.add(name, close.date, time, close.level);
        // Vendors write 0 for a low or a high that they lack.
        if (close.low > 0 || close.high > 0) {
            fixings_.add_range(name, close.date,
                               {close.low > 0 ? close.low : close.level, close.high});
        }
        if (held == close.level) return;
        throw InputError(located(file_.name, close.line,
                                 fmt::format("close: {} has both {} and {} for {}", in_quotes(name),
                                             held, close.level, to_string(close.date))));
    }

    const TextFile& file_;
    const RateSeries& indices_;
    const FixingsLayout& layout_;
    const KnownNames& names_;
    Notation notation_;
    DatedRows rows_;
    std::map<std::string, Written> found_;
    std::map<std::string, std::vector<DatedLevel>> rates_;
    Fixings fixings_;
    std::size_t closes_ = 0;
};

}  // namespace

Fixings read_fixings(const TextFile& file, const std::set<std::string>& names,
                     std::vector<std::string>& warnings, const RateSeries& indices) {
    std::set<std::string> all = names;
    all.insert(indices.names.begin(), indices.names.end());
    const KnownNames known(all);
    const FixingsLayout layout = fixings_layout(file, known);
    return FixingsReader(file, layout, known, indices).read(warnings);
}

}  // namespace ulam::io
