#include "io/books/book.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "io/books/book_builder.hpp"
#include "io/books/csv_book.hpp"
#include "io/books/currency_pair.hpp"
#include "io/books/json_book.hpp"
#include "io/files/convert.hpp"
#include "io/files/json.hpp"
#include "io/markets/fixings_reader.hpp"
#include "io/markets/market_reader.hpp"
#include "io/ore/portfolio.hpp"
#include "io/text/spelling.hpp"
#include "io/text/text.hpp"
#include "models/market/forward_points.hpp"
#include "models/rates/indices.hpp"
#include "models/trade/market_index.hpp"
#include "models/trade/odd_terms.hpp"
#include "models/trade/quoted_smile.hpp"

namespace ulam::io {
namespace {

/// Moves the trades in which `fault_of` finds a `FieldError` to the refusals.
template <class FaultOf>
void refuse_where(Book& book, const FaultOf& fault_of) {
    book.refuse_where([&](std::size_t index) { return fault_of(book.trades[index]); });
}

void refuse_for_bad_underlyings(Book& book, const std::vector<BadUnderlying>& faults) {
    if (faults.empty()) return;
    std::unordered_map<std::string_view, std::size_t> positions;
    for (std::size_t i = 0; i < faults.size(); ++i) positions.emplace(faults[i].name, i);
    std::vector<bool> needed(faults.size());
    refuse_where(book, [&](const Trade& trade) -> std::optional<FieldError> {
        for (const std::string& name : underlying_names(trade.terms)) {
            const auto found = positions.find(name);
            if (found == positions.end()) continue;
            needed[found->second] = true;
            return FieldError("underlying",
                              fmt::format("{} is wrong in the market: {}", in_quotes(name),
                                          faults[found->second].message));
        }
        return std::nullopt;
    });
    for (std::size_t i = 0; i < faults.size(); ++i) {
        if (needed[i]) continue;
        book.warnings.push_back(
            fmt::format("{} ({} is left out of the market)", faults[i].message,
                        faults[i].name.empty() ? "this underlying" : in_quotes(faults[i].name)));
    }
}

/// Each once. A long book has few, so a check of names need not visit its trades unless one fails.
std::set<std::string> names_in(const Book& book) {
    std::unordered_set<std::string_view> names;
    const auto add = [&](const auto& product) {
        if constexpr (requires { product.underlyings; }) {
            names.insert(product.underlyings.begin(), product.underlyings.end());
        } else if constexpr (requires { product.underlying; }) {
            names.insert(product.underlying);
        }
    };
    for (const Trade& trade : book.trades) std::visit(add, trade.terms);
    return {names.begin(), names.end()};
}

/// With its own spot and vol, a trade on 'acme' would be priced without ACME's dividends.
void refuse_respelt_underlyings(Book& book, const std::set<std::string>& used) {
    if (book.market.underlyings.empty()) return;
    std::unordered_set<std::string_view> names;
    std::unordered_map<std::string, std::string_view> by_folded;
    for (const Underlying& underlying : book.market.underlyings) {
        names.insert(underlying.name);
        by_folded.emplace(folded(underlying.name), underlying.name);
    }
    if (std::ranges::all_of(used, [&](const std::string& name) { return names.contains(name); }))
        return;
    refuse_where(book, [&](const Trade& trade) -> std::optional<FieldError> {
        for (const std::string& name : underlying_names(trade.terms)) {
            if (names.contains(name)) continue;
            const auto meant = by_folded.find(folded(name));
            if (meant == by_folded.end()) continue;
            return FieldError("underlying", fmt::format("{} is not in the market: did you mean {}?",
                                                        in_quotes(name), in_quotes(meant->second)));
        }
        return std::nullopt;
    });
}

void refuse_for_bad_correlation(Book& book, const std::string& message) {
    const std::size_t before = book.trades.size();
    refuse_where(book, [&](const Trade& trade) -> std::optional<FieldError> {
        if (trade.quotes.correlation || underlying_names(trade.terms).size() == 1) return {};
        return FieldError("underlyings", "need the market's correlation: " + message);
    });
    if (book.trades.size() == before) {
        book.warnings.push_back(message + " (the matrix is left out of the market)");
    }
}

/// Nothing if the trade is refused, for a cause that pricing will name.
std::optional<Market> own_market_of(const Trade& trade, const MarketIndex& index) {
    try {
        return index.market_of(trade);
    } catch (const FieldError&) {
        return std::nullopt;
    }
}

/// An underlying that names no currency is in its trade's, but one spot cannot be in two.
void refuse_spots_in_two_currencies(Book& book) {
    const Market& market = book.market;
    if (market.currencies.empty() && std::ranges::all_of(book.trades, [&](const Trade& trade) {
            return trade.currency.empty() || trade.currency == market.currency;
        }))
        return;
    std::unordered_map<std::string_view, std::set<std::string>> currencies;
    for (const Underlying& one : market.underlyings) {
        if (one.currency.empty() && !one.quanto && !pair_in(market, one.name))
            currencies.try_emplace(one.name);
    }
    if (currencies.empty()) return;
    const auto unnamed_in = [&](const Trade& trade) {
        std::vector<std::string> names;
        if (trade.quotes.spot.empty() && !is_rate_product(trade.terms))
            names = underlying_names(trade.terms);
        std::erase_if(names, [&](const std::string& name) { return !currencies.contains(name); });
        return names;
    };
    const MarketIndex index(market);
    // Trades on the same underlyings that write the same currency pay in the same one.
    std::set<std::pair<std::string, std::vector<std::string>>> seen;
    bool has_two = false;
    for (const Trade& trade : book.trades) {
        const std::vector<std::string> names = unnamed_in(trade);
        if (names.empty()) continue;
        auto key = std::pair(trade.currency, underlying_names(trade.terms));
        if (seen.contains(key)) continue;
        const std::optional<Market> own = own_market_of(trade, index);
        if (!own) continue;
        seen.insert(std::move(key));
        for (const std::string& name : names) {
            currencies.at(name).insert(own->currency);
            has_two = has_two || currencies.at(name).size() > 1;
        }
    }
    if (!has_two) return;
    refuse_where(book, [&](const Trade& trade) -> std::optional<FieldError> {
        for (const std::string& name : unnamed_in(trade)) {
            if (currencies.at(name).size() < 2) continue;
            return FieldError(
                "currency", fmt::format("{} has none in the market, and the book's trades on it "
                                        "pay in {}: give it its `currency` there",
                                        in_quotes(name), fmt::join(currencies.at(name), " and ")));
        }
        return std::nullopt;
    });
}

/// A new variance swap is struck near the market's variance. One that is under way may have been
/// struck in a crisis, so it only gets the warning of `warn_of_odd_terms`.
void refuse_volatilities_as_variances(Book& book) {
    std::optional<MarketIndex> index;
    refuse_where(book, [&](const Trade& trade) -> std::optional<FieldError> {
        const auto* swap = std::get_if<VarianceSwap>(&trade.terms);
        if (!swap || swap->past_fixings.size() > 1) return std::nullopt;
        if (!index) index.emplace(book.market);
        const std::optional<Market> own = own_market_of(trade, *index);
        if (!own) return std::nullopt;
        double vol = 0;
        try {
            const Timeline timeline = own->timeline();
            const double years = timeline.signed_years(swap->expiry, "expiry");
            if (timeline.start() < 0 || years <= same_time) return std::nullopt;
            vol = std::sqrt(variance_a_year(*own, years));
        } catch (const FieldError&) {
            return std::nullopt;
        }
        const double strike = swap->strike;
        if (!(strike > 0.7 * vol && strike < 2 * vol && strike > 3 * vol * vol))
            return std::nullopt;
        return FieldError(
            "strike",
            fmt::format("is a variance, so {:g} means a volatility of {:.3g}%, and the "
                        "market's is {:.3g}%: for {:g}% write {:g}",
                        strike, 100 * std::sqrt(strike), 100 * vol, 100 * strike, strike * strike));
    });
}

/// Where the market names none, the book reports in that of most of its currency pairs, or else in
/// the first that it meets.
std::string first_currency(const Book& book) {
    if (auto common = commonest_currency(book)) return std::move(*common);
    std::unordered_map<std::string_view, std::string_view> currencies;
    for (const Underlying& underlying : book.market.underlyings) {
        if (!underlying.currency.empty() && !underlying.quanto) {
            currencies.emplace(underlying.name, underlying.currency);
        }
    }
    for (const Trade& trade : book.trades) {
        if (!trade.currency.empty()) return trade.currency;
        for (const std::string& name : index_names(trade.terms)) {
            if (std::string code = rates::currency_of_index(book.market, name); !code.empty())
                return code;
        }
        if (currencies.empty()) continue;
        for (const std::string& name : underlying_names(trade.terms)) {
            const auto found = currencies.find(name);
            if (found != currencies.end()) return std::string(found->second);
        }
    }
    return {};
}

void add_fixings(Book& book, const BookSource& source, Sheets& sheets) {
    const TextFile file =
        sheets.read(source.fixings.value(), book.warnings, likeness_to_dated_rows);
    RateSeries indices = {.are_in_percent =
                              std::ranges::count(source.defaults.in_percent, "rate") > 0};
    for (const Trade& trade : book.trades) {
        for (std::string& name : index_names(trade.terms)) indices.names.insert(std::move(name));
    }
    book.market.dates.fixings =
        std::make_shared<const Fixings>(read_fixings(file, names_in(book), book.warnings, indices));
}

void price_shares_at_last(Book& book) {
    std::unordered_set<std::string_view> names;
    for (const Underlying& underlying : book.market.underlyings) names.insert(underlying.name);
    std::size_t count = 0;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        Trade& trade = book.trades[i];
        const std::optional<double>& price = book.rows[i].last_price;
        if (!price || !trade.quotes.spot.empty() ||
            names.contains(underlying_names(trade.terms).front()))
            continue;
        trade.quotes.spot = {*price};
        ++count;
    }
    if (count == 0) return;
    book.warnings.push_back(
        fmt::format("{}: {} shares that are not in the market take their last price for a spot",
                    book.file, count));
}

/// A receipt or a foreign listing may have the ticker of another share, or be quoted in pence.
void warn_of_other_last_prices(Book& book) {
    constexpr double widest_ratio = 1.25;
    std::unordered_map<std::string_view, double> spots;
    for (const Underlying& underlying : book.market.underlyings)
        spots.emplace(underlying.name, underlying.spot);
    std::size_t count = 0;
    std::string first;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const std::optional<double>& price = book.rows[i].last_price;
        if (!price || !book.trades[i].quotes.spot.empty()) continue;
        const auto found = spots.find(underlying_names(book.trades[i].terms).front());
        if (found == spots.end()) continue;
        const auto& [name, spot] = *found;
        if (std::max(*price / spot, spot / *price) <= widest_ratio || count++ > 0) continue;
        first =
            located(book.file, book.rows[i].line,
                    fmt::format("last price: {:g} is far from the market's spot of {:g} for {}, "
                                "which is used: is it another listing, currency or unit?",
                                *price, spot, in_quotes(name)));
    }
    if (count > 1) first += fmt::format(" So are those of {} more rows.", count - 1);
    if (count > 0) book.warnings.push_back(std::move(first));
}

/// VIX cannot be held, so its forward is its future's price, and not its spot with interest.
void warn_of_drifting_vix(Book& book) {
    const auto vix = std::ranges::find(book.market.underlyings, "VIX", &Underlying::name);
    if (vix == book.market.underlyings.end() || vix->future) return;
    const double* yield = std::get_if<double>(&vix->dividend_yield);
    if (!yield || *yield != 0) return;
    const auto drifts = std::ranges::find_if(book.trades, [](const Trade& trade) {
        return !std::holds_alternative<Stock>(trade.terms) && trade.quotes.dividend_yield.empty() &&
               std::ranges::count(underlying_names(trade.terms), "VIX") > 0;
    });
    if (drifts == book.trades.end()) return;
    book.warnings.push_back(
        located(book.file, book.rows[drifts - book.trades.begin()].line,
                "underlying: 'VIX' drifts at the interest rate, though its options are on its "
                "futures: in the market, give it `future` and the future's price, or a "
                "`dividend_yield` that gives its forwards"));
}

}  // namespace

Trades read_trades(const BookSource& source, Sheets& sheets) {
    if ((source.book == "-") + (source.market == "-") + (source.fixings == "-") > 1) {
        throw InputError("only one of the book, the market and the fixings can be standard input");
    }
    sheets.date_order = source.defaults.date_order;
    if (source.add_rows) {
        BookBuilder builder(source.book, source.defaults);
        source.add_rows(builder);
        return {std::move(builder).finish()};
    }
    std::vector<std::string> warnings;
    const TextFile file = sheets.read(source.book, warnings, [&](const TextFile& sheet) {
        return likeness_to_book(sheet, source.defaults.layout);
    });
    if (ore::looks_like_xml(file.text)) return {.book = {}, .portfolio = file};
    BookBuilder builder(file.name, source.defaults);
    Trades trades = {.book = {}};
    if (looks_like_json(file.text)) {
        trades.market = read_json_book(file, builder);
    } else {
        read_csv_book(file, builder);
    }
    trades.book = std::move(builder).finish();
    trades.book.warnings.insert(trades.book.warnings.begin(), warnings.begin(), warnings.end());
    return trades;
}

std::string_view Book::extra(const Row& row, std::string_view column) const {
    for (std::size_t i = 0; i < row.extras.size(); ++i) {
        if (same_word(extra_columns[i], column) && !is_placeholder({.text = row.extras[i]}))
            return row.extras[i];
    }
    return {};
}

Refusal Book::refusal(std::size_t index, const FieldError& error) const {
    std::string message = located(file, rows[index].line, error.what());
    if (error.cause().find("% a year") != std::string::npos)
        message += ", or give --percent " + error.field();
    return {trades[index].id, rows[index], std::move(message)};
}

void Book::refuse_where(const std::function<std::optional<FieldError>(std::size_t)>& fault_of) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        if (const std::optional<FieldError> fault = fault_of(i)) {
            refused.push_back(refusal(i, *fault));
            continue;
        }
        if (kept != i) {
            trades[kept] = std::move(trades[i]);
            rows[kept] = std::move(rows[i]);
        }
        ++kept;
    }
    trades.resize(kept);
    rows.resize(kept);
}

void BookSource::set_date(const std::string& text) {
    if (const auto when = parse_date_time(text)) {
        date = when->date;
        time_of_day = when->time;
        return;
    }
    date = parse_date(text);
    if (date) return;
    throw InputError(
        fmt::format("--date: '{}' is not a date: write YYYY-MM-DD or YYYY-MM-DDTHH:MM", text));
}

void BookSource::set_in_percent(std::vector<std::string> fields) {
    for (const std::string& field : fields) {
        if (field != "vol" && field != "rate" && field != "dividend_yield")
            throw InputError(
                fmt::format("--percent: '{}' is not one of vol, rate, dividend_yield", field));
    }
    defaults.in_percent = std::move(fields);
}

TermStructure rates_of(const BookSource& source, std::optional<Date> today, Sheets& sheets,
                       std::vector<std::string>& warnings) {
    const std::string& rates = source.rates.value();
    if (parse_number(rates, {}).status == Number::Status::valid)
        return read_rates(rates, source.rate_kind, today, warnings);
    const TextFile file = sheets.read(rates, warnings, likeness_to_curve);
    try {
        return read_rates(file, source.rate_kind, today, warnings);
    } catch (const InputError& error) {
        if (file.sheet.empty()) throw;
        throw InputError(fmt::format("{} (in the sheet {}: --sheet names another)", error.what(),
                                     in_quotes(file.sheet)));
    }
}

void replace_rates(const BookSource& source, Sheets& sheets, Market& market,
                   std::vector<std::string>& warnings) {
    if (market.day_count != DayCount::act_365)
        throw InputError("--rates: are Actual/365, and the market has another `day_count`");
    market.rate = rates_of(source, market.date, sheets, warnings);
    market.curve.clear();
    try {
        for (std::size_t i = 0; i < market.currencies.size(); ++i) build_currency(market, i);
        for (Underlying& one : market.underlyings) {
            if (!one.smile.empty()) build_smile(one, pair_named(one.name, market), market);
        }
    } catch (const FieldError& error) {
        throw InputError(
            fmt::format("--rates: the market's quotes fail on them: {}", error.what()));
    }
}

Book read_book(const BookSource& source) {
    Sheets sheets(source.defaults.sheets);
    Book book = read_book(source, sheets);
    sheets.require_all_read();
    return book;
}

Book read_book(const BookSource& source, Sheets& sheets) {
    return with_market(read_trades(source, sheets), source, sheets);
}

Book with_market(Trades trades, const BookSource& source, Sheets& sheets) {
    sheets.date_order = source.defaults.date_order;
    auto [book, own_market, portfolio] = std::move(trades);
    MarketReading reading{.market = {.date = source.date, .dates = {.now = source.time_of_day}}};
    if (source.market) {
        const TextFile file = read_text(*source.market);
        reading = read_market(parse_json(file), file.name, source);
    } else if (own_market) {
        reading = read_market(*own_market, book.file, source);
    }
    book.market = std::move(reading.market);
    book.warnings.insert(book.warnings.end(), reading.warnings.begin(), reading.warnings.end());

    if (source.rates) replace_rates(source, sheets, book.market, book.warnings);
    if (portfolio) ore::read_portfolio(*portfolio, book);

    refuse_for_bad_underlyings(book, reading.bad_underlyings);
    const std::set<std::string> names = names_in(book);
    refuse_respelt_underlyings(book, names);
    if (reading.bad_correlation) refuse_for_bad_correlation(book, *reading.bad_correlation);
    if (book.market.currency.empty()) book.market.currency = unit_of(first_currency(book)).major;
    if (!portfolio) imply_exchange_rates(book);
    if (std::ranges::any_of(
            names, [](const std::string& name) { return parse_currency_pair(name).has_value(); }))
        imply_base_currencies(book);
    price_shares_at_last(book);
    refuse_spots_in_two_currencies(book);
    if (!portfolio) refuse_volatilities_as_variances(book);
    warn_of_other_last_prices(book);
    warn_of_drifting_vix(book);
    if (source.fixings) add_fixings(book, source, sheets);
    std::stable_sort(book.refused.begin(), book.refused.end(),
                     [](const Refusal& a, const Refusal& b) { return a.row.line < b.row.line; });
    return std::move(book);
}

}  // namespace ulam::io
