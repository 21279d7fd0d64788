#include "io/markets/market_reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "io/books/currency_pair.hpp"
#include "io/files/bind.hpp"
#include "io/files/format_version.hpp"
#include "io/markets/correlation_repair.hpp"
#include "io/markets/currencies_reader.hpp"
#include "io/markets/curves_reader.hpp"
#include "io/markets/odd_fx_quotes.hpp"
#include "io/text/text.hpp"
#include "models/base/limits.hpp"
#include "models/curves/forward_curve.hpp"
#include "models/market/correlation.hpp"
#include "models/market/currencies.hpp"
#include "models/market/passed_pillars.hpp"
#include "models/market/settlement.hpp"
#include "models/trade/quoted_smile.hpp"

namespace ulam::io {
namespace {

const std::vector<std::string_view>& underlying_fields() {
    static const auto all = [] {
        std::vector<std::string_view> names;
        add_field_names<Underlying>(names);
        names.emplace_back("model");
        Alternatives<Model>::add_all_field_names(names);
        return names;
    }();
    return all;
}

/// Like `check`, but a fault inside a dividend, a quanto or a surface gets its own line.
void check_in_place(const Underlying& underlying, const Timeline& timeline, const Record& record) {
    const Node* dividends = record.find("dividends");
    for (std::size_t i = 0;
         dividends && dividends->kind == Node::Kind::list && i < dividends->items.size(); ++i) {
        try {
            check_carry({.name = {}, .dividends = {underlying.dividends[i]}}, timeline);
        } catch (const FieldError& error) {
            throw NodeError(dividends->items[i], error.field(), error.cause());
        }
    }
    try {
        check(underlying, timeline);
    } catch (const FieldError& error) {
        for (const std::string_view outer : {"quanto", "surface"}) {
            const Node* object = record.find(outer);
            const Node* inner = object ? member(*object, error.field()) : nullptr;
            if (inner) throw NodeError(*inner, outer, error.what());
        }
        throw;
    }
}

/// A quanto with no `foreign_rate` earns the curve of the underlying's currency.
void default_foreign_rate(const Node& quanto, const Market& market, Underlying& underlying) {
    if (const Node* rate = member(quanto, "foreign_rate"); rate && !rate->is_blank()) return;
    const auto listed =
        std::ranges::find(market.currencies, unit_of(underlying.currency).major, &Currency::name);
    const bool is_domestic = !market.currency.empty() && market.rate &&
                             unit_of(underlying.currency).major == market.currency;
    if (!is_domestic && (listed == market.currencies.end() ||
                         listed->day_count.value_or(market.day_count) != market.day_count)) {
        throw NodeError(quanto, "quanto",
                        "foreign_rate: is missing, and the underlying's `currency` has no curve in "
                        "the market's day count");
    }
    underlying.quanto.value().foreign_rate = is_domestic ? *market.rate : listed->rate;
}

template <class Owner>
void bind_fields_but(std::string_view left_out, Record& record, Notation notation, Owner& owner) {
    const auto bind = [&](const auto& field) {
        if (field.name != left_out) bind_field(record, notation, field, owner);
    };
    std::apply([&](const auto&... field) { (bind(field), ...); }, Owner::fields);
}

/// A pair's own spot or yield holds, but one that strays from its currencies' may be stale.
void warn_of_basis(const Underlying& underlying, const Node& object, std::string_view file,
                   MarketReading& reading) {
    const Market& market = reading.market;
    const std::optional<CurrencyPair> pair = pair_in(market, underlying.name);
    if (!pair || underlying.future) return;
    const auto warn = [&](std::string_view field, double own, double implied) {
        reading.warnings.push_back(
            located(file, member(object, field)->line,
                    fmt::format("{}: {} keeps its own {:.6g}, though its currencies give {:.6g}",
                                field, underlying.name, own, implied)));
    };
    // An `fx` of four figures is rounded by this much.
    constexpr double rounding = 5e-4;
    if (const double spot = spot_of(*pair, market); std::abs(underlying.spot / spot - 1) > rounding)
        warn("spot", underlying.spot, spot);
    const auto for_a_year = [&](const TermStructure& rates) {
        return rate_curve(rates, market.timeline(), "rate").at(1);
    };
    const double own = for_a_year(underlying.dividend_yield);
    const double rate = for_a_year(currency_in(market, pair->base).rate);
    if (std::abs(own - rate) > 1e-5) warn("dividend_yield", own, rate);
}

/// Leaves in `record` what is needed to place an error.
Underlying read_underlying(const Node& object, const Market& market, bool is_rolled,
                           Notation notation, Record& record) {
    const Timeline timeline = market.timeline();
    record.reset(object.line);
    require(object.kind == Node::Kind::object, "underlyings", "each must be an object");
    Underlying underlying;
    const bool has_smile = is_given(object, "smile");
    // First, since an unknown model explains its unknown fields.
    if (const Node* model = member(object, "model"); model && !model->is_blank()) {
        Alternatives<Model>::select(*model, "model", underlying.model);
    } else if (has_smile || is_given(object, "surface")) {
        // One volatility read from a surface would misprice whatever depends on its skew.
        if (!is_given(object, "vol")) underlying.model = LocalVol{};
    }
    const Node* name = member(object, "name");
    const std::optional<CurrencyPair> pair = name ? pair_in(market, name->text) : std::nullopt;
    record = Record(object, underlying_fields());
    record.take("model");
    if (pair && !record.find("spot")) {
        underlying.spot = spot_of(*pair, market);
        bind_fields_but("spot", record, notation, underlying);
    } else {
        bind_fields(record, notation, underlying);
    }
    for (const std::string_view other : {"surface", "vol"}) {
        if (has_smile && is_given(object, other))
            throw FieldError(other, "cannot be given beside `smile`");
    }
    for (const std::string_view field : {"atm", "butterfly"})
        require(has_smile || is_given(object, "surface") || !is_given(object, field), field,
                "belongs to a `smile`");
    std::visit(
        [&](auto& model) {
            bind_fields_but(has_smile ? "surface" : "", record, notation, model);
            record.require_all_taken("model", model.name);
        },
        underlying.model);
    if (pair && !underlying.future && !is_given(object, "dividend_yield")) {
        underlying.yields_base_rate = true;
        underlying.dividend_yield = currency_in(market, pair->base).rate;
    }
    if (underlying.quanto) default_foreign_rate(*member(object, "quanto"), market, underlying);
    if (is_rolled) {
        drop_passed_pillars(underlying, timeline);
        drop_passed_pillars(underlying.model, timeline);
    }
    try {
        if (has_smile) build_smile(underlying, pair_named(underlying.name, market), market);
    } catch (const FieldError& error) {
        std::string cause = error.cause();
        const auto* of_quote = dynamic_cast<const QuoteError*>(&error);
        if (const auto slip =
                of_quote ? quote_in_percent(underlying.smile[of_quote->place()]) : std::nullopt)
            cause += fmt::format(" ({})", *slip);
        throw NodeError(node_at_fault(object, error, underlying.smile.size()), error.field(),
                        cause);
    }
    check_in_place(underlying, timeline, record);
    return underlying;
}

/// Returns the positions in `list` of the good ones.
std::vector<std::size_t> read_underlyings(const Node& list, std::string_view file,
                                          Notation notation, bool is_rolled,
                                          MarketReading& reading) {
    if (list.kind != Node::Kind::list) throw NodeError(list, "underlyings", "must be a list");
    require_at_most(list.items.size(), limits::underlyings, "underlyings", "entries");
    std::unordered_map<std::string_view, std::size_t> lines_by_name(list.items.size());
    std::vector<std::size_t> good;
    reading.market.underlyings.reserve(list.items.size());
    Record record;
    for (std::size_t i = 0; i < list.items.size(); ++i) {
        const Node* name = member(list.items[i], "name");
        if (name && !name->text.empty()) {
            const auto [earlier, is_new] = lines_by_name.emplace(name->text, name->line);
            if (!is_new) {
                throw NodeError(*name, "name",
                                fmt::format("{} is a duplicate of the underlying on line {}",
                                            in_quotes(name->text), earlier->second));
            }
        }
        try {
            reading.market.underlyings.push_back(
                read_underlying(list.items[i], reading.market, is_rolled, notation, record));
            good.push_back(i);
            warn_of_basis(reading.market.underlyings.back(), list.items[i], file, reading);
            warn_of_odd_smile(reading.market.underlyings.back(), list.items[i], file,
                              reading.warnings);
        } catch (const FieldError& error) {
            reading.bad_underlyings.push_back(
                {name ? name->text : "", located(file, record.line_of(error), error.what())});
        }
    }
    return good;
}

void read_dates(Record& record, const BookSource& source, Notation notation, Market& market) {
    if (const Node* date = record.take("date")) {
        if (const auto when = parse_date_time(date->text, notation.date_order)) {
            market.date = when->date;
            market.dates.now = when->time;
        } else {
            convert(*date, {"date", notation}, market.date);
        }
    }
    if (source.date) {
        market.date = source.date;
        market.dates.now = source.time_of_day;
    }
    bind_field(record, {}, defaulted("close", &DateRules::close), market.dates);
    bind_field(record, {}, defaulted("calendar", &DateRules::calendar), market.dates);
    if (const Node* list = record.take("holidays")) {
        std::vector<Date> holidays;
        convert(*list, {"holidays", notation}, holidays);
        market.holidays = Calendar(std::move(holidays));
    }
    if (const Node* list = record.take("calendars")) {
        std::vector<CentreChanges> changes;
        convert(*list, {"calendars", notation}, changes);
        market.holidays = market.holidays.joined(Calendar::changing(std::move(changes)));
    }
    bind_field(record, {}, defaulted("day_count", &Market::day_count), market);
}

/// Keeps the rows of the `good` underlyings.
void read_correlation(const Node& node, std::string_view file, bool may_repair,
                      std::span<const std::size_t> good, MarketReading& reading) {
    if (node.kind != Node::Kind::list) {
        throw NodeError(node, "correlation", "must be a matrix, with a row for each underlying");
    }
    Matrix whole;
    convert(node, {"correlation"}, whole);
    check_correlation_entries(whole, good.size() + reading.bad_underlyings.size());
    // Proving a large matrix takes far longer than reading it, and each trade proves its own part.
    constexpr std::size_t quickly_proved = 300;
    if ((may_repair || whole.size() <= quickly_proved) && !is_semi_definite(whole)) {
        require(may_repair, "correlation",
                "is not positive semi-definite, so no assets can have these correlations: if it is "
                "only slightly off, --repair-correlation uses the nearest matrix that is");
        reading.warnings.push_back(located(file, node.line, repair_matrix(whole)));
    }
    if (good.size() == whole.size()) {
        reading.market.correlation = std::move(whole);
        return;
    }
    Matrix kept(good.size());
    for (std::size_t i = 0; i < good.size(); ++i) {
        for (const std::size_t column : good) kept[i].push_back(whole[good[i]][column]);
    }
    reading.market.correlation = std::move(kept);
}

}  // namespace

BookSource rolled_to_own_date(const Node& object, BookSource source) {
    if (source.date || object.kind != Node::Kind::object) return source;
    try {
        Record record(object, market_fields);
        Market market;
        read_dates(record, source, {.date_order = source.defaults.date_order}, market);
        source.date = market.date;
        source.time_of_day = market.dates.now;
    } catch (const FieldError&) {
        // Reading the market reports it, with its line.
    }
    return source;
}

MarketReading read_market(const Node& object, std::string_view file, const BookSource& source) {
    check_format_version(object, file);
    MarketReading reading;
    Market& market = reading.market;
    Record record;
    record.reset(object.line);
    const Notation notation = {.date_order = source.defaults.date_order};
    std::vector<std::size_t> good;
    try {
        require(object.kind == Node::Kind::object, "market", "must be an object");
        record = Record(object, market_fields);
        read_dates(record, source, notation, market);
        const bool has_curves = record.find("curves") != nullptr;
        if (const Node* rate = record.find("rate"); rate && has_curves && names_a_curve(*rate)) {
            market.curve = rate->text;
        } else {
            bind_field(record, notation, defaulted("rate", &Market::rate), market);
        }
        bind_field(record, {}, defaulted("currency", &Market::currency), market);
        // `--date` rolls the market forward.
        const bool is_rolled = source.date.has_value();
        if (is_rolled) drop_passed_pillars(market.rate, market.timeline());
        if (market.rate) rate_curve(*market.rate, market.timeline(), "rate");
        if (const Node* list = record.take("currencies"))
            read_currencies(*list, notation, is_rolled, has_curves, market);
        read_curves(record, file, notation, is_rolled, reading);
        if (const Node* list = record.find("currencies")) {
            build_currencies(*list, market);
            warn_of_outrights(*list, file, reading);
        }
        if (const Node* list = record.take("underlyings")) {
            good = read_underlyings(*list, file, notation, is_rolled, reading);
        }
        read_driver_correlations(record, reading);
    } catch (const FieldError& error) {
        throw InputError(located(file, record.line_of(error), error.what()));
    }

    const Node* matrix = record.take("correlation");
    try {
        if (matrix && (matrix->kind != Node::Kind::list || !matrix->items.empty()))
            read_correlation(*matrix, file, source.repair_correlation, good, reading);
    } catch (const FieldError& error) {
        reading.bad_correlation = located(file, record.line_of(error), error.what());
    }
    if (!source.repair_correlation || market.correlations.empty()) return reading;
    const int line = member(object, "correlations")->line;
    try {
        if (const auto done = repair_drivers(market))
            reading.warnings.push_back(located(file, line, *done));
    } catch (const FieldError& error) {
        throw InputError(located(file, line, error.what()));
    }
    return reading;
}

}  // namespace ulam::io
