#include "io/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "io/files/bind.hpp"
#include "io/files/convert.hpp"
#include "io/text/spelling.hpp"
#include "io/text/text.hpp"
#include "models/market.hpp"
#include "models/trade/trade.hpp"

namespace ulam::io {
namespace {

using Role = Column::Role;
using Names = std::vector<std::string_view>;

struct OtherNames {
    std::string_view field;
    /// Read as the field, if the file lacks it. The earlier is preferred.
    Names synonyms;
    /// May or may not mean the field, so they count as near misses of it.
    Names lookalikes = {};
};

const std::vector<OtherNames> other_names{
    {"id", {"trade_id"}},
    {"type", {"trade_type", "product_type", "product"}},
    {"quantity",
     {"qty", "units", "shares", "position", "position_size", "net_position", "holding", "holdings",
      "contracts"},
     {"notional", "nominal", "amount", "size", "lots"}},
    {"currency", {"ccy"}},
    {"underlying",
     {"underlier", "ticker", "symbol", "option_symbol", "occ_symbol", "contract_symbol",
      "currency_pair", "ccy_pair", "pair", "instrument", "instrument_name", "financial_instrument",
      "financial_instrument_description"}},
    {"option",
     {"option_type", "call_put", "put_call", "call/put", "put/call", "c/p", "p/c", "cp", "right"}},
    {"strike", {"strike_price"}, {"k"}},
    {"expiry",
     {"expiry_date", "expiration", "expiration_date", "maturity", "maturity_date", "exp_date",
      "exp"}},
    {"barrier", {"barrier_level"}},
    {"notional", {"notional_amount"}},
    {"spot", {"spot_price", "underlying_price", "spot_rate"}, {"s0"}},
    {"vol", {"volatility", "sigma"}, {"implied_vol", "implied_volatility", "iv"}},
    {"rate",
     {"interest_rate", "risk_free_rate", "domestic_rate", "rate_domestic"},
     {"r", "rd", "discount_rate"}},
    {"dividend_yield",
     {"div_yield", "dividend_rate", "foreign_rate", "rate_foreign"},
     {"dividend", "div", "yield", "q", "rf"}},
    {"correlation", {"corr"}},
    {"exercises", {"exercise_dates", "exercise_schedule"}},
    {"start", {"start_date", "strike_date"}},
    {"payment_lag", {"settlement_lag", "pay_lag"}},
    {"roll", {"business_day_convention"}}};

/// Ordinary names that are one slip away from a field.
const Names ordinary{"case",    "slot",    "val",   "weight", "carrier", "rated",
                     "current", "quality", "state", "stat",   "role"};

/// Not read from a trade, though it would change the price.
struct Unsupported {
    Names names;
    std::string_view cause;
    /// If there are any, the name is ordinary too, and only these values matter.
    Names words = {};
};

constexpr std::string_view underlying_cause =
    "cannot be given for a trade: it belongs to an underlying of the market";
constexpr std::string_view model_cause =
    "cannot be given for a trade: a model and its parameters belong to an underlying of the market";

/// A name that becomes a field of some product is read as that field, whatever this says.
const std::vector<Unsupported> unsupported{
    {{"model"}, model_cause},
    {{"future"}, underlying_cause, {"true", "yes", "y", "1"}},
    {{"dividends", "quanto", "fx_vol", "surface", "smile", "jump_intensity", "jump_mean",
      "jump_vol"},
     underlying_cause},
    {{"day_count", "holidays"}, "cannot be given for a trade: it belongs to the market"}};

/// Terms of a payoff that a product may lack. The `scales` change nothing at 1.
const Names payoff_levels{
    "cap",          "floor",    "cap_level",       "floor_level",       "cap_strike",
    "floor_strike", "cap_rate", "floor_rate",      "max_payout",        "max_payoff",
    "knock_out",    "knock_in", "knock_out_level", "knock_out_barrier", "knock_in_barrier",
    "ko_level",     "ki_level", "ko_barrier",      "ki_barrier",        "upper_barrier",
    "lower_barrier"};
const Names payoff_scales{"participation", "participation_rate", "gearing", "leverage"};
constexpr std::string_view payoff_cause =
    "is no term of this type of trade, and would be left out of its payoff: use a type that has "
    "it, or a script; if it is only a label, call it `none` in --layout";

/// A word is a label, as `Large` is under `cap`, unless it says yes.
bool states_a_term(std::string_view name, const Node& node) {
    if (node.is_blank() || says_nothing(node)) return false;
    const Number number = parse_number(node.text, {.comma = Mark::decimal});
    if (number.status == Number::Status::valid)
        return number.value != 0 && (number.value != 1 || !is_among(name, payoff_scales));
    return !node.is_scalar() || node.text.find_first_of("0123456789") != std::string::npos ||
           is_titled(node.text, "true|yes|y");
}

using Meaning = Column::Meaning;

const std::vector<std::pair<Meaning, Names>> meanings{
    {Meaning::style, {"exercise", "exercise_style", "exercise_type", "style", "option_style"}},
    {Meaning::side, {"side", "buy_sell", "buy/sell", "b/s", "long_short", "long/short"}},
    {Meaning::perhaps_side, {"direction", "action", "position"}},
    {Meaning::multiplier,
     {"multiplier", "contract_multiplier", "contract_size", "lot_size", "mult"}},
    {Meaning::last_price, {"last_price"}},
    {Meaning::netting_set, {"netting_set", "counterparty"}},
    {Meaning::symbol, {"symbol", "option_symbol", "occ_symbol", "contract_symbol"}},
    {Meaning::security_type, {"security_type", "sec_type"}},
    {Meaning::level_of_detail, {"level_of_detail"}},
    {Meaning::notional_currency, {"notional_currency", "notional_ccy"}},
    {Meaning::trade_price, {"trade_price"}},
    {Meaning::status, {"status"}},
    {Meaning::unread, {unread_field}}};

/// Parts of titles: of quantities, of what may be sizes, and of results and quotes that have signs
/// and are not sizes.
const Names quantity_words{"qty", "quantit", "contracts", "anzahl", "menge", "stück"};
const Names size_words{"position", "holding", "lots", "units", "shares",
                       "notional", "nominal", "held", "size"};
const Names result_words{"delta",    "gamma",  "theta",  "vega",   "rho",    "vanna",     "volga",
                         "charm",    "pnl",    "p&l",    "p/l",    "profit", "gain",      "loss",
                         "mtm",      "pv",     "val",    "price",  "cost",   "premium",   "chg",
                         "chng",     "change", "return", "diff",   "error",  "moneyness", "corr",
                         "skew",     "beta",   "rate",   "spread", "score",  "days",      "ref",
                         "expected", "fee",    "%"};

bool has_part(std::string_view name, const Names& parts) {
    const std::string word = folded(name);
    return std::ranges::any_of(parts,
                               [&](auto part) { return word.find(part) != std::string::npos; });
}

/// Model parameters that are also the names of Greeks.
const Names greeks{"theta", "rho"};

const Names& trade_fields() {
    static const Names all = [] {
        Names names{"id", "type", "quantity", "currency"};
        Alternatives<Terms>::add_field_names_by_base<OnCurves>(false, names);
        add_field_names<OwnQuotes>(names);
        add_field_names<Conventions>(names);
        return names;
    }();
    return all;
}

/// Those that only rate products have.
const Names& rate_fields() {
    static const Names all = [] {
        Names names;
        Alternatives<Terms>::add_field_names_by_base<OnCurves>(true, names);
        std::erase_if(names, [](std::string_view name) { return is_among(name, trade_fields()); });
        return names;
    }();
    return all;
}

const std::vector<OtherNames> other_rate_names{
    {"start", {"effective_date", "effective", "issue_date"}},
    {"expiry", {"termination_date", "end_date"}, {"end", "tenor"}},
    {"index", {"floating_index", "float_index"}},
    {"fixed", {"pay_receive", "pay/receive", "pay_rec", "pay/rec"}},
    {"fixed_rate", {"coupon_rate"}},
    {"spread", {"float_spread", "floating_spread"}, {"margin", "spread_bp", "spread_bps"}},
    {"float_frequency", {"floating_frequency", "float_freq"}, {"payment_frequency"}},
    {"fixed_frequency", {"fixed_freq", "coupon_frequency"}},
    {"fixed_day_count", {}, {"day_count", "fixed_basis"}},
    {"lookback_days", {}, {"lookback"}},
    {"lockout_days", {}, {"lockout"}},
    {"end_of_month", {"eom"}},
    {"calls", {"call_dates", "call_schedule"}}};

void mark_rate_fields(std::vector<Column>& columns) {
    const auto is_lacking = [&](std::string_view field) {
        return std::ranges::none_of(columns, [&](const Column& column) {
            return column.field == field || column.rate_field == field;
        });
    };
    const auto mark = [&](std::string_view field, std::string_view Column::*as, const auto& is_it) {
        for (Column& column : columns) {
            if (column.field.empty() && column.rate_field.empty() && is_it(column.name) &&
                is_lacking(field))
                column.*as = field;
        }
    };
    for (const std::string_view field : rate_fields())
        mark(field, &Column::rate_field,
             [&](std::string_view name) { return same_word(name, field); });
    for (const OtherNames& other : other_rate_names) {
        mark(other.field, &Column::rate_field,
             [&](std::string_view name) { return is_among(name, other.synonyms); });
        mark(other.field, &Column::near_rate_field,
             [&](std::string_view name) { return is_among(name, other.lookalikes); });
    }
    for (const std::string_view field : rate_fields()) {
        mark(field, &Column::near_rate_field, [&](std::string_view name) {
            return is_near(trim(name.substr(0, name.find_first_of("([%"))), field);
        });
    }
}

Meaning meaning_of(std::string_view name) {
    for (const auto& [meaning, names] : meanings) {
        if (is_among(name, names)) return meaning;
    }
    return Meaning::none;
}

bool is_model_field(std::string_view name) {
    static const Names all = [] {
        Names names;
        Alternatives<Model>::add_all_field_names(names);
        return names;
    }();
    return is_among(name, all);
}

bool has_field(const std::vector<Column>& columns, std::string_view field) {
    const auto singular = [](std::string_view name) {
        return name == "underlyings" ? std::string_view("underlying") : name;
    };
    return std::any_of(columns.begin(), columns.end(), [&](const Column& column) {
        return singular(column.field) == singular(field);
    });
}

void assign_field(std::vector<Column>& columns, std::string_view name, std::string_view field) {
    for (Column& column : columns) {
        if (column.role != Role::extra || !same_word(column.name, name)) continue;
        column.role = Role::field;
        column.field = field;
    }
}

bool is_near_miss(std::string_view name, std::string_view field) {
    if (field == "id" || is_among(name, ordinary)) return false;
    // A unit, as in "vol (%)", may change what the numbers mean.
    name = name.substr(0, name.find_first_of("([%"));
    if (is_near(name, field)) return true;
    for (const OtherNames& other : other_names) {
        if (other.field != field) continue;
        return is_among(name, other.lookalikes) ||
               std::any_of(other.synonyms.begin(), other.synonyms.end(),
                           [&](std::string_view synonym) {
                               return synonym.size() > 8 ? is_near(name, synonym)
                                                         : same_word(name, synonym);
                           });
    }
    return false;
}

/// What a layout may call a column.
const Names& layout_fields() {
    static const Names all = [] {
        Names names = trade_fields();
        names.insert(names.end(), {"side", "multiplier", "style", "last_price", "netting_set",
                                   "symbol", "security_type", "level_of_detail",
                                   "notional_currency", "trade_price", "status"});
        names.insert(names.end(), rate_fields().begin(), rate_fields().end());
        return names;
    }();
    return all;
}

void mark_if_unsafe(Column& column, const Names& lacking, bool has_model_fields) {
    const auto refuse = [&](std::string_view cause, std::span<const std::string_view> words = {}) {
        if (words.empty()) column.role = Role::refused;
        column.cause = cause;
        column.refused_words = words;
    };
    for (const Unsupported& entry : unsupported) {
        if (is_among(column.name, entry.names)) return refuse(entry.cause, entry.words);
    }
    column.meaning = meaning_of(column.name);
    if (column.meaning != Meaning::none) return;
    if (has_model_fields && is_model_field(column.name)) return refuse(model_cause);
    for (const std::string_view field : lacking) {
        if (!is_near_miss(column.name, field)) continue;
        return refuse(fmt::format("is not a field: did you mean '{}'?", field));
    }
    if (is_near(column.name, "multiplier")) refuse("is not a column: did you mean 'multiplier'?");
    if (is_among(column.name, payoff_levels) || is_among(column.name, payoff_scales))
        column.cause = payoff_cause;
}

}  // namespace

bool Column::refuses(const Node& node) const {
    if (role == Role::refused) return !node.is_blank();
    if (cause == payoff_cause) return states_a_term(name, node);
    return role == Role::duplicate || is_among(node.text, refused_words);
}

bool Column::looks_like_quantity(const Node& node) const {
    const Number number = parse_number(node.text, {Mark::decimal, Mark::thousands});
    if (number.status != Number::Status::valid || number.percentage) return false;
    return number.value < 0 || node.text.starts_with('+') || has_part(name, quantity_words) ||
           is_titled(name, "pos|net pos|amt|num|count|long|short|balance|bal") ||
           (!is_beside_quotes && is_titled(name, "volume|volumen")) ||
           (has_part(name, size_words) && !folded(name).ends_with("id"));
}

std::vector<Column> classify_columns(std::span<const std::string_view> titles,
                                     const ColumnNames& own, const BrokerLayout* broker) {
    const std::vector<std::string> names =
        renamed(titles, own, broker ? broker->names : ColumnNames(), layout_fields());
    std::vector<Column> columns;
    std::unordered_set<std::string> seen;
    for (const std::string_view name : names) {
        Column& column = columns.emplace_back(Column{.name = std::string(name)});
        if (name.empty() || name == unread_field || seen.insert(folded(name)).second) continue;
        column.role = Role::duplicate;
        column.cause = "is given twice";
    }
    for (const std::string_view field : trade_fields()) assign_field(columns, field, field);
    for (const OtherNames& other : other_names) {
        for (const std::string_view synonym : other.synonyms) {
            if (!has_field(columns, other.field)) assign_field(columns, synonym, other.field);
        }
    }

    mark_rate_fields(columns);

    // Contracts are a quantity only where it is known what one holds.
    const auto is_multiplier = [](const Column& column) {
        return meaning_of(column.name) == Meaning::multiplier;
    };
    for (Column& column : columns) {
        column.needs_multiplier = column.field == "quantity" &&
                                  same_word(column.name, "contracts") &&
                                  std::ranges::none_of(columns, is_multiplier);
    }

    Names lacking;
    for (const std::string_view field : trade_fields()) {
        if (!has_field(columns, field)) lacking.push_back(field);
    }
    const bool has_model_fields =
        std::any_of(columns.begin(), columns.end(), [](const Column& column) {
            return column.role == Role::extra && is_model_field(column.name) &&
                   !is_among(column.name, greeks);
        });
    const bool is_sized = has_field(columns, "quantity");
    const bool has_quotes = std::ranges::any_of(titles, [](std::string_view title) {
        return is_titled(title,
                         "bid|ask|mid|bid price|ask price|last|last price|close|high|open interest|"
                         "open int|oi");
    });
    for (std::size_t i = 0; i < columns.size(); ++i) {
        Column& column = columns[i];
        // A broker's other columns describe the market or the account, whatever they resemble.
        if (column.role == Role::extra && broker) column.meaning = meaning_of(column.name);
        if (column.role == Role::extra && !broker)
            mark_if_unsafe(column, lacking, has_model_fields);
        column.may_be_quantity =
            !is_sized && column.role == Role::extra && column.meaning == Meaning::none &&
            (has_part(column.name, quantity_words) || !has_part(column.name, result_words));
        column.is_beside_quotes = has_quotes;
        column.name = titles[i];
    }
    return columns;
}

bool is_field_of_every_script(std::string_view name) {
    static const Names all = [] {
        Names names{"id", "type", "quantity", "currency", "underlying"};
        add_field_names<Script>(names);
        add_field_names<OwnQuotes>(names);
        add_field_names<Conventions>(names);
        return names;
    }();
    return is_among(name, all);
}

bool is_trade_field(std::string_view name) {
    return is_among(name, trade_fields()) ||
           std::any_of(other_names.begin(), other_names.end(),
                       [&](const OtherNames& other) { return is_among(name, other.synonyms); });
}

}  // namespace ulam::io
