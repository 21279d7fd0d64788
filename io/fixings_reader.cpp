#include "io/fixings_reader.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "io/convert.hpp"
#include "io/dated_rows.hpp"
#include "io/table.hpp"
#include "models/limits.hpp"

namespace ulam::io {
namespace {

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
    Layout layout{.date = date_column(file, header)};
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i != layout.date && names.find(cells[i].text)) layout.closes.push_back(i);
    }
    const auto name = column_of(cells, name_words);
    const auto close = column_of(cells, close_words);
    if (name && close) {
        require_once(file, header, *close);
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

class FixingsReader {
public:
    FixingsReader(const TextFile& file, const CsvReader& header, const KnownNames& names)
        : file_(file),
          header_(header),
          names_(names),
          layout_(layout_of(file, header, names)),
          notation_(find_notation(header, layout_.closes)),
          rows_(file, header, layout_.date, layout_.name.value_or(0)),
          fixings_(file.name) {}

    Fixings read(std::vector<std::string>& warnings) && {
        rows_.for_each([&](std::span<const Node> cells) { read_row(cells); });
        rows_.report_faults(closes_ > 0, warnings);
        if (closes_ == 0)
            warnings.push_back(file_.name + ": has no close of any underlying of the book");
        return std::move(fixings_);
    }

private:
    void read_row(std::span<const Node> cells) {
        const auto titles = header_.cells();
        const std::string* row_name =
            layout_.name ? names_.find(cells[*layout_.name].text) : nullptr;
        if (layout_.name && !row_name) return;
        const auto [date, time] = rows_.when(cells[layout_.date]);
        for (const std::size_t column : layout_.closes) {
            if (column >= cells.size() || is_gap(cells[column])) continue;
            add(row_name ? *row_name : *names_.find(titles[column].text), date, time,
                cells[column]);
        }
    }

    void add(const std::string& name, Date date, std::optional<TimeOfDay> time, const Node& cell) {
        rows_.guarded([&] {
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
    DatedRows rows_;
    Fixings fixings_;
    std::size_t closes_ = 0;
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
