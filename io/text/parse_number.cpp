#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "io/text/parse.hpp"
#include "io/text/text.hpp"
#include "models/base/letters.hpp"

namespace ulam::io {
namespace {

using Status = Number::Status;
constexpr auto npos = std::string_view::npos;

constexpr std::array<std::string_view, 3> minus_signs{"-", "−", "–"};
constexpr std::array<std::string_view, 4> currency_signs{"$", "€", "£", "¥"};
constexpr std::array<std::string_view, 6> group_gaps{" ", "\u00A0", "\u202F", "\u2009", "'", "’"};
/// Stands for any of `group_gaps`.
constexpr char gap = ' ';

std::optional<double> plain_number(std::string_view text) {
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
    return value;
}

bool strip_prefix(std::string_view& text, std::span<const std::string_view> prefixes) {
    for (const std::string_view prefix : prefixes) {
        if (!text.starts_with(prefix)) continue;
        text.remove_prefix(prefix.size());
        return true;
    }
    return false;
}

/// Removes one of `signs` from one end.
bool strip_sign(std::string_view& text, std::span<const std::string_view> signs) {
    bool found = strip_prefix(text, signs);
    for (const std::string_view sign : signs) {
        if (found || !text.ends_with(sign)) continue;
        text.remove_suffix(sign.size());
        found = true;
    }
    text = trim(text);
    return found;
}

/// Removes a sign or an accountant's brackets, and a currency symbol inside or outside them.
/// True if the number is negative.
bool strip_signs(std::string_view& text) {
    const bool had_currency = strip_sign(text, currency_signs);
    bool negative = false;
    if (text.starts_with('(') && text.ends_with(')')) {
        text = trim(text.substr(1, text.size() - 2));
        negative = true;
    } else if (text.starts_with('+')) {
        text.remove_prefix(1);
    } else {
        negative = strip_sign(text, minus_signs);
    }
    if (!had_currency) strip_sign(text, currency_signs);
    return negative;
}

/// Digits in threes, or in twos before the last three as in India, with one kind of separator.
bool is_grouped(std::string_view whole) {
    const std::size_t first = whole.find_first_of("., ");
    if (first == npos || first == 0 || first > 3 || whole[0] == '0') return false;
    const char separator = whole[first];
    std::size_t digits = 0;
    for (const char letter : whole.substr(first + 1)) {
        if (is_digit(letter)) {
            ++digits;
            continue;
        }
        if (letter != separator || digits < 2 || digits > 3) return false;
        digits = 0;
    }
    return digits == 3;
}

struct Reading {
    Number number = {};
    std::optional<char> decimal_mark = {};
};

Reading read_decorated(std::string_view text, Notation notation) {
    text = trim(text);
    const bool percentage = text.ends_with('%');
    if (percentage) text = trim(text.substr(0, text.size() - 1));
    const bool negative = strip_signs(text);

    std::string digits;
    while (!text.empty() && text[0] != 'e' && text[0] != 'E') {
        if (is_digit(text[0]) || text[0] == '.' || text[0] == ',') {
            digits += text[0];
            text.remove_prefix(1);
        } else if (strip_prefix(text, group_gaps)) {
            digits += gap;
        } else {
            return {};
        }
    }
    const std::string_view exponent = text;

    std::size_t mark = digits.find_last_of(".,");
    if (mark != npos && digits.find(digits[mark]) != mark) mark = npos;
    if (mark != npos && exponent.empty() && !percentage && is_grouped(digits)) {
        const Mark meaning = digits[mark] == '.' ? notation.point : notation.comma;
        if (meaning == Mark::unknown) return {.number = {.status = Status::ambiguous}};
        if (meaning == Mark::thousands) mark = npos;
    }
    const std::string_view whole = std::string_view(digits).substr(0, mark);
    if (!std::all_of(whole.begin(), whole.end(), is_digit) && !is_grouped(whole)) return {};

    std::string plain = negative ? "-" : "";
    std::copy_if(whole.begin(), whole.end(), std::back_inserter(plain), is_digit);
    if (mark != npos) plain.append(".").append(digits, mark + 1);
    // Shifting the exponent, unlike dividing, makes 3.8% the same double as 0.038.
    plain += percentage && exponent.empty() ? "e-2" : exponent;
    const auto value = plain_number(plain);
    if (!value) return {};
    return {{Status::valid, percentage && !exponent.empty() ? *value / 100 : *value, percentage},
            mark == npos ? std::nullopt : std::optional(digits[mark])};
}

}  // namespace

Number parse_number(std::string_view text, Notation notation) {
    if (notation.point == Mark::decimal || text.find('.') == npos) {
        if (const auto value = plain_number(text)) return {Status::valid, *value};
    }
    return read_decorated(text, notation).number;
}

std::optional<double> basis_points(std::string_view text, Notation notation) {
    for (const std::string_view unit : {"bp", "bps"}) {
        if (text.size() <= unit.size() || !same_word(text.substr(text.size() - unit.size()), unit))
            continue;
        const Number number =
            parse_number(trim(text.substr(0, text.size() - unit.size())), notation);
        if (number.status == Number::Status::valid && !number.percentage) return number.value / 1e4;
    }
    return std::nullopt;
}

std::optional<char> decimal_mark_shown(std::string_view text) {
    return read_decorated(text, {Mark::unknown, Mark::unknown}).decimal_mark;
}

}  // namespace ulam::io
