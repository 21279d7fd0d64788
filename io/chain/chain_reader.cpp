#include "io/chain/chain_reader.hpp"

#include <fmt/format.h>

#include <map>

#include "io/convert.hpp"
#include "io/dated_rows.hpp"
#include "io/option_symbol.hpp"
#include "io/table.hpp"
#include "models/limits.hpp"

namespace ulam::io {
namespace {

using Place = std::optional<std::size_t>;

constexpr std::string_view bid_words[] = {"bid", "bid_price", "best_bid"};
constexpr std::string_view ask_words[] = {"ask", "ask_price", "offer", "best_ask", "best_offer"};
constexpr std::string_view strike_words[] = {"strike", "strike_price"};
constexpr std::string_view expiry_words[] = {"expiry",      "expiration", "expiration_date",
                                             "expiry_date", "maturity",   "exdate"};
constexpr std::string_view contract_words[] = {"contract_symbol", "option_symbol", "contract_name",
                                               "contract",        "symbol",        "underlying",
                                               "ticker"};
constexpr std::string_view right_words[] = {"option", "option_type", "call_put", "put_call",
                                            "c/p",    "cp_flag",     "right",    "type"};
constexpr std::string_view underlying_spot_words[] = {"spot", "stock_price", "underlying_price",
                                                      "underlying_last"};
constexpr std::string_view stamp_words[] = {"quote_datetime", "quote_date", "date"};
constexpr std::string_view style_words[] = {"style", "exercise", "exercise_style"};
constexpr std::string_view currency_words[] = {"currency"};

/// The columns of one of a row's contracts.
struct Leg {
    std::optional<OptionType> option;
    Place symbol;
    Place bid;
    Place ask;
};

std::vector<Leg> legs_of(std::span<const Node> titles) {
    std::vector<Leg> legs;
    for (const auto& [word, option] : words(OptionType{})) {
        const auto titled = [&, side = std::string(word)](const std::string& end) {
            return column_of(titles,
                             std::array<std::string_view, 2>{side + end, side.substr(0, 1) + end});
        };
        const Place symbol =
            column_of(titles, std::array<std::string_view, 1>{std::string(word) + 's'});
        const auto after_symbol = [&](std::span<const std::string_view> names) -> Place {
            const Place found = symbol ? column_of(titles.subspan(*symbol), names) : std::nullopt;
            return found ? Place(*symbol + *found) : std::nullopt;
        };
        const Leg leg = {option, symbol, titled("bid") ? titled("bid") : after_symbol(bid_words),
                         titled("ask") ? titled("ask") : after_symbol(ask_words)};
        if (leg.bid && leg.ask) legs.push_back(leg);
    }
    const Leg only = {{},
                      column_of(titles, contract_words),
                      column_of(titles, bid_words),
                      column_of(titles, ask_words)};
    if (legs.empty() && only.bid && only.ask) legs.push_back(only);
    return legs;
}

std::optional<CsvReader> chain_header(const TextFile& file) {
    return find_header(file.text, [](std::string_view title) {
        const std::string word = folded(title);
        return word.ends_with("bid") || word.ends_with("ask") || word == "calls" ||
               word == "puts" || is_among(title, bid_words) || is_among(title, ask_words) ||
               is_among(title, strike_words) || is_among(title, expiry_words) ||
               is_among(title, contract_words);
    });
}

class ChainReader {
public:
    ChainReader(const TextFile& file, const CsvReader& header, std::optional<DateOrder> order)
        : file_(file), header_(header), legs_(legs_of(header.cells())), result_{file.name} {
        if (legs_.empty())
            throw InputError(
                located(file.name, header.line(), "the header has no 'bid' and 'ask' columns"));
        std::vector<std::size_t> numbers;
        for (const Leg& leg : legs_)
            numbers.insert(numbers.end(), {leg.bid.value(), leg.ask.value()});
        if (strike_) numbers.push_back(*strike_);
        notation_ = find_notation(header, numbers);
        notation_.date_order = order;
        if (const auto day_first =
                expiry_ && !order ? puts_day_first(header, *expiry_) : std::nullopt)
            notation_.date_order = *day_first ? DateOrder::day_first : DateOrder::month_first;
    }

    ChainFile read() && {
        read_titles();
        const DatedRows table(file_, header_, 0, 0);
        for (CsvReader rows = header_; rows.next();) {
            guarded([&] {
                if (!table.holds_data(rows)) return;
                for (const Leg& leg : legs_) guarded([&] { read_quote(rows.cells(), leg); });
            });
        }
        if (found_.empty())
            throw InputError(result_.unread.empty()
                                 ? located(file_.name, header_.line(), "the chain has no quotes")
                                 : result_.unread.front());
        keep_commonest_name();
        return std::move(result_);
    }

private:
    template <class Action>
    void guarded(const Action& action) {
        try {
            action();
        } catch (const NodeError& error) {
            result_.unread.push_back(located(file_.name, error.line(), error.what()));
        }
    }

    /// The CBOE's: the name and the last price on one line, and the time on the next.
    void read_titles() {
        for (CsvReader rows(file_.text, header_.separator());
             rows.next() && rows.line() < header_.line();) {
            const auto cells = rows.cells();
            std::string_view second = cells.size() > 1 ? std::string_view(cells[1].text) : "";
            for (const std::string& text :
                 {cells[0].text, cells[0].text + ", " + std::string(second)}) {
                if (!result_.stamp) result_.stamp = parse_stamp(text, notation_.date_order);
            }
            const bool is_last = second.starts_with("Last:");
            const Number spot = parse_number(trim(second.substr(is_last ? 5 : 0)), notation_);
            const bool is_named = is_last || cells[0].text.ends_with(')');
            if (is_named && spot.status == Number::Status::valid && spot.value > 0)
                result_.chain.spot = spot.value;
        }
    }

    static const Node* cell_at(std::span<const Node> cells, Place place) {
        return place && *place < cells.size() && !is_gap(cells[*place]) ? &cells[*place] : nullptr;
    }

    template <class Value>
    Value value_at(std::span<const Node> cells, Place place, std::string_view field) const {
        const Node* cell = cell_at(cells, place);
        if (!cell) throw NodeError(cells[0], field, "is missing");
        Value value{};
        convert(*cell, {field, notation_}, value);
        return value;
    }

    [[nodiscard]] double price_at(std::span<const Node> cells, Place place,
                                  std::string_view field) const {
        if (place.value() >= cells.size()) throw NodeError(cells[0], "row", "has too few cells");
        const Node* cell = cell_at(cells, place);
        if (!cell || cell->text.find_first_not_of('-') == std::string::npos) return 0;
        const auto price = value_at<double>(cells, place, field);
        if (price < 0 || price > limits::largest_spot || cell->text.ends_with('%'))
            throw NodeError(*cell, field, in_quotes(cell->text) + " cannot be a price");
        return price;
    }

    void read_quote(std::span<const Node> cells, const Leg& leg) {
        const Node* label = cell_at(cells, leg.symbol ? leg.symbol : contract_);
        const auto symbol = label && leg.symbol ? parse_option_symbol(label->text) : std::nullopt;
        calibration::Quote quote = {cells[0].line, 0.0};
        if (symbol) {
            if (symbol->is_adjusted())
                throw NodeError(*label, "symbol",
                                in_quotes(label->text) + " is of an adjusted contract");
            quote = {quote.line, symbol->expiry(), symbol->option, symbol->strike};
            if (leg.option.value_or(quote.option) != quote.option ||
                (cell_at(cells, strike_) &&
                 std::abs(value_at<double>(cells, strike_, "strike") - quote.strike) > 1e-3)) {
                throw NodeError(*label, "symbol",
                                in_quotes(label->text) + " is not what its row says");
            }
        } else {
            quote.expiry = value_at<Time>(cells, expiry_, "expiry");
            quote.option = leg.option ? *leg.option : value_at<OptionType>(cells, right_, "option");
            quote.strike = value_at<double>(cells, strike_, "strike");
        }
        if (!(quote.strike > 0 && quote.strike < limits::largest_spot))
            throw NodeError(cells[0], "strike", "must be positive");
        if (const double* years = std::get_if<double>(&quote.expiry);
            years && *years > limits::years)
            throw NodeError(cells[0], "expiry", "is neither a date nor up to 200 years");
        quote.bid = price_at(cells, leg.bid, "bid");
        quote.ask = price_at(cells, leg.ask, "ask");
        const bool names_underlying =
            label && !(leg.option && leg.symbol) && label->text.size() < 9;
        const std::string name = symbol             ? symbol->underlying()
                                 : names_underlying ? label->text
                                                    : "";
        Found& found = found_[name];
        found.quotes.push_back(quote);
        found.symbol = found.symbol ? found.symbol : symbol;
        if (found.first_row.empty()) found.first_row.assign(cells.begin(), cells.end());
        for (const Place place : {column(stamp_words), column(underlying_spot_words)}) {
            const Node* own = cell_at(cells, place);
            if (!own) continue;
            found.first_row.resize(std::max(found.first_row.size(), cells.size()));
            Node& first = found.first_row[place.value()];
            if (is_gap(first)) first = *own;
            if (place == column(stamp_words) && date_part(first.text) != date_part(own->text)) {
                throw InputError(
                    located(file_.name, own->line,
                            fmt::format("date: is {}, but {} on line {}: a chain is of one day",
                                        in_quotes(own->text), in_quotes(first.text), first.line)));
            }
        }
    }

    void keep_commonest_name() {
        const auto& [name, found] = *std::ranges::max_element(
            found_, {}, [](const auto& entry) { return entry.second.quotes.size(); });
        for (const auto& [other, theirs] : found_) {
            for (std::size_t i = 0; other != name && i < theirs.quotes.size(); ++i) {
                result_.unread.push_back(
                    located(file_.name, theirs.quotes[i].line,
                            fmt::format("symbol: is of {}, and the chain is of {}",
                                        in_quotes(other), in_quotes(name))));
            }
        }
        result_.chain.name = name;
        result_.chain.quotes = found.quotes;
        if (found.symbol) {
            result_.is_listed = true;
            result_.currency = "USD";
            result_.chain.calendar = Calendar(Centre::nyse);
            if (found.symbol->is_european()) result_.exercise = Exercise::european;
        }
        try {
            read_constants(found.first_row);
        } catch (const NodeError& error) {
            throw InputError(located(file_.name, error.line(), error.what()));
        }
    }

    /// The columns that say the same in every row.
    void read_constants(std::span<const Node> row) {
        if (const Place spot = column(underlying_spot_words); cell_at(row, spot)) {
            result_.chain.spot = value_at<double>(row, spot, "spot");
            if (*result_.chain.spot <= 0) throw NodeError(row[0], "spot", "must be positive");
        }
        if (const Place style = column(style_words); cell_at(row, style))
            result_.exercise = value_at<Exercise>(row, style, "style");
        if (const Place currency = column(currency_words); cell_at(row, currency))
            result_.currency = value_at<std::string>(row, currency, "currency");
        if (const Node* stamp = cell_at(row, column(stamp_words))) {
            result_.stamp = parse_stamp(stamp->text, notation_.date_order);
            if (!result_.stamp)
                result_.stamp = Stamp{value_at<Date>(row, column(stamp_words), "date")};
        }
    }

    [[nodiscard]] Place column(std::span<const std::string_view> names) const {
        return column_of(header_.cells(), names);
    }

    /// The quotes of one underlying.
    struct Found {
        std::vector<calibration::Quote> quotes;
        std::optional<OptionSymbol> symbol;
        std::vector<Node> first_row;
    };

    const TextFile& file_;
    const CsvReader& header_;
    std::vector<Leg> legs_;
    Place strike_ = column(strike_words);
    Place expiry_ = column(expiry_words);
    Place right_ = column(right_words);
    Place contract_ = column(contract_words);
    Notation notation_;
    std::map<std::string, Found> found_;
    ChainFile result_;
};

}  // namespace

ChainFile read_chain(const TextFile& file, std::optional<DateOrder> order) {
    const std::optional<CsvReader> header = chain_header(file);
    if (!header)
        throw InputError(
            located(file.name, 1, "found no header row like 'expiry,strike,option,bid,ask'"));
    return ChainReader(file, *header, order).read();
}

}  // namespace ulam::io
