#include "io/files/arrow_cells.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "io/files/json.hpp"
#include "io/text/encoding.hpp"

namespace ulam::io {
namespace {

template <class T>
T value_at(const void* buffer, std::int64_t index) {
    T value;
    std::memcpy(&value, static_cast<const char*>(buffer) + index * sizeof value, sizeof value);
    return value;
}

bool bit_at(const void* buffer, std::int64_t index) {
    return (value_at<std::uint8_t>(buffer, index / 8) >> index % 8 & 1) != 0;
}

bool is_null(const arrow::Array& array, std::int64_t at) {
    return array.null_count != 0 && array.buffers[0] && !bit_at(array.buffers[0], at);
}

/// Metadata are a count, and then each key and each value after its length.
bool is_marked_as_json(const char* metadata) {
    const auto next = [&] {
        const auto size = value_at<std::int32_t>(metadata, 0);
        return std::string_view(std::exchange(metadata, metadata + 4 + size) + 4, size);
    };
    for (auto left = metadata ? value_at<std::int32_t>(std::exchange(metadata, metadata + 4), 0)
                              : 0;
         left > 0; --left) {
        const std::string_view key = next();
        if (next() == "arrow.json" && key == "ARROW:extension:name") return true;
    }
    return false;
}

template <class Number>
void set_number(Number number, Node& cell) {
    std::array<char, 48> letters;
    cell.text.assign(letters.data(), fmt::format_to(letters.data(), FMT_COMPILE("{}"), number));
    cell.kind = Node::Kind::literal;
}

void set_lines(Node& node, std::size_t line) {
    node.line = line;
    for (Node& item : node.items) set_lines(item, line);
}

}  // namespace

ArrowCells::ArrowCells(const arrow::Schema& schema)
    : name_(trim(valid_utf8(schema.name ? schema.name : ""))),
      holds_json_(is_marked_as_json(schema.metadata)) {
    const std::string_view format = schema.format;
    const auto refuse = [&](std::string_view cause) {
        throw InputError(fmt::format("the column {}: {}", in_quotes(name_), cause));
    };
    const auto number_after = [&](std::size_t mark) {
        return std::atoll(schema.format + mark + 1);
    };
    if (const std::size_t place = std::string_view("cCsSiIlL").find(format);
        format.size() == 1 && place < 8) {
        type_ = schema.dictionary ? Type::dictionary : Type::integer;
        width_ = 1 << place / 2;
        is_signed_ = place % 2 == 0;
    } else if (format == "n" || format == "b") {
        type_ = format == "n" ? Type::null : Type::flag;
    } else if (format == "f" || format == "g") {
        type_ = Type::real;
        width_ = format == "f" ? 4 : 8;
    } else if (format == "u" || format == "U" || format == "vu") {
        type_ = format == "vu" ? Type::view : Type::text;
        width_ = format == "u" ? 4 : 8;
    } else if (format.starts_with("d:") && !format.ends_with(",256")) {
        type_ = Type::decimal;
        scale_ = number_after(format.find(','));
        width_ = format.find(',') == format.rfind(',')
                     ? 16
                     : static_cast<int>(number_after(format.rfind(',')) / 8);
    } else if (format.starts_with("td") || format.starts_with("ts")) {
        has_zone_ = format.size() > 4;
        type_ = Type::moment;
        width_ = format == "tdD" ? 4 : 8;
        const auto thousands = static_cast<int>(std::string_view("smun").find(format[2]));
        scale_ = format == "tdD" ? 1 : 86'400 * std::llround(std::pow(1000, thousands));
    } else if (format == "+l" || format == "+L" || format.starts_with("+w:")) {
        type_ = Type::list;
        width_ = format == "+l" ? 4 : format == "+L" ? 8 : 0;
        if (width_ == 0) scale_ = number_after(2);
    } else if (format == "+s") {
        type_ = Type::object;
    } else {
        refuse(
            fmt::format("has the Arrow type '{}', which is no number, text, date or list", format));
    }
    for (std::int64_t i = 0; i < schema.child_count; ++i)
        children_.emplace_back(*schema.children[i]);
    if (schema.dictionary) children_.emplace_back(*schema.dictionary);
}

std::int64_t ArrowCells::integer(const arrow::Array& array, std::int64_t at) const {
    const void* data = array.buffers[1];
    switch (width_) {
        case 1:
            return is_signed_ ? value_at<std::int8_t>(data, at)
                              : std::int64_t{value_at<std::uint8_t>(data, at)};
        case 2:
            return is_signed_ ? value_at<std::int16_t>(data, at)
                              : std::int64_t{value_at<std::uint16_t>(data, at)};
        case 4:
            return is_signed_ ? value_at<std::int32_t>(data, at)
                              : std::int64_t{value_at<std::uint32_t>(data, at)};
        default: return value_at<std::int64_t>(data, at);
    }
}

std::string_view ArrowCells::text(const arrow::Array& array, std::int64_t index) const {
    const std::int64_t at = array.offset + index;
    if (type_ == Type::null || is_null(array, at)) return {};
    if (type_ == Type::dictionary) return children_[0].text(*array.dictionary, integer(array, at));
    if (type_ == Type::text) {
        const auto* letters = static_cast<const char*>(array.buffers[2]);
        return {letters + integer(array, at), letters + integer(array, at + 1)};
    }
    if (type_ != Type::view) return {};
    // A view is a length, and then up to 12 letters, or four letters, a buffer and a place in it.
    const auto [size, start, buffer, place] =
        value_at<std::array<std::int32_t, 4>>(array.buffers[1], at);
    return {size <= 12 ? static_cast<const char*>(array.buffers[1]) + 16 * at + 4
                       : static_cast<const char*>(array.buffers[2 + buffer]) + place,
            static_cast<std::size_t>(size)};
}

double ArrowCells::number(const arrow::Array& array, std::int64_t index) const {
    const std::int64_t at = array.offset + index;
    return type_ == Type::real ? value_at<double>(array.buffers[1], at)
                               : static_cast<double>(integer(array, at));
}

std::string_view ArrowCells::bytes(const arrow::Array& array, std::int64_t index) const {
    const std::int64_t at = array.offset + index;
    if (type_ == Type::null || is_null(array, at)) return {};
    if (type_ == Type::text || type_ == Type::view) return text(array, index);
    if (type_ == Type::dictionary) return children_[0].bytes(*array.dictionary, integer(array, at));
    if (type_ == Type::flag) return bit_at(array.buffers[1], at) ? "1" : "0";
    if (type_ == Type::real && width_ == 8 && std::isnan(number(array, index))) return {};
    return {static_cast<const char*>(array.buffers[1]) + width_ * at,
            static_cast<std::size_t>(width_)};
}

void ArrowCells::read(const arrow::Array& array, std::int64_t index, Node& cell) const {
    const std::int64_t at = array.offset + index;
    cell.kind = Node::Kind::text;
    cell.text.clear();
    cell.items.clear();
    if (type_ == Type::null || is_null(array, at)) return;
    switch (type_) {
        case Type::dictionary:
            return children_[0].read(*array.dictionary, integer(array, at), cell);
        case Type::flag: return set_number(bit_at(array.buffers[1], at), cell);
        case Type::integer:
            return is_signed_ ? set_number(integer(array, at), cell)
                              : set_number(static_cast<std::uint64_t>(integer(array, at)), cell);
        case Type::real:
            if (width_ == 4 && !std::isnan(value_at<float>(array.buffers[1], at)))
                set_number(value_at<float>(array.buffers[1], at), cell);
            if (width_ == 8 && !std::isnan(value_at<double>(array.buffers[1], at)))
                set_number(value_at<double>(array.buffers[1], at), cell);
            return;
        case Type::decimal: {
            const std::string digits = fmt::format(
                "{}e{}",
                width_ == 16 ? value_at<__int128>(array.buffers[1], at) : integer(array, at),
                -scale_);
            double number = 0;
            std::from_chars(digits.data(), digits.data() + digits.size(), number);
            return set_number(number, cell);
        }
        case Type::moment: {
            const std::int64_t ticks = integer(array, at);
            const std::int64_t past = (ticks % scale_ + scale_) % scale_;
            const Date date{std::chrono::days((ticks - past) / scale_)};
            cell.text = past == 0 && !has_zone_
                            ? to_string(date)
                            : to_string(DateTime{date, TimeOfDay(past / (scale_ / 86'400))});
            // Times are on the market's clock, so a field refuses one that has a zone.
            if (has_zone_) cell.text += 'Z';
            return;
        }
        case Type::list:
            cell.kind = Node::Kind::list;
            for (std::int64_t i = width_ == 0 ? at * scale_ : integer(array, at),
                              end = width_ == 0 ? i + scale_ : integer(array, at + 1);
                 i < end; ++i)
                children_[0].read(*array.children[0], i,
                                  cell.items.emplace_back(Node{.line = cell.line}));
            return;
        case Type::object:
            cell.kind = Node::Kind::object;
            for (std::size_t i = 0; i < children_.size(); ++i)
                children_[i].read(
                    *array.children[i], at,
                    cell.items.emplace_back(Node{.line = cell.line, .key = children_[i].name_}));
            return;
        default: break;
    }
    cell.text = trim(text(array, index));
    if (!holds_json_) return;
    Node parsed = std::move(parse_json({name_, '[' + cell.text + ']'}).items.at(0));
    set_lines(parsed, cell.line);
    cell = std::move(parsed);
}

}  // namespace ulam::io
