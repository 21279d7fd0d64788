#include "io/positions.hpp"

#include <fmt/format.h>

#include "io/convert.hpp"
#include "io/option_symbol.hpp"
#include "io/text.hpp"

namespace ulam::io {
namespace {

using Meaning = Column::Meaning;

constexpr std::string_view option_sides[] = {"call", "put", "c", "p", "calls", "puts"};
/// What brokers write under Type: the account, or the class of asset.
constexpr std::string_view holding_words[] = {"cash",  "margin", "long", "short", "equity",
                                              "share", "shares", "etf",  "fund"};
constexpr std::string_view option_words[] = {"option", "options", "opt", "equity_option",
                                             "index_option"};
constexpr std::string_view buying_words[] = {"buy", "b", "bought", "long", "l", "buy_to_open"};
constexpr std::string_view selling_words[] = {"sell", "s", "sold", "short", "sell_to_open"};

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

void PositionReader::take_symbol(Record& record, Notation notation) {
    const Node* name = filled(record, "underlying");
    const auto symbol = name ? parse_option_symbol(name->text) : std::nullopt;
    is_listed_ = symbol.has_value();
    is_index_ = symbol && symbol->is_european();
    if (!symbol) return;
    if (!filled(record, "id")) set(record, "id", name->text);
    require(!symbol->is_adjusted(), "symbol",
            "is of an adjusted contract, and does not say what that delivers");
    require_agreement<OptionType>(record, "option", notation,
                                  [&](auto own) { return own == symbol->option; });
    require_agreement<double>(record, "strike", notation,
                              [&](auto own) { return own == symbol->strike; });
    if (const Node* expiry = filled(record, "expiry")) {
        const auto says = [&](DateOrder order) {
            return parse_date(date_part(expiry->text), order) == symbol->date;
        };
        require(says(DateOrder::month_first) || says(DateOrder::day_first), "expiry",
                in_quotes(expiry->text) + " is not what the symbol says");
    }
    set(record, "underlying", symbol->underlying());
    set(record, "option", std::string(word_of(symbol->option)));
    // Four decimals read alike under either mark.
    set(record, "strike", fmt::format("{:.4f}", symbol->strike));
    set(record, "expiry", as_written(symbol->expiry()));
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
    if (is_index_) return word_of(Exercise::european);
    if (habits_.exercise) return word_of(*habits_.exercise);
    require(is_listed_, "type", "is not a product: write european or american, or give --exercise");
    assumptions.insert(
        "listed options on shares are taken to be American: --exercise overrules this");
    return word_of(Exercise::american);
}

void PositionReader::complete(Record& record, std::span<const Column> columns,
                              std::span<const Node> cells, Notation notation) {
    made_.clear();
    line_ = cells.empty() ? 0 : cells.front().line;
    for (const std::string& field : habits_.in_percent) {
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
    take_symbol(record, notation);

    // A table without products lists holdings, but a JSON trade or a row that lacks one is a slip.
    const bool is_holding =
        kind_.is_holding || std::ranges::any_of(columns, &Column::names_holdings);
    const bool has_option = filled(record, "option") != nullptr;
    is_bare_option_ =
        is_side || kind_.is_option || (is_holding && has_option) || (is_listed_ && !type);
    if (is_bare_option_) {
        set(record, "type", std::string(style(cell_meaning(Meaning::style, columns, cells))));
    } else if (is_holding) {
        set(record, "type", std::string(Stock::name));
        if (const Node* name = filled(record, "underlying"); name && !filled(record, "id"))
            set(record, "id", name->text);
    }
}

void PositionReader::size(Trade& trade, std::span<const Column> columns,
                          std::span<const Node> cells, const std::vector<bool>& claimed,
                          Notation notation) {
    const bool is_stock = std::holds_alternative<Stock>(trade.terms);
    std::optional<double> multiplier;
    std::optional<bool> sells = kind_.is_short ? std::optional(true) : std::nullopt;
    last_price.reset();
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const Node& cell = cells[i];
        const Meaning meaning = columns[i].meaning;
        if (meaning == Meaning::none || claimed[i] || cell.is_blank()) continue;
        const auto need = [&](bool holds, std::string_view cause) {
            if (!holds)
                throw NodeError(cell, columns[i].name,
                                fmt::format("{} {}", in_quotes(cell.text), cause));
        };
        if (meaning == Meaning::multiplier) {
            need(!multiplier, "is a second multiplier");
            convert(cell, {columns[i].name, notation}, multiplier);
            need(*multiplier > 0 && !cell.text.ends_with('%'), "must be a positive number");
        } else if (meaning == Meaning::last_price && is_stock) {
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
        }
    }
    if (!multiplier && (is_listed_ || is_bare_option_)) multiplier = habits_.multiplier;
    if (!multiplier && is_listed_) {
        multiplier = 100;
        assumptions.insert(
            "a listed option is taken to be on 100 units: --multiplier overrules this");
    }
    if (sells.value_or(false)) trade.quantity = -std::abs(trade.quantity);
    trade.quantity *= multiplier.value_or(1);
    require_finite(trade.quantity, "quantity");
}

}  // namespace ulam::io
