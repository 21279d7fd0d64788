#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/node.hpp"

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
        netting_set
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
    /// Among the book's extra columns, once it has joined them.
    std::optional<std::size_t> extra_position = {};

    [[nodiscard]] bool refuses(const Node& node) const;
};

/// The meaning of a name depends on the others beside it.
std::vector<Column> classify_columns(std::span<const std::string_view> names);

/// Whether it is a field of some trade, or a synonym of one.
bool is_trade_field(std::string_view name);

/// Whether a script trade has this field whatever its parameters are.
bool is_field_of_every_script(std::string_view name);

}  // namespace ulam::io
