#include "io/option_symbol.hpp"

#include <algorithm>

#include "io/parse.hpp"
#include "io/spelling.hpp"
#include "io/text.hpp"
#include "models/letters.hpp"

namespace ulam::io {
namespace {

struct IndexRoot {
    std::string_view root;
    std::string_view underlying;
    bool settles_at_open = false;
};

constexpr IndexRoot index_roots[] = {{"SPX", "SPX", true}, {"SPXW", "SPX"},  {"SPXPM", "SPX"},
                                     {"SPXQ", "SPX"},      {"XSP", "XSP"},   {"NDX", "NDX", true},
                                     {"NDXP", "NDX"},      {"XND", "XND"},   {"RUT", "RUT", true},
                                     {"RUTW", "RUT"},      {"MRUT", "MRUT"}, {"DJX", "DJX", true},
                                     {"XEO", "XEO"}};

const IndexRoot* index_of_root(std::string_view root) {
    const auto* found = std::ranges::find(index_roots, root, &IndexRoot::root);
    return found == std::end(index_roots) ? nullptr : found;
}

/// Takes the letters that fit off the end of `text`, and the spaces before them.
std::string_view take_last(std::string_view& text, std::string_view fitting) {
    const std::string_view last = text.substr(text.find_last_not_of(fitting) + 1);
    text = trim(text.substr(0, text.size() - last.size()));
    return last;
}

std::optional<OptionSymbol> symbol_of(std::string_view root, std::optional<Date> date,
                                      std::string_view side, std::string_view strike) {
    const Number number = parse_number(strike, {});
    const bool is_call = same_word(side, "c") || same_word(side, "call");
    const auto fits_root = [](char letter) {
        return is_letter(letter) || is_digit(letter) || letter == '.' || letter == '/';
    };
    if (root.empty() || root.size() > 6 || !is_letter(root[0]) ||
        !std::ranges::all_of(root, fits_root) || !date || number.status != Number::Status::valid ||
        !(is_call || same_word(side, "p") || same_word(side, "put"))) {
        return std::nullopt;
    }
    std::string upper(root);
    for (char& letter : upper)
        letter = is_letter(letter) ? static_cast<char>(letter & ~0x20) : letter;
    return OptionSymbol{upper, *date, is_call ? OptionType::call : OptionType::put, number.value};
}

constexpr std::string_view symbol_digits = "0123456789";
constexpr std::string_view strike_letters = "0123456789.";

std::optional<OptionSymbol> packed_symbol(std::string_view text) {
    for (const std::string_view prefix : {"-", ".", "O:"})
        text.remove_prefix(text.starts_with(prefix) ? prefix.size() : 0);
    std::string strike(take_last(text, strike_letters));
    if (strike.size() == 8 && strike.find('.') == std::string::npos) strike.insert(5, 1, '.');
    const std::string_view side = take_last(text, "CPcp");
    if (text.size() < 7) return std::nullopt;
    const auto date = parse_date(std::string("20").append(text.substr(text.size() - 6)));
    text.remove_suffix(6);
    take_last(text, " _");
    return symbol_of(text, date, side, strike);
}

std::optional<OptionSymbol> spelt_symbol(std::string_view text) {
    const std::string_view side = take_last(text, "CALPUTcalput");
    const std::string_view strike = take_last(text, strike_letters);
    const std::size_t gap = text.find(' ');
    if (gap == std::string_view::npos) return std::nullopt;
    return symbol_of(text.substr(0, gap), parse_date(text.substr(gap), DateOrder::month_first),
                     side, strike);
}

/// The year, the day, and a letter for the month: A to L for calls, M to X for puts.
std::optional<OptionSymbol> old_cboe_symbol(std::string_view text) {
    text = text.substr(text.find('(') + 1);
    text = text.substr(0, text.find_first_of("-)"));
    const std::string_view strike = take_last(text, strike_letters);
    if (text.empty() || text.back() < 'A' || text.back() > 'X') return std::nullopt;
    const int month = text.back() - 'A';
    text.remove_suffix(1);
    if (text.size() < 5 ||
        text.find_first_not_of(symbol_digits, text.size() - 4) != std::string_view::npos)
        return std::nullopt;
    const auto two_digits = [&](std::size_t from_end) {
        return std::stoi(std::string(text.substr(text.size() - from_end, 2)));
    };
    const auto date = std::chrono::year(2000 + two_digits(4)) / (month % 12 + 1) / two_digits(2);
    if (!date.ok()) return std::nullopt;
    return symbol_of(text.substr(0, text.size() - 4), date, month < 12 ? "c" : "p", strike);
}

}  // namespace

std::string OptionSymbol::underlying() const {
    const IndexRoot* index = index_of_root(root);
    return index ? std::string(index->underlying) : root;
}

bool OptionSymbol::is_european() const { return index_of_root(root) != nullptr; }

bool OptionSymbol::is_adjusted() const { return is_digit(root.back()); }

Time OptionSymbol::expiry() const {
    using namespace std::chrono_literals;
    const Date day = Calendar(Centre::nyse).rolled(date, Roll::preceding);
    const IndexRoot* index = index_of_root(root);
    return index && index->settles_at_open ? Time(DateTime{day, 9h + 30min}) : Time(day);
}

std::optional<OptionSymbol> parse_option_symbol(std::string_view text) {
    constexpr std::size_t shortest = 9;
    if (text.size() < shortest) return std::nullopt;
    if (text.ends_with(')')) return old_cboe_symbol(text);
    return is_digit(text.back()) ? packed_symbol(text) : spelt_symbol(text);
}

}  // namespace ulam::io
