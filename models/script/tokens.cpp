#include "models/script/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "models/base/letters.hpp"

namespace ulam::script {
namespace {

/// The language's symbols, the longer first so that they match first.
constexpr std::array<std::string_view, 21> symbols = {
    "<=", ">=", "==", "!=", "+=", "-=", "*=", "<", ">", "=", "+",
    "-",  "*",  "/",  "^",  "(",  ")",  "[",  "]", ",", ":"};

bool is_in_word(char letter) { return is_digit(letter) || is_letter(letter) || letter == '_'; }

bool starts_with_date(std::string_view text) {
    constexpr std::string_view shape = "0000-00-00";
    return text.size() >= shape.size() &&
           std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char found) {
               return wanted == '0' ? is_digit(found) : found == wanted;
           });
}

Token read_date(const Source& source, Place place, std::string_view rest) {
    const auto part = [&](std::size_t first, std::size_t length) {
        int number = 0;
        std::from_chars(rest.data() + first, rest.data() + first + length, number);
        return number;
    };
    const std::chrono::year_month_day date =
        std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2);
    if (!date.ok()) source.fail(place, "there is no such date");
    return {.kind = Token::Kind::date, .text = rest.substr(0, 10), .date = date};
}

Token read_number(const Source& source, Place place, std::string_view rest) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
    std::size_t length = end - rest.data();
    if (error != std::errc()) source.fail(place, "is not a finite number");
    if (rest.substr(length).starts_with('%')) {
        number /= 100;
        ++length;
    }
    if (length < rest.size() && (is_in_word(rest[length]) || rest[length] == '.'))
        source.fail(place, not_a_number);
    return {.kind = Token::Kind::number, .text = rest.substr(0, length), .number = number};
}

/// Up to four digits and D, W, M or Y, as in 18M.
std::optional<Token> read_tenor(std::string_view rest) {
    const std::size_t digits = std::ranges::find_if_not(rest, is_digit) - rest.begin();
    const std::size_t length = std::ranges::find_if_not(rest, is_in_word) - rest.begin();
    if (digits == 0 || digits > 4 || length != digits + 1) return std::nullopt;
    int count = 0;
    std::from_chars(rest.data(), rest.data() + digits, count);
    const std::array tenors = {Tenor::days(count), Tenor::days(7 * count), Tenor::months(count),
                               Tenor::years(count)};
    const std::size_t unit = std::string_view("DWMYdwmy").find(rest[digits]);
    if (unit == std::string_view::npos) return std::nullopt;
    return Token{.kind = Token::Kind::tenor,
                 .text = rest.substr(0, length),
                 .tenor = tenors[unit % tenors.size()]};
}

Token read_token(const Source& source, Place place) {
    const std::string_view rest = std::string_view(source.text).substr(place);
    if (starts_with_date(rest)) return read_date(source, place, rest);
    if (const std::optional<Token> tenor = read_tenor(rest)) return *tenor;
    if (is_digit(rest[0]) || rest[0] == '.') return read_number(source, place, rest);
    if (is_in_word(rest[0])) {
        const auto length = std::find_if_not(rest.begin(), rest.end(), is_in_word) - rest.begin();
        return {Token::Kind::word, rest.substr(0, length)};
    }
    for (const std::string_view symbol : symbols) {
        if (rest.starts_with(symbol)) return {Token::Kind::symbol, symbol};
    }
    source.fail(place, "this character is not part of the language");
}

}  // namespace

std::vector<Token> tokens_of(const Source& source) {
    constexpr std::string_view no_break_space = "\xC2\xA0";
    const std::string_view text = source.text;
    std::vector<Token> tokens;
    bool starts_line = true;
    Place after_last = 0;
    for (Place place = 0; place < text.size();) {
        if (text[place] == '#') {
            place = text.find('\n', place);
        } else if (text.substr(place).starts_with(no_break_space)) {
            place += no_break_space.size();
        } else if (std::string_view(" \t\r\n;").find(text[place]) != std::string_view::npos) {
            starts_line = starts_line || text[place] == '\n' || text[place] == ';';
            ++place;
        } else {
            Token& token = tokens.emplace_back(read_token(source, place));
            token.place = place;
            token.starts_line = starts_line;
            starts_line = false;
            after_last = place += token.text.size();
        }
    }
    tokens.push_back({.place = after_last});
    return tokens;
}

}  // namespace ulam::script
