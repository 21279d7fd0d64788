#include "io/books/positions.hpp"

#include <fmt/format.h>

#include "io/files/convert.hpp"
#include "io/text/text.hpp"
#include "models/base/letters.hpp"

namespace ulam::io {
namespace {

using Meaning = Column::Meaning;

constexpr std::string_view option_sides[] = {"call", "put", "c", "p", "calls", "puts"};
/// What brokers write under Type: the account, or the class of asset.
constexpr std::string_view holding_words[] = {"cash",  "margin", "long", "short", "equity",
                                              "share", "shares", "etf",  "fund"};
constexpr std::string_view option_words[] = {
    "option",       "options",   "opt",     "equity_option", "equity_and_index_options",
    "index_option", "fx_option", "vanilla", "vanilla_option"};
/// Securities whose quantity times their price is not their value.
constexpr std::string_view unpriced_kinds =
    "fixed income|bond|bonds|bill|treasury bills|corporate bonds|fut|future|futures|fop|"
    "futures option|futures options|options on futures|war|warrant|warrants|cfd|cfds|bag";
constexpr std::string_view buying_words[] = {"buy",  "b", "bought",     "bot",
                                             "long", "l", "buy_to_open"};
constexpr std::string_view selling_words[] = {"sell", "s", "sold", "sld", "short", "sell_to_open"};

/// False for a future, a bond's CUSIP, and an option or a bond that is described in words: the
/// price of those is not that of one unit.
bool may_be_share(std::string_view name) {
    const bool is_cusip = name.size() == 9 && std::ranges::all_of(name.substr(0, 3), is_digit) &&
                          is_digit(name.back());
    const std::size_t gap = std::min(name.find(' '), name.size());
    const bool has_terms = std::ranges::any_of(name.substr(gap), is_digit) ||
                           (name.size() > 12 && std::ranges::count_if(name, is_digit) > 6);
    return !is_cusip && !has_terms && !name.starts_with('/') && !name.starts_with("./");
}

void require_share_or_index(const Node& name) {
    if (may_be_share(name.text)) return;
    throw NodeError(name, "symbol",
                    in_quotes(name.text) +
                        " is neither a share nor a listed option with its full date and strike");
}

const Node* filled(const Record& record, std::string_view field) {
    const Node* node = record.find(field);
    return node && node->is_scalar() && !node->is_blank() ? node : nullptr;
}

const Node* cell_meaning(Meaning meaning, std::span<const Column> columns,
                         std::span<const Node> cells) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (columns[i].meaning == meaning && !cells[i].is_blank()) return &cells[i];
    }
    return nullptr;
}

/// A column beside a symbol must say the same.
template <class Value, class Agrees>
void require_agreement(const Record& record, std::string_view field, Notation notation,
                       const Agrees& agrees) {
    const Node* node = filled(record, field);
    if (!node) return;
    Value value{};
    convert(*node, {field, notation}, value);
    if (!agrees(value))
        throw NodeError(*node, field, in_quotes(node->text) + " is not what the symbol says");
}

}  // namespace

void PositionReader::set(Record& record, std::string_view field, std::string text) {
    record.set(field, made_.emplace_back(Node{.line = line_, .text = std::move(text)}));
}

/// From the underlying's cell, or else from the symbol `beside` it.
void PositionReader::take_symbol(Record& record, const Node* beside, Notation notation) {
    const Node* name = filled(record, "underlying");
    symbol_ = name ? parse_option_symbol(name->text) : std::nullopt;
    const bool is_beside = !symbol_ && beside;
    if (is_beside) symbol_ = parse_option_symbol(beside->text);
    const std::optional<OptionSymbol>& symbol = symbol_;
    if (!symbol) return;
    if (!filled(record, "id")) set(record, "id", is_beside ? beside->text : name->text);
    require(!symbol->is_adjusted(), "symbol",
            "is of an adjusted contract, and does not say what that delivers");
    require_agreement<OptionType>(record, "option", notation,
                                  [&](auto own) { return own == symbol->option; });
    require_agreement<double>(record, "strike", notation,
                              [&](auto own) { return own == symbol->strike; });
    if (const Node* expiry = filled(record, "expiry")) {
        const auto says = [&](DateOrder order) {
            Date date;
            convert({.line = line_, .text = std::string(date_part(expiry->text))},
                    {"expiry", {.date_order = order}}, date);
            return date == symbol->date;
        };
        require(says(DateOrder::month_first) || says(DateOrder::day_first), "expiry",
                in_quotes(expiry->text) + " is not what the symbol says");
    }
    if (!is_beside || !name || name->text == symbol->root)
        set(record, "underlying", symbol->underlying());
    set(record, "option", std::string(word_of(symbol->option)));
    // Four decimals read alike under either mark.
    set(record, "strike", fmt::format("{:.4f}", symbol->strike));
    set(record, "expiry", as_written(symbol->expiry()));
}

/// For a listed option whose row has its terms in columns.
void PositionReader::take_listed_terms(Record& record, Notation notation) {
    const Node* name = filled(record, "underlying");
    const Node* expiry = filled(record, "expiry");
    if (!name || !expiry) return;
    require_share_or_index(*name);
    Date date;
    convert(*expiry, {"expiry", notation}, date);
    const OptionSymbol& symbol = symbol_.emplace(listed_option(name->text, date));
    require(!symbol.is_adjusted(), "symbol",
            "is of an adjusted contract, and does not say what that delivers");
    set(record, "underlying", symbol.underlying());
    set(record, "expiry", as_written(symbol.expiry()));
}

/// The notional of a trade on a currency pair, in the base currency.
double PositionReader::base_amount(const Record& record, const Node* currency, Notation notation) {
    const CurrencyPair& pair = pair_.value();
    double amount = 0;
    convert(*record.find("notional"), {"notional", notation}, amount);
    if (!currency) {
        assumptions.insert(
            "a notional is taken to be in its pair's first currency: a notional_currency column "
            "overrules this");
    } else if (!same_word(currency->text, pair.base)) {
        require(same_word(currency->text, pair.quote), "notional_currency",
                fmt::format("{} is neither {} nor {}", in_quotes(currency->text), pair.base,
                            pair.quote));
        double strike = 0;
        if (const Node* cell = filled(record, "strike"))
            convert(*cell, {"strike", notation}, strike);
        require(strike > 0, "notional", "is in the second currency, so it needs a strike");
        amount /= strike;
    }
    return amount;
}

/// Makes the notional of a trade on a currency pair its quantity, which is in the base currency.
void PositionReader::take_notional(Record& record, const Node* currency, Notation notation) {
    const CurrencyPair& pair = pair_.value();
    const Node& notional = *record.find("notional");
    require(!notional.is_blank(), "notional", "is missing: its value is empty");
    require(!filled(record, "cash"), "notional", "cannot size a trade that pays `cash`");
    const Node* paid_in = filled(record, "currency");
    require(!paid_in || !same_word(paid_in->text, pair.base), "currency",
            fmt::format("is {}, but the trade pays in {}: if it is that of the notional, call the "
                        "column notional_currency",
                        pair.base, pair.quote));
    if (!paid_in) set(record, "currency", pair.quote);
    // An exponent reads alike under either mark.
    set(record, "quantity", fmt::format("{:.14e}", base_amount(record, currency, notation)));
    set(record, "notional", "");
}

std::string_view PositionReader::style(const Node* cell) {
    if (cell) {
        for (const auto& [word, exercise] : words(Exercise{})) {
            if (same_word(cell->text, word) || same_word(cell->text, word.substr(0, 1)))
                return word;
        }
        throw NodeError(*cell, "style",
                        in_quotes(cell->text) + " is neither european nor american");
    }
    if (const auto own = symbol_ ? symbol_->exercise() : std::nullopt) return word_of(*own);
    if (defaults.exercise) return word_of(*defaults.exercise);
    if (pair_) {
        assumptions.insert("currency options are taken to be European: --exercise overrules this");
        return word_of(Exercise::european);
    }
    require(symbol_.has_value(), "type",
            "is not a product: write european or american, or give --exercise");
    assumptions.insert(
        "listed options on shares are taken to be American: --exercise overrules this");
    return word_of(Exercise::american);
}

void PositionReader::complete(Record& record, std::span<const Column> columns,
                              std::span<const Node> cells, Notation notation) {
    made_.clear();
    line_ = cells.empty() ? 0 : cells.front().line;
    for (const std::string& field : defaults.in_percent) {
        const Node* node = record.find(field);
        if (!node || node->is_blank()) continue;
        std::string text;
        for (const Node& item : node->is_scalar() ? split_list(*node) : node->items)
            text += fmt::format("{}{}{}", text.empty() ? "" : "|", item.text,
                                item.text.ends_with('%') ? "" : "%");
        set(record, field, std::move(text));
    }
    const Node* type = filled(record, "type");
    const std::string_view kind = type ? std::string_view(type->text) : "";
    if (kind != kind_.word) {
        kind_ = {std::string(kind), is_among(kind, option_sides), same_word(kind, "short"),
                 is_among(kind, holding_words), is_among(kind, option_words)};
    }
    const bool is_side = kind_.is_side;
    if (is_side) {
        const std::string side = same_word(kind.substr(0, 1), "c") ? "call" : "put";
        const Node* option = filled(record, "option");
        require(!option || same_word(option->text.substr(0, 1), kind.substr(0, 1)), "type",
                "and `option` disagree");
        set(record, "option", side);
    }

    // A table without products lists holdings, but a JSON trade or a row that lacks one is a slip.
    const bool is_holding =
        kind_.is_holding || std::ranges::any_of(columns, &Column::names_holdings);
    const bool has_option = filled(record, "option") != nullptr;
    const bool lacks_terms = (is_holding || kind_.is_option) && !has_option;
    const Node* security =
        is_holding ? cell_meaning(Meaning::security_type, columns, cells) : nullptr;
    for (const Node* cell : {security, broker ? type : nullptr}) {
        if (!cell || !is_titled(cell->text, unpriced_kinds)) continue;
        throw NodeError(*cell, cell == type ? "type" : "security_type",
                        in_quotes(cell->text) + " is neither a share nor an option on one");
    }
    take_symbol(record, lacks_terms ? cell_meaning(Meaning::symbol, columns, cells) : nullptr,
                notation);
    const Node* name = filled(record, "underlying");
    if (name && lacks_terms && !symbol_ && security && is_among(security->text, option_words))
        throw NodeError(*name, "symbol", in_quotes(name->text) + " is not that of a listed option");

    is_bare_option_ =
        is_side || kind_.is_option || (is_holding && (has_option || symbol_)) || (symbol_ && !type);
    if (is_bare_option_ && !symbol_ && broker && broker->is_listed)
        take_listed_terms(record, notation);
    pair_.reset();
    // A blotter's forward that brings its own spot needs no curves, and is priced for one unit.
    const Node* notional_currency = cell_meaning(Meaning::notional_currency, columns, cells);
    const bool is_fx_forward = same_word(kind, FxForward::name);
    const bool is_by_unit =
        is_fx_forward && (filled(record, "spot") || !filled(record, "notional"));
    if (is_fx_forward && !is_by_unit && notional_currency && name) {
        if ((pair_ = split_pair(name->text)))
            set(record, "notional",
                fmt::format("{:.14e}", base_amount(record, notional_currency, notation)));
    } else if (record.find("notional") && !filled(record, "quantity")) {
        const bool has_own = same_word(kind, Autocallable::name) || same_word(kind, Script::name) ||
                             same_word(kind, CrossCurrencySwap::name) ||
                             (is_fx_forward && !is_by_unit);
        if (name && !has_own) pair_ = parse_currency_pair(name->text);
        if (pair_) take_notional(record, notional_currency, notation);
        require(pair_ || !is_holding, "quantity",
                "is missing: a notional serves for a currency pair alone");
    }
    if (is_by_unit) set(record, "type", std::string(Forward::name));
    if (is_bare_option_) {
        set(record, "type", std::string(style(cell_meaning(Meaning::style, columns, cells))));
    } else if (is_holding) {
        if (broker && name) require_share_or_index(*name);
        set(record, "type", std::string(Stock::name));
        if (name && !filled(record, "id")) set(record, "id", name->text);
    }
}

std::optional<double> PositionReader::implied_multiplier() {
    if (pair_) return std::nullopt;
    if (!symbol_) return is_bare_option_ ? defaults.multiplier : std::nullopt;
    if (symbol_->multiplier) return symbol_->multiplier;
    // --multiplier takes the place of the usual 100, and not of a root's own size.
    const std::optional<double> listed = symbol_->contract_size();
    if (listed && (*listed != 100 || !defaults.multiplier)) return listed;
    if (defaults.multiplier) return defaults.multiplier;
    assumptions.insert("a listed option is taken to be on 100 units: --multiplier overrules this");
    return 100;
}

void PositionReader::size(Trade& trade, std::span<const Column> columns,
                          std::span<const Node> cells, const std::vector<bool>& claimed,
                          Notation notation) {
    const auto* stock = std::get_if<Stock>(&trade.terms);
    std::optional<double> multiplier;
    std::optional<bool> sells = kind_.is_short ? std::optional(true) : std::nullopt;
    last_price.reset();
    sizing = {};
    // A broker's quantities have their signs.
    bool is_signed = broker || trade.quantity <= 0 || same_word(kind_.word, "long");
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Node& cell = cells[i];
        const Meaning meaning = columns[i].meaning;
        is_signed = is_signed || (columns[i].field == "quantity" && cell.text.starts_with('+'));
        if (meaning == Meaning::none || claimed[i]) continue;
        if (cell.is_blank()) {
            if (meaning == Meaning::multiplier) sizing.blank_multiplier = &columns[i];
            if (meaning == Meaning::side || meaning == Meaning::perhaps_side)
                sizing.blank_side = &columns[i];
            continue;
        }
        const auto need = [&](bool holds, std::string_view cause) {
            if (!holds)
                throw NodeError(cell, columns[i].name,
                                fmt::format("{} {}", in_quotes(cell.text), cause));
        };
        if (meaning == Meaning::multiplier) {
            need(!multiplier, "is a second multiplier");
            convert(cell, {columns[i].name, notation}, multiplier);
            need(*multiplier > 0 && !cell.text.ends_with('%'), "must be a positive number");
        } else if (meaning == Meaning::last_price && stock && may_be_share(stock->underlying)) {
            const Number price = parse_number(cell.text, notation);
            if (price.status == Number::Status::valid && price.value > 0) last_price = price.value;
        } else if (meaning == Meaning::side || meaning == Meaning::perhaps_side) {
            const bool is_sale = is_among(cell.text, selling_words);
            const bool is_known = is_sale || is_among(cell.text, buying_words);
            need(is_known || meaning == Meaning::perhaps_side, "is neither buy nor sell");
            if (!is_known) continue;
            need(sells.value_or(is_sale) == is_sale, "contradicts the row's other side");
            need(is_sale || trade.quantity >= 0, "contradicts the negative quantity");
            sells = is_sale;
            sizing.has_side = true;
        }
    }
    sizing.has_multiplier = multiplier.value_or(1) != 1;
    if (!multiplier) multiplier = implied_multiplier();
    if (multiplier || pair_) sizing.blank_multiplier = nullptr;
    if (sells || is_signed) sizing.blank_side = nullptr;
    require(multiplier || std::ranges::none_of(columns, &Column::needs_multiplier), "contracts",
            "does not say what one holds: add a `multiplier` column");
    if (sells.value_or(false)) trade.quantity = -std::abs(trade.quantity);
    trade.quantity *= multiplier.value_or(1);
    require_finite(trade.quantity, "quantity");
}

}  // namespace ulam::io
