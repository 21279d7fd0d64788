#include "io/scenarios/scenario_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/books/summary_rows.hpp"
#include "io/files/table.hpp"
#include "io/markets/rates_reader.hpp"
#include "io/text/spelling.hpp"
#include "models/base/limits.hpp"
#include "models/market/currencies.hpp"

namespace ulam::io {
namespace {

using Kind = Factor::Kind;

/// The first are in the order of `shock_kinds`.
constexpr std::array<std::string_view, 14> scenario_columns = {
    "spot",        "vol",  "relative_vol", "rate",       "dividend_yield", "dividends", "skew",
    "correlation", "days", "scenario",     "underlying", "currency",       "tenor",     "other"};
constexpr std::array shock_kinds = {
    Kind::spot,           Kind::vol,       Kind::relative_vol, Kind::rate,
    Kind::dividend_yield, Kind::dividends, Kind::skew,         Kind::correlation};
constexpr std::array<std::string_view, 8> remark_columns = {
    "remark", "remarks", "note", "notes", "comment", "comments", "description", "source"};
constexpr std::array<std::string_view, 5> no_shock = {"", "na", "n/a", "#n/a", "null"};

/// As its place in `scenario_columns`.
std::optional<std::size_t> scenario_column(std::string_view title) {
    if (title.starts_with('#')) title = trim(title.substr(1));
    if (same_word(title, "name")) title = "scenario";
    if (same_word(title, "volatility")) title = "vol";
    if (same_word(title, "ticker") || same_word(title, "symbol")) title = "underlying";
    for (std::size_t i = 0; i < scenario_columns.size(); ++i) {
        if (same_word(title, scenario_columns[i])) return i;
    }
    return std::nullopt;
}

Number valid_number(Number number, std::string_view text, std::string_view field) {
    if (number.status == Number::Status::valid) return number;
    throw FieldError(field, in_quotes(text) + (number.status == Number::Status::ambiguous
                                                   ? " is ambiguous: write it without thousands"
                                                   : " is not a number"));
}

std::optional<CsvReader> scenario_header(const TextFile& file) {
    return find_header(file.text,
                       [](std::string_view title) { return scenario_column(title).has_value(); });
}

/// A number, which may end in `bp` or `bps`. Those count as a percentage.
Number shock_number(std::string_view text, Notation notation) {
    const std::string word = folded(text);
    const std::size_t suffix = word.ends_with("bp") ? 2 : word.ends_with("bps") ? 3 : 0;
    const Number number = parse_number(trim(text.substr(0, text.size() - suffix)), notation);
    return suffix > 0 ? Number{number.status, number.value / 1e4, true} : number;
}

class ScenarioReader {
public:
    ScenarioReader(const TextFile& file, const CsvReader& header, const Book& book,
                   std::vector<std::string>& warnings)
        : file_(file), header_(header), market_(book.market), warnings_(warnings) {
        for (const Trade& trade : book.trades) {
            for (std::string& name : underlying_names(trade.terms)) {
                // An index has no spot or volatility of its own.
                if (!is_on_rates(trade.terms) || pair_in(market_, name))
                    names_.insert(std::move(name));
            }
            currencies_.insert(trade.currency);
        }
        for (const Underlying& underlying : book.market.underlyings) {
            names_.insert(underlying.name);
            currencies_.insert(underlying.currency);
        }
        currencies_.insert(book.market.currency);
        for (const Currency& currency : book.market.currencies) currencies_.insert(currency.name);
    }

    std::vector<NamedScenario> read() && {
        CsvReader rows = header_;
        try {
            read_header();
            while (rows.next()) read_row(rows);
        } catch (const FieldError& error) {
            throw InputError(located(file_.name, rows.line(), error.what()));
        }
        if (scenarios_.empty()) throw InputError(file_.name + ": has no scenarios");
        return std::move(scenarios_);
    }

private:
    void read_header() {
        const std::span<const Node> titles = header_.cells();
        std::vector<std::size_t> numeric;
        for (std::size_t i = 0; i < titles.size(); ++i) {
            const std::string& title = titles[i].text;
            if (const auto known = scenario_column(title)) {
                require(places_.emplace(scenario_columns[*known], i).second, title,
                        "appears twice");
                if (*known <= shock_kinds.size()) numeric.push_back(i);
                continue;
            }
            // Such as `spot_shock` or `vol (%)`: to ignore it would lose a shock.
            const auto resembles = [&](std::string_view name) {
                return is_near(title, name) || folded(title).starts_with(folded(name));
            };
            const auto* meant =
                std::find_if(scenario_columns.begin(), scenario_columns.end(), resembles);
            if (meant != scenario_columns.end())
                throw FieldError(title, fmt::format("is no column: did you mean '{}'?", *meant));
            if (title.empty() || is_among(title, remark_columns)) continue;
            throw FieldError(title, fmt::format("is no column of a scenario, and to ignore it "
                                                "might lose a shock: the columns are {} and note",
                                                fmt::join(scenario_columns, ", ")));
        }
        require(places_.contains("scenario"), "scenario", "the header has no such column");
        require(!numeric.empty(), "header",
                "has no column of shocks, such as spot, vol, rate or days");
        notation_ = find_notation(header_, numeric);
    }

    void read_row(const CsvReader& row) {
        const std::span<const Node> cells = row.cells();
        const std::span<const Node> titles = header_.cells();
        const auto cell = [&](std::string_view column) {
            const auto place = places_.find(column);
            const bool is_there = place != places_.end() && place->second < cells.size();
            return is_there ? std::string_view(cells[place->second].text) : std::string_view();
        };
        const auto same_text = [](const Node& a, const Node& b) { return a.text == b.text; };
        const bool is_comment = cells[0].text.starts_with("# ") || cells[0].text == "#";
        if (is_comment ||
            std::equal(cells.begin(), cells.end(), titles.begin(), titles.end(), same_text)) {
            return;
        }
        require(!row.has_open_quote(), "row", "a quote is opened and not closed");
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const bool is_titled = i == 0 || (i < titles.size() && !titles[i].is_blank());
            require(is_titled || cells[i].is_blank(), "row",
                    "has more cells than there are columns");
        }
        const std::string name(cell("scenario"));
        // The shocks and the days.
        std::array<double, shock_kinds.size() + 1> numbers{};
        for (std::size_t i = 0; i < numbers.size(); ++i)
            numbers[i] = shock_number(cell(scenario_columns[i]), notation_).value;
        if (sums_.is_total(name, numbers)) {
            warn(row, fmt::format("{} is a row of totals, and is left out",
                                  name.empty() ? "this" : in_quotes(name)));
            return;
        }
        if (!by_name_.contains(name) && (is_total_label(name) || is_titled(name, "average|mean")))
            warn(row, in_quotes(name) + " is taken for a scenario, though it reads like a total");
        require(!name.empty(), "scenario", "is missing: each row needs its scenario's name");
        const auto [entry, is_new] = by_name_.emplace(name, scenarios_.size());
        if (is_new) {
            scenarios_.push_back({name});
            const auto [alike, is_unlike] = by_letters_.emplace(letters_of(name), name);
            if (!is_unlike)
                warn(row, fmt::format("scenario: {} is taken for another scenario than {}",
                                      in_quotes(name), in_quotes(alike->second)));
        }
        NamedScenario& scenario = scenarios_[entry->second];

        bool says_something = false;
        for (std::size_t i = 0; i < shock_kinds.size(); ++i) {
            const std::string_view field = scenario_columns[i];
            if (is_among(cell(field), no_shock)) continue;
            says_something = true;
            const Factor factor = factor_of(shock_kinds[i], field, cell, row);
            add(scenario, factor, read_shock(cell(field), factor.kind, field, notation_), field);
            if (factor.kind == Kind::spot) tie_currencies(scenario, field);
            if (scenario.shocks.back().second != 0) warn_if_idle(factor, field, row);
        }
        if (is_among(cell("days"), no_shock)) {
            require(says_something, "row", "has no shock: write 0 if none is meant");
            return;
        }
        const double days = read_days(cell("days"), "days", notation_);
        require(dated_.insert(name).second || days == scenario.days, "days",
                "differs from an earlier row's of this scenario");
        scenario.days = days;
    }

    template <class Cell>
    Factor factor_of(Kind kind, std::string_view field, const Cell& cell, const CsvReader& row) {
        const bool is_of_a_currency = !cell("currency").empty() && is_all(cell("underlying"));
        Factor factor = {kind};
        if (kind == Kind::rate) {
            require(!cell("currency").empty() || is_all(cell("underlying")), field,
                    "belongs to a currency: name one in `currency`, or leave `underlying` empty");
            factor.name = known(cell("currency"), currencies_, row);
        } else if (is_of_a_currency && cell("underlying").empty() &&
                   (kind == Kind::vol || kind == Kind::relative_vol) &&
                   hull_white_of(market_, currency_code(cell("currency")))) {
            factor.name = currency_code(cell("currency"));
        } else if (is_of_a_currency && cell("underlying").empty()) {
            // A currency's spot is its price in the reporting one.
            factor.name = known(cell("currency"), currencies_, row) + market_.currency;
            require(kind != Kind::spot || pair_in(market_, factor.name), "currency",
                    "must be one of the market's `currencies`, for `spot` to move it");
            require(kind == Kind::spot, field,
                    "needs an underlying, or * for all: beside a currency alone, `spot` moves a "
                    "foreign currency, `rate` its curves and `vol` its `hull_white`");
        } else {
            factor.name = known(cell("underlying"), names_, row);
        }
        if (kind == Kind::correlation && !cell("other").empty())
            factor.other = known(cell("other"), names_, row);
        if (cell("tenor").empty() || kind == Kind::spot) return factor;
        require(kind != Kind::dividends && kind != Kind::correlation, field, "has no tenor");
        factor.tenor = parse_tenor(cell("tenor")).value_or(0);
        require(factor.tenor > 0 && factor.tenor <= limits::years, "tenor",
                "must be years, or like 1W, 6M or 10Y");
        return factor;
    }

    /// Refuses the scenario's last shock if earlier ones already give its exchange rate another
    /// move.
    void tie_currencies(const NamedScenario& scenario, std::string_view field) {
        const auto& [factor, shock] = scenario.shocks.back();
        const std::optional<CurrencyPair> pair = pair_in(market_, factor.name);
        if (!pair) return;
        require(shock > -1, field, "of an exchange rate cannot fall by 100%");
        auto& ties = ties_[scenario.name];
        const auto [base_root, base_move] =
            ties.try_emplace(pair->base, pair->base, 1).first->second;
        const auto [quote_root, quote_move] =
            ties.try_emplace(pair->quote, pair->quote, 1).first->second;
        const double missing = (1 + shock) * quote_move / base_move;
        // Past moves of a cross and of its legs agree but for rounding.
        if (base_root == quote_root && std::abs(missing - 1) > 1e-3) {
            throw FieldError(
                field,
                fmt::format("of {} is {:g}%, but earlier rows of {} already move it by {:.4g}%",
                            factor.name, 100 * shock, in_quotes(scenario.name),
                            100 * (base_move / quote_move - 1)));
        }
        for (auto& entry : ties) {
            if (base_root != quote_root && entry.second.first == base_root)
                entry.second = {quote_root, entry.second.second * missing};
        }
    }

    void warn_if_idle(const Factor& factor, std::string_view field, const CsvReader& row) {
        if (factor.kind != Kind::skew && factor.kind != Kind::dividends &&
            factor.kind != Kind::dividend_yield)
            return;
        const auto feels_it = [&](const Underlying& one) {
            if (!factor.name.empty() && one.name != factor.name) return false;
            return factor.kind == Kind::skew ? surface_of(one.model) != nullptr
                                             : !one.dividends.empty();
        };
        const bool is_felt = factor.kind == Kind::dividend_yield
                                 ? !pair_in(market_, factor.name)
                                 : std::ranges::any_of(market_.underlyings, feels_it);
        if (is_felt || unknown_.contains(factor.name) ||
            !idle_.emplace(factor.kind, factor.name).second)
            return;
        warn(row, fmt::format("{}: moves nothing, since {} has no {}", field,
                              factor.name.empty() ? "the market" : in_quotes(factor.name),
                              factor.kind == Kind::skew ? "`surface`"
                              : factor.kind == Kind::dividends
                                  ? "dated `dividends`"
                                  : "yield but its first currency's `rate`"));
    }

    /// Signs stay, since they tell "spot -5" from "spot +5".
    static std::string letters_of(std::string_view name) {
        std::string letters = folded(name);
        if (letters.ends_with('.')) letters.pop_back();
        return letters + std::string(std::ranges::count(name, '-'), '-');
    }

    static void add(NamedScenario& scenario, const Factor& factor, double shock,
                    std::string_view field) {
        for (const auto& earlier : scenario.shocks) {
            if (earlier.first != factor) continue;
            throw FieldError(field, fmt::format("of {} is given twice in {}",
                                                factor.name.empty() ? "all" : factor.name,
                                                in_quotes(scenario.name)));
        }
        require(shock > -1 || !is_relative(factor.kind) || !factor.name.empty(), field,
                "can be -100% only for an underlying that is named");
        scenario.shocks.emplace_back(factor, shock);
    }

    [[nodiscard]] bool is_all(std::string_view name) const {
        return name.empty() ||
               ((name == "*" || same_word(name, "all")) && !names_.contains(std::string(name)));
    }

    /// As the book spells it, or empty for all.
    std::string known(std::string_view name, const std::set<std::string>& names,
                      const CsvReader& row) {
        if (is_all(name)) return {};
        if (names.contains(std::string(name)) || (&names == &names_ && pair_in(market_, name)))
            return std::string(name);
        const auto is_alike = [&](const std::string& other) { return same_word(name, other); };
        if (std::count_if(names.begin(), names.end(), is_alike) == 1)
            return *std::find_if(names.begin(), names.end(), is_alike);
        if (unknown_.emplace(name).second)
            warn(row, in_quotes(name) + " is not in the book or its market, so it moves nothing");
        return std::string(name);
    }

    void warn(const CsvReader& row, std::string_view text) {
        warnings_.push_back(located(file_.name, row.line(), text));
    }

    const TextFile& file_;
    const CsvReader& header_;
    const Market& market_;
    std::vector<std::string>& warnings_;
    std::set<std::string> names_;
    std::set<std::string> currencies_;
    std::set<std::string> unknown_;
    std::set<std::pair<Kind, std::string>> idle_;
    /// By scenario, then currency: one that the shocks so far tie it to, and its move against that.
    std::map<std::string, std::map<std::string, std::pair<std::string, double>>> ties_;
    /// The scenarios that have given their days.
    std::set<std::string> dated_;
    std::map<std::string_view, std::size_t> places_;
    Notation notation_;
    ColumnSums sums_;
    std::map<std::string, std::size_t> by_name_;
    std::map<std::string, std::string> by_letters_;
    std::vector<NamedScenario> scenarios_;
};

}  // namespace

double read_shock(std::string_view text, Kind kind, std::string_view field, Notation notation) {
    const Number number = valid_number(shock_number(text, notation), text, field);
    const double shock = number.value;
    // Past these, a bare number is far likelier to be a percentage.
    const double likely = kind == Kind::rate || kind == Kind::dividend_yield ? 0.2 : 1;
    if (!number.percentage && std::abs(shock) > likely) {
        throw FieldError(field, fmt::format("{0:g} would mean {1:g}%: write {0:g}% or {1:g}%",
                                            shock, 100 * shock));
    }
    require(!is_relative(kind) || shock >= -1, field, "cannot fall by more than 100%");
    const double most = is_relative(kind)           ? 1000
                        : kind == Kind::vol         ? limits::vol
                        : kind == Kind::correlation ? 2
                                                    : limits::rate;
    if (std::abs(shock) > most)
        throw FieldError(field, fmt::format("cannot move by more than {:g}%", 100 * most));
    return shock + 0.0;
}

double read_days(std::string_view text, std::string_view field, Notation notation) {
    const Number number = valid_number(parse_number(text, notation), text, field);
    require(!number.percentage, field, "is a number of calendar days, not a percentage");
    require_between(number.value, 0, 365 * limits::years, field);
    return number.value + 0.0;
}

std::size_t likeness_to_scenarios(const TextFile& file) {
    const std::optional<CsvReader> header = scenario_header(file);
    if (!header) return 0;
    std::set<std::string_view> known;
    for (const Node& cell : header->cells()) {
        if (const auto column = scenario_column(cell.text)) known.insert(scenario_columns[*column]);
    }
    return known.contains("scenario") ? known.size() : 0;
}

std::vector<NamedScenario> read_scenarios(const TextFile& file, const Book& book,
                                          std::vector<std::string>& warnings) {
    const std::optional<CsvReader> header = scenario_header(file);
    if (!header) {
        throw InputError(file.name +
                         ": has no header, such as scenario,underlying,spot,vol,rate,days");
    }
    return ScenarioReader(file, *header, book, warnings).read();
}

}  // namespace ulam::io
