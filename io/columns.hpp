#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/books/brokers.hpp"
#include "io/files/node.hpp"

namespace ulam::io {

/// What a column of a book, or a key of a trade, means.
struct Column {
    enum class Role : std::uint8_t {
        field,
        /// Carried through to the output.
        extra,
        /// A row that fills it would be mispriced.
        refused,
        /// An earlier column has its name.
        duplicate
    };

    /// Of an extra column that is read all the same.
    enum class Meaning : std::uint8_t {
        none,
        /// How the trade is exercised, which must agree with its type.
        style,
        side,
        /// A side only where it says buy or sell.
        perhaps_side,
        multiplier,
        /// A share's spot, if nothing else gives one.
        last_price,
        /// Exposure nets by it.
        netting_set,
        /// An option's symbol, where another column has the underlying.
        symbol,
        /// A broker's word for a share, an option, a bond and so on.
        security_type,
        /// Whether a broker's row is a position or one of its lots.
        level_of_detail,
        /// Which currency of a pair a notional is in.
        notional_currency,
        /// `pnl` takes a deal between two books at it.
        trade_price,
        /// A row that it calls exercised holds nothing.
        status,
        /// A layout says that it is not to be read.
        unread
    };

    /// As written.
    std::string name;
    Role role = Role::extra;
    std::string_view field = {};
    /// Why a row is refused for it.
    std::string cause = {};
    /// Words for which an extra column is refused after all.
    std::span<const std::string_view> refused_words = {};
    Meaning meaning = Meaning::none;
    /// It is the underlying of a table without a `type`, whose rows are shares or plain options.
    bool names_holdings = false;
    /// It is a quantity of contracts, and no column says what one holds.
    bool needs_multiplier = false;
    /// It is unknown, and no column is the quantity.
    bool may_be_quantity = false;
    /// Other columns are a market's quotes, so a `Volume` is the market's too.
    bool is_beside_quotes = false;
    /// The field that it is in the row of a rate product alone, or that it nearly is. Names like
    /// `index` and `spread` mean other things in other rows.
    std::string_view rate_field = {};
    std::string_view near_rate_field = {};
    /// Among the book's extra columns, once it has joined them.
    std::optional<std::size_t> extra_position = {};

    [[nodiscard]] bool refuses(const Node& node) const;
    /// Whether `node` gives reason to think that this is the quantity: it is a number with a sign,
    /// or any number under a title like `Net Lots`.
    [[nodiscard]] bool looks_like_quantity(const Node& node) const;
};

/// The meaning of a name depends on the others beside it. A user's `own` names come first, and then
/// those of the `broker`, if it is one's table. Throws `InputError` for a fault in `own`.
std::vector<Column> classify_columns(std::span<const std::string_view> titles,
                                     const ColumnNames& own = {},
                                     const BrokerLayout* broker = nullptr);

/// Whether it is a field of some trade, or a synonym of one.
bool is_trade_field(std::string_view name);

/// Whether a script trade has this field whatever its parameters are.
bool is_field_of_every_script(std::string_view name);

}  // namespace ulam::io
