#include "io/series/series_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "io/files/convert.hpp"
#include "io/files/table.hpp"
#include "io/series/dated_rows.hpp"

namespace ulam::io {
namespace {

constexpr std::string_view adjusted_words[] = {"adj_close", "adjusted_close", "adj. close",
                                               "adjusted", "adj_price"};
constexpr std::string_view plain_close_words[] = {"close", "close/last"};
// Those of yfinance, Alpha Vantage, Tiingo and Quandl are among them.
constexpr std::string_view split_words[] = {
    "stock_splits", "stock_split", "split_ratio", "split_coefficient",
    "split_factor", "splits",      "split"};
constexpr std::string_view dividend_words[] = {"dividends"};
constexpr std::string_view volume_words[] = {"volume"};
constexpr std::string_view low_words[] = {"low"};
constexpr std::string_view high_words[] = {"high"};
constexpr std::string_view bar_words[] = {"open", "high", "low"};
constexpr std::string_view field_row_labels[] = {"price", "attributes"};
constexpr std::string_view ticker_row_labels[] = {"ticker", "tickers", "symbols", "symbol"};
constexpr std::string_view nameless_words[] = {
    "prices",   "price", "history", "closes", "close",    "data", "daily",   "spots",
    "standard", "input", "fixings", "yahoo",  "yfinance", "yf",   "download"};

using SeriesField = std::optional<std::size_t> SeriesColumns::*;

/// Null if `title` is none that is read.
SeriesField series_field(std::string_view title) {
    if (is_among(title, adjusted_words)) return &SeriesColumns::adjusted;
    if (is_among(title, plain_close_words)) return &SeriesColumns::close;
    if (is_among(title, split_words)) return &SeriesColumns::split;
    if (is_among(title, volume_words)) return &SeriesColumns::volume;
    return is_among(title, dividend_words) ? &SeriesColumns::dividend : nullptr;
}

/// The same, or the day's low or high, where the title is known to be a field's and no ticker.
SeriesField bar_field(std::string_view title) {
    if (is_among(title, low_words)) return &SeriesColumns::low;
    return is_among(title, high_words) ? &SeriesColumns::high : series_field(title);
}

/// Gathers columns by their series, in the header's order.
struct SeriesList {
    void add(const std::string& name, SeriesField field, std::size_t column) {
        const auto [entry, is_new] = places.try_emplace(series_key(name), all.size());
        if (is_new || all[entry->second].*field) {
            entry->second = all.size();
            all.push_back({name});
        }
        all[entry->second].*field = column;
    }

    std::vector<SeriesColumns> all;
    std::unordered_map<std::string, std::size_t> places;
};

/// The name and the field of a title like `ACME close` or `('Close', 'ACME')`.
std::optional<std::pair<std::string, SeriesField>> name_and_field(const std::string& title,
                                                                  const IsSeriesName& is_name) {
    const std::string key = series_key(title);
    for (std::size_t cut = key.find('_'); cut != key.npos; cut = key.find('_', cut + 1)) {
        const std::string left = key.substr(0, cut);
        const std::string right = key.substr(cut + 1);
        if (const SeriesField field = bar_field(right); field && is_name(left))
            return std::pair(left, field);
        if (const SeriesField field = bar_field(left); field && is_name(right))
            return std::pair(right, field);
    }
    return std::nullopt;
}

/// Once the index is reset, the upper row has its title.
std::size_t stacked_date_column(std::span<const Node> fields, std::span<const Node> tickers) {
    if (const auto date = column_of(fields, date_words)) return *date;
    const auto date = column_of(tickers, date_words);
    return date && *date < fields.size() && fields[*date].is_blank() ? *date : 0;
}

/// Whether `row` names the series whose fields are in `fields`.
bool is_ticker_row(const CsvReader& row, std::span<const Node> fields,
                   const IsSeriesName& is_name) {
    const auto cells = row.cells();
    if (is_among(cells[0].text, ticker_row_labels) && is_among(fields[0].text, field_row_labels))
        return true;
    if (cells.size() < fields.size()) return false;
    const Node& corner = cells[stacked_date_column(fields, cells)];
    return (corner.is_blank() || is_among(corner.text, ticker_row_labels) ||
            is_among(corner.text, date_words)) &&
           std::ranges::any_of(cells, [&](const Node& cell) { return is_name(cell.text); });
}

}  // namespace

std::string series_key(std::string_view name) {
    std::string key;
    for (const char letter : name) {
        if (std::string_view(" _-.:/(),'").find(letter) == std::string_view::npos) {
            key += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
        } else if (!key.empty() && key.back() != '_') {
            key += '_';
        }
    }
    if (key.ends_with('_')) key.pop_back();
    return key;
}

bool is_series_title(std::string_view title) {
    return is_among(title, date_words) || is_among(title, name_words) ||
           is_among(title, close_words) || is_among(title, plain_close_words) ||
           is_among(title, adjusted_words);
}

SeriesColumns columns_by_field(std::span<const Node> header) {
    const auto close = column_of(header, plain_close_words);
    return {.close = close ? close : column_of(header, close_words),
            .adjusted = column_of(header, adjusted_words),
            .split = column_of(header, split_words),
            .dividend = column_of(header, dividend_words),
            .volume = column_of(header, volume_words),
            .low = column_of(header, low_words),
            .high = column_of(header, high_words)};
}

std::vector<SeriesColumns> columns_by_name(std::span<const Node> header, std::size_t date,
                                           const IsSeriesName& is_name) {
    SeriesList list;
    for (std::size_t i = 0; i < header.size(); ++i) {
        if (i == date) continue;
        if (const auto parts = name_and_field(header[i].text, is_name)) {
            list.add(parts->first, parts->second, i);
        } else if (is_name(header[i].text)) {
            list.add(header[i].text, &SeriesColumns::close, i);
        }
    }
    // A lone name need not be repeated in the title of its splits.
    if (list.all.size() == 1 && !list.all[0].split && header.size() == 3)
        list.all[0].split = column_of(header, split_words);
    return std::move(list.all);
}

std::optional<StackedHeader> stacked_header(const TextFile& file, const IsSeriesName& is_name) {
    const auto fields = find_header(file.text, [](std::string_view cell) {
        return series_field(cell) || is_among(cell, bar_words) || is_among(cell, field_row_labels);
    });
    if (!fields || column_of(fields->cells(), name_words)) return std::nullopt;
    const auto titles = fields->cells();

    CsvReader tickers = *fields;
    const bool is_below = tickers.next() && is_ticker_row(tickers, titles, is_name);
    if (!is_below) {
        std::optional<CsvReader> above;
        for (CsvReader rows(file.text, fields->separator());
             rows.next() && rows.line() < fields->line();) {
            above = rows;
        }
        if (!above || !is_ticker_row(*above, titles, is_name)) return std::nullopt;
        tickers = *above;
    }
    SeriesList list;
    for (std::size_t i = 0; i < std::min(titles.size(), tickers.cells().size()); ++i) {
        const SeriesField field = bar_field(titles[i].text);
        const Node& ticker = tickers.cells()[i];
        if (field && !ticker.is_blank()) list.add(ticker.text, field, i);
    }
    if (list.all.empty()) return std::nullopt;
    return StackedHeader{is_below ? tickers : *fields, stacked_date_column(titles, tickers.cells()),
                         std::move(list.all)};
}

std::string name_of_file(const TextFile& file, const std::set<std::string>& keys,
                         const std::string& only_name) {
    const std::string stem = series_key(std::filesystem::path(file.name).stem().string());
    std::string best;
    bool is_tied = false;
    for (const std::string& key : keys) {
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
    return only_name;
}

std::optional<double> split_ratio_in(const Node& cell, Notation notation) {
    if (is_gap(cell)) return std::nullopt;
    std::string text = cell.text;
    std::string old_shares = "1";
    for (const std::string_view joint : {":", "/", "-for-", " for "}) {
        const std::size_t at = text.find(joint);
        if (at == std::string::npos) continue;
        old_shares = trim(std::string_view(text).substr(at + joint.size()));
        text.resize(at);
    }
    const Number after = parse_number(trim(text), notation);
    const Number before = parse_number(old_shares, notation);
    const auto is_count = [](const Number& number) {
        return number.status == Number::Status::valid && !number.percentage && number.value >= 0;
    };
    if (is_count(after) && is_count(before)) {
        if (after.value == 0 || after.value == before.value) return std::nullopt;
        if (after.value <= 1e6 * before.value && before.value <= 1e6 * after.value)
            return after.value / before.value;
    }
    throw NodeError(cell, "split",
                    fmt::format("{} is not a ratio like 2 or 3:2", in_quotes(cell.text)));
}

double amount_in(std::span<const Node> row, std::optional<std::size_t> column, Notation notation) {
    if (!column || *column >= row.size()) return 0;
    const Number amount = parse_number(row[*column].text, notation);
    return amount.status == Number::Status::valid ? std::max(amount.value, 0.0) : 0;
}

}  // namespace ulam::io
