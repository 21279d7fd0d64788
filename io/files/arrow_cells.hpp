#pragma once

#include <vector>

#include "io/files/arrow_abi.hpp"
#include "io/files/node.hpp"

namespace ulam::io {

/// Reads the values of one Arrow column as the cells that a file would have. Null and NaN are
/// empty.
class ArrowCells {
public:
    /// Throws `InputError` for a type that no field could be.
    explicit ArrowCells(const arrow::Schema& schema);

    /// `index` does not count the array's offset.
    void read(const arrow::Array& array, std::int64_t index, Node& cell) const;
    /// The text of a column of strings, and otherwise nothing.
    [[nodiscard]] std::string_view text(const arrow::Array& array, std::int64_t index) const;
    /// The bytes of a value that `is_flat`, which are equal for equal values. Empty for an empty
    /// cell.
    [[nodiscard]] std::string_view bytes(const arrow::Array& array, std::int64_t index) const;
    /// A value that `is_plain_number`, and is not null.
    [[nodiscard]] double number(const arrow::Array& array, std::int64_t index) const;

    /// Whether each value is one number, date, text or Boolean.
    [[nodiscard]] bool is_flat() const {
        return type_ == Type::dictionary
                   ? children_[0].is_flat()
                   : type_ != Type::list && type_ != Type::object && !holds_json_;
    }
    /// Whether each value is the double that its text would read as.
    [[nodiscard]] bool is_plain_number() const {
        return (type_ == Type::integer && is_signed_) || (type_ == Type::real && width_ == 8);
    }
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    enum class Type : std::uint8_t {
        null,
        flag,
        integer,
        real,
        decimal,
        text,
        view,
        moment,
        list,
        object,
        dictionary
    };

    [[nodiscard]] std::int64_t integer(const arrow::Array& array, std::int64_t at) const;

    std::string name_;
    Type type_ = Type::null;
    /// Of a number or an offset, in bytes. A list of a fixed size has none.
    int width_ = 8;
    bool is_signed_ = true;
    bool has_zone_ = false;
    /// A decimal's digits after the point, a moment's ticks a day, or a list's fixed size.
    std::int64_t scale_ = 0;
    /// Its strings are JSON, as for a column of mixed values.
    bool holds_json_ = false;
    std::vector<ArrowCells> children_;
};

}  // namespace ulam::io
