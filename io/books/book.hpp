#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/files/node.hpp"
#include "io/files/sheets.hpp"
#include "io/markets/rates_reader.hpp"
#include "io/text/import_defaults.hpp"
#include "io/text/text.hpp"
#include "models/market.hpp"
#include "models/trade/trade.hpp"

namespace ulam::io {

/// Where a trade came from, and what else its row held.
struct Row {
    std::size_t line = 0;
    /// Cells of the book's `extra_columns`, as text. Missing ones at the end are empty.
    std::vector<std::string> extras = {};
    /// Of a share in a broker's list.
    std::optional<double> last_price = {};
    /// The quantity of a row whose status is `exercised`. Its trade has none.
    std::optional<double> exercised = {};
};

struct Refusal {
    std::string id;
    Row row;
    /// "FILE:LINE: field: cause".
    std::string message;
};

struct Book {
    /// As it appears in messages.
    std::string file;
    Market market;
    std::vector<Trade> trades;
    /// One for each of `trades`.
    std::vector<Row> rows;
    /// Every row of the file is a trade or is here, but for totals, cash and the like.
    std::vector<Refusal> refused;
    /// Columns that mean nothing to Ulam, to be carried through to the output.
    std::vector<std::string> extra_columns;
    std::vector<std::string> warnings;
    /// What the file means by the marks in its numbers, for reading those of `Row::extras`.
    Notation notation = {};

    /// The refusal of `trades[index]`, for a fault found after reading.
    [[nodiscard]] Refusal refusal(std::size_t index, const FieldError& error) const;
    /// A row's cell in the extra column of this name, or nothing if it is blank or there is none.
    [[nodiscard]] std::string_view extra(const Row& row, std::string_view column) const;
    /// Moves to the refusals the trades for whose index `fault_of` gives an error.
    void refuse_where(const std::function<std::optional<FieldError>(std::size_t)>& fault_of);
};

class BookBuilder;

struct BookSource {
    /// CSV, a workbook, JSON or ORE's XML, told apart by content. "-" is standard input.
    std::string book;
    /// Takes the place of a market inside the book.
    std::optional<std::string> market = {};
    /// Takes the place of the market's valuation date.
    std::optional<Date> date = {};
    /// Goes with `date`.
    std::optional<TimeOfDay> time_of_day = {};
    /// A CSV file of dated closes.
    std::optional<std::string> fixings = {};
    /// Replaces a slightly indefinite correlation matrix by the nearest valid one.
    bool repair_correlation = false;
    /// For `read_rates`. It takes the place of the market's `rate`.
    std::optional<std::string> rates = {};
    std::optional<RateKind> rate_kind = {};
    ImportDefaults defaults = {};

    /// For trades in memory: it takes the place of the file, and `book` is then just a name.
    std::function<void(BookBuilder&)> add_rows = nullptr;

    /// From the text of an option. These throw `InputError`.
    void set_date(const std::string& text);
    void set_in_percent(std::vector<std::string> fields);
};

/// Throws `InputError` when a whole file is wrong.
Book read_book(const BookSource& source);
/// The same, for a job that has more workbooks to read with `sheets`.
Book read_book(const BookSource& source, Sheets& sheets);

/// The two halves of `read_book`, for trades that meet several markets.
struct Trades {
    Book book;
    /// The one inside the book.
    std::optional<Node> market = {};
    /// ORE's XML, which is read once there is a market.
    std::optional<TextFile> portfolio = {};
};
Trades read_trades(const BookSource& source, Sheets& sheets);
Book with_market(Trades trades, const BookSource& source, Sheets& sheets);

/// The curve of `source.rates`, which must be given. Throws `InputError`.
TermStructure rates_of(const BookSource& source, std::optional<Date> today, Sheets& sheets,
                       std::vector<std::string>& warnings);
/// Puts that curve in the place of the market's.
void replace_rates(const BookSource& source, Sheets& sheets, Market& market,
                   std::vector<std::string>& warnings);

}  // namespace ulam::io
