#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/files/csv.hpp"
#include "io/text/parse.hpp"
#include "io/text/text.hpp"

/// Which columns of a history or a file of fixings hold whose closes, splits and the like.
namespace ulam::io {

/// Names that differ only in case and in their separators, as BRK.B and brk-b do, have one key.
std::string series_key(std::string_view name);

struct SeriesColumns {
    /// Empty if the header does not give it.
    std::string name = {};
    std::optional<std::size_t> close = {};
    std::optional<std::size_t> adjusted = {};
    std::optional<std::size_t> split = {};
    std::optional<std::size_t> dividend = {};
    std::optional<std::size_t> volume = {};
    std::optional<std::size_t> low = {};
    std::optional<std::size_t> high = {};
};

using IsSeriesName = std::function<bool(const std::string&)>;

/// Whether a title is that of a date, a name, or a close, plain or adjusted.
bool is_series_title(std::string_view title);

/// Of a long file, or one of a single name: `Close`, `Adj Close`, `Stock Splits`.
SeriesColumns columns_by_field(std::span<const Node> header);

/// Of a wide file: `ACME`, `ACME close`, `Close_ACME`, `ACME split`. A name that has two columns of
/// closes is given twice.
std::vector<SeriesColumns> columns_by_name(std::span<const Node> header, std::size_t date,
                                           const IsSeriesName& is_name);

/// As pandas writes yfinance's downloads: a row of fields and a row of tickers, in either order,
/// with or without their labels. A row that holds only `Date` may follow.
struct StackedHeader {
    /// On the lower of the two rows.
    CsvReader row;
    std::size_t date = 0;
    std::vector<SeriesColumns> series = {};
};

std::optional<StackedHeader> stacked_header(const TextFile& file, const IsSeriesName& is_name);

/// Whose closes a file of one name holds: the one of `keys` that is the longest run of words in
/// the file's name, or `only_name` if that says nothing, like prices.csv. Otherwise empty.
std::string name_of_file(const TextFile& file, const std::set<std::string>& keys,
                         const std::string& only_name);

/// New shares for each old one, from `1.5`, `3:2`, `3/2` or `3-for-2`. Nothing for 0, 1 or a gap.
/// Throws `NodeError`.
std::optional<double> split_ratio_in(const Node& cell, Notation notation);

/// A dividend, a volume, a low or a high. They only add to a close, so one that cannot be read is
/// 0.
double amount_in(std::span<const Node> row, std::optional<std::size_t> column, Notation notation);

}  // namespace ulam::io
