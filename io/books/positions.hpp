#pragma once

#include <deque>
#include <set>
#include <span>

#include "io/books/currency_pair.hpp"
#include "io/books/option_symbol.hpp"
#include "io/columns.hpp"
#include "io/files/record.hpp"
#include "io/text/import_defaults.hpp"
#include "models/trade/trade.hpp"

namespace ulam::io {

/// Reads rows as desks and brokers keep them: with an option's symbol for its terms, a side, a
/// multiplier or a notional, and a `type` that is no product. Throws `FieldError`.
class PositionReader {
public:
    explicit PositionReader(ImportDefaults given) : defaults(std::move(given)) {}

    /// Gives `record` the fields that the row only implies. They last until the next call.
    void complete(Record& record, std::span<const Column> columns, std::span<const Node> cells,
                  Notation notation);
    /// Applies the side and the multiplier, except from the columns that a script has `claimed`.
    void size(Trade& trade, std::span<const Column> columns, std::span<const Node> cells,
              const std::vector<bool>& claimed, Notation notation);

    ImportDefaults defaults;
    /// Whose table the rows are of, if any.
    const BrokerLayout* broker = nullptr;
    /// Of the last row, if it is a share with a price.
    std::optional<double> last_price;
    /// What the last row says of its side and its multiplier.
    struct Sizing {
        bool has_side = false;
        bool has_multiplier = false;
        /// Columns that it leaves blank, where nothing else gives their values.
        const Column* blank_side = nullptr;
        const Column* blank_multiplier = nullptr;
    } sizing;
    /// What was taken for granted, for the warnings.
    std::set<std::string_view> assumptions;

private:
    /// What a `type` says if it is no product. It seldom changes from row to row.
    struct Kind {
        std::string word;
        bool is_side = false;
        bool is_short = false;
        bool is_holding = false;
        bool is_option = false;
    };

    void set(Record& record, std::string_view field, std::string text);
    void take_symbol(Record& record, const Node* beside, Notation notation);
    void take_listed_terms(Record& record, Notation notation);
    double base_amount(const Record& record, const Node* currency, Notation notation);
    void take_notional(Record& record, const Node* currency, Notation notation);
    [[nodiscard]] std::string_view style(const Node* cell);
    [[nodiscard]] std::optional<double> implied_multiplier();

    std::deque<Node> made_;
    std::size_t line_ = 0;
    /// Of the row at hand.
    std::optional<OptionSymbol> symbol_;
    std::optional<CurrencyPair> pair_;
    bool is_bare_option_ = false;
    Kind kind_;
};

}  // namespace ulam::io
