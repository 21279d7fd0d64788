#include "io/risk/history_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "io/convert.hpp"
#include "io/dated_rows.hpp"
#include "io/table.hpp"

namespace ulam::io {
namespace {

constexpr std::string_view adjusted_words[] = {"adj_close", "adjusted_close", "adj. close",
                                               "adjusted",  "adj_price",      "close/last"};
constexpr std::string_view implied_words[] = {"implied_vol", "implied_volatility", "iv",
                                              "volatility"};
constexpr std::string_view nameless_words[] = {"prices", "price", "history", "closes",   "close",
                                               "data",   "daily", "spots",   "standard", "input"};

struct HistoryLayout {
    CsvReader header;
    std::size_t date = 0;
    /// Of a long file, whose series are this cell and then the column's own text.
    std::optional<std::size_t> name = {};
    /// With the names of their series.
    std::vector<std::pair<std::size_t, std::string>> columns = {};
    std::optional<std::size_t> rate = {};
    std::string guess = {};
    /// Why nothing may be found.
    std::string hint = {};
};

std::optional<CsvReader> row_starting_with(const TextFile& file,
                                           std::initializer_list<std::string_view> words) {
    const auto is_word = [&](std::string_view cell) { return is_among(cell, words); };
    auto row = find_header(file.text, is_word);
    return row && is_word(row->cells()[0].text) ? row : std::nullopt;
}

/// yfinance's: a row of fields and a row of tickers, in either order, and perhaps one for "Date".
std::optional<HistoryLayout> stacked_layout(const TextFile& file) {
    const auto fields = row_starting_with(file, {"price", "attributes"});
    const auto tickers = fields ? row_starting_with(file, {"ticker", "symbols"}) : std::nullopt;
    if (!tickers || tickers->line() == fields->line()) return std::nullopt;
    HistoryLayout layout{tickers->line() > fields->line() ? *tickers : *fields};
    const bool is_adjusted = column_of(fields->cells(), adjusted_words).has_value();
    for (std::size_t i = 1; i < std::min(fields->cells().size(), tickers->cells().size()); ++i) {
        const std::string& field = fields->cells()[i].text;
        if (is_adjusted ? is_among(field, adjusted_words) : is_among(field, close_words))
            layout.columns.emplace_back(i, tickers->cells()[i].text);
    }
    return layout;
}

/// The wanted series whose key is the longest run of words in the file's name.
std::string name_in(const TextFile& file, const WantedSeries& wanted) {
    const std::string stem = series_key(std::filesystem::path(file.name).stem().string());
    std::string best;
    bool is_tied = false;
    for (const std::string& key : wanted.keys) {
        if (key.size() < best.size() || ('_' + stem + '_').find('_' + key + '_') == stem.npos)
            continue;
        is_tied = key.size() == best.size();
        best = key;
    }
    if (!best.empty()) return is_tied ? "" : best;
    for (std::size_t start = 0; start < stem.size();) {
        const std::size_t end = std::min(stem.find('_', start), stem.size());
        if (!is_among(stem.substr(start, end - start), nameless_words)) return "";
        start = end + 1;
    }
    return wanted.only_name;
}

HistoryLayout history_layout(const TextFile& file, std::string name, const WantedSeries& wanted) {
    if (auto stacked = stacked_layout(file)) {
        if (!name.empty() && stacked->columns.size() == 1) stacked->columns[0].second = name;
        return *stacked;
    }
    const auto header = find_header(file.text, [&](std::string_view cell) {
        const std::string title = title_of(cell);
        return is_among(title, date_words) || is_among(title, name_words) ||
               is_among(title, close_words) || is_among(title, adjusted_words) ||
               wanted.keys.contains(series_key(title));
    });
    if (!header) {
        throw InputError(located(file.name, 1,
                                 "found no header row like 'date,A,B' or 'date,underlying,close'"));
    }
    const auto cells = header->cells();
    HistoryLayout layout{*header, date_column(file, *header)};
    auto close = column_of(cells, adjusted_words);
    if (!close) close = column_of(cells, close_words);
    if (!close && !name.empty() && cells.size() == 2) close = 1 - layout.date;
    if (close) layout.name = column_of(cells, name_words);
    const bool names_a_spot = std::ranges::any_of(
        cells, [&](const Node& cell) { return wanted.spot_keys.contains(series_key(cell.text)); });
    if (!close || (!layout.name && name.empty() && names_a_spot)) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            if (i != layout.date && !cells[i].is_blank())
                layout.columns.emplace_back(i, cells[i].text);
        }
        if (column_of(cells, name_words)) layout.hint = "it has no 'close' column";
        return layout;
    }

    require_once(file, *header, *close);
    if (layout.name) {
        name.clear();
    } else if (name.empty()) {
        name = name_in(file, wanted);
        layout.guess = fmt::format("the column {} of {}", in_quotes(cells[*close].text), file.name);
        layout.hint =
            fmt::format("to say whose closes these are, write --history NAME={}", file.name);
    }
    layout.columns.emplace_back(*close, name);
    auto implied = column_of(cells, implied_words);
    // Beside the day's high, it is the volume.
    if (!implied && !column_of(cells, std::array<std::string_view, 1>{"high"}))
        implied = column_of(cells, std::array<std::string_view, 1>{"vol"});
    if (implied) layout.columns.emplace_back(*implied, name + " vol");
    layout.rate = column_of(cells, std::array<std::string_view, 1>{"rate"});
    if (layout.rate) layout.columns.emplace_back(*layout.rate, "rate");
    return layout;
}

class HistoryReader {
public:
    HistoryReader(const TextFile& file, const HistoryLayout& layout, const WantedSeries& wanted)
        : file_(file),
          layout_(layout),
          wanted_(wanted),
          rows_(file, layout.header, layout.date, layout.name.value_or(0)) {
        std::vector<std::size_t> columns;
        columns.reserve(layout.columns.size());
        for (const auto& column : layout.columns) columns.push_back(column.first);
        notation_ = find_notation(layout.header, columns);
    }

    std::vector<Quotes> read(std::vector<std::string>& warnings) && {
        rows_.for_each([&](std::span<const Node> cells) { read_row(cells); });
        std::erase_if(found_, [](const Quotes& quotes) { return quotes.points.empty(); });
        rows_.report_faults(!found_.empty(), warnings);
        if (found_.empty()) {
            std::string hint = layout_.hint;
            if (hint.empty() && !first_unwanted_.empty())
                hint = fmt::format("a --mapping file can join names such as {} to the book's",
                                   in_quotes(first_unwanted_));
            warnings.push_back(fmt::format("{}: has no series that the book uses{}{}", file_.name,
                                           hint.empty() ? "" : ": ", hint));
        }
        return std::move(found_);
    }

private:
    /// For each of the layout's columns, its place in `found_`, if it is wanted.
    using Targets = std::vector<std::optional<std::size_t>>;

    const Targets& targets_of(const std::string& row_name) {
        const auto [entry, is_new] = targets_.try_emplace(row_name);
        if (!is_new) return entry->second;
        for (const auto& [column, ending] : layout_.columns) {
            const std::string name = column == layout_.rate ? ending : row_name + ending;
            std::optional<std::size_t>& target = entry->second.emplace_back();
            if (!wanted_.keys.contains(series_key(name))) {
                if (first_unwanted_.empty()) first_unwanted_ = name;
                continue;
            }
            target = found_.size();
            const bool is_close = column == layout_.columns[0].first;
            found_.push_back(
                {.name = name, .file = file_.name, .guess = is_close ? layout_.guess : ""});
        }
        return entry->second;
    }

    void read_row(std::span<const Node> cells) {
        if (is_among(cells[layout_.date].text, date_words)) return;
        const Targets& targets = targets_of(layout_.name ? cells[*layout_.name].text : "");
        std::optional<Date> date;
        for (std::size_t i = 0; i < targets.size(); ++i) {
            const std::size_t column = layout_.columns[i].first;
            if (!targets[i] || column >= cells.size() || is_gap(cells[column])) continue;
            if (!date) date = date_in(cells[layout_.date]);
            rows_.guarded([&] {
                Quotes& quotes = found_[*targets[i]];
                const Node& cell = cells[column];
                double level = 0;
                convert(cell, {quotes.name, notation_}, level);
                quotes.points.push_back({*date, level, cell.line});
                quotes.has_percent_signs = quotes.has_percent_signs || cell.text.ends_with('%');
            });
        }
    }

    /// A close belongs to its day, whatever time and zone it is stamped with.
    [[nodiscard]] Date date_in(Node cell) const {
        cell.text.resize(date_part(cell.text).size());
        return rows_.when(std::move(cell)).first;
    }

    const TextFile& file_;
    const HistoryLayout& layout_;
    const WantedSeries& wanted_;
    DatedRows rows_;
    Notation notation_;
    std::unordered_map<std::string, Targets> targets_;
    std::vector<Quotes> found_;
    std::string first_unwanted_;
};

}  // namespace

std::string series_key(std::string_view name) {
    std::string key;
    for (const char letter : name) {
        if (std::string_view(" _-.:/()").find(letter) == std::string_view::npos) {
            key += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
        } else if (!key.empty() && key.back() != '_') {
            key += '_';
        }
    }
    if (key.ends_with('_')) key.pop_back();
    return key;
}

std::vector<Quotes> read_history_file(const TextFile& file, const std::string& name,
                                      const WantedSeries& wanted,
                                      std::vector<std::string>& warnings) {
    const HistoryLayout layout = history_layout(file, name, wanted);
    return HistoryReader(file, layout, wanted).read(warnings);
}

}  // namespace ulam::io
