#include "io/page/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/output/text_table.hpp"
#include "io/text/parse.hpp"
#include "models/base/letters.hpp"

namespace ulam::page {
namespace {

std::string rounded_text(double value, int decimals) {
    if (!std::isfinite(value)) return "n/a";
    if (std::abs(value) >= largest_in_digits) return fmt::format("{:.4g}", value);
    const bool is_nothing =
        std::abs(value) < noise || std::abs(value) * std::pow(10, decimals) <= 0.5;
    return is_nothing ? "0" : io::with_commas(value, decimals);
}

/// A number as fmt or `io::with_commas` wrote it.
struct Numeral {
    std::size_t length = 0;
    double value = 0;
    /// Those that it would have without its exponent.
    int decimals = 0;
    bool has_exponent = false;
};

/// At the start of `text`. Its length is 0 if there is none.
Numeral numeral_at(std::string_view text) {
    const auto digit_at = [&](std::size_t i) { return i < text.size() && is_digit(text[i]); };
    std::size_t end = text.starts_with('-') ? 1 : 0;
    if (!digit_at(end)) return {};
    const auto is_before_digit = [&](std::string_view mark) {
        return text.substr(end).starts_with(mark) && digit_at(end + mark.size());
    };
    Numeral numeral;
    while (digit_at(end) || is_before_digit(",")) ++end;
    if (is_before_digit(".")) {
        for (++end; digit_at(end); ++end) ++numeral.decimals;
    }
    numeral.has_exponent = is_before_digit("e-") || is_before_digit("e+");
    if (numeral.has_exponent) {
        const int sign = text[end + 1] == '-' ? -1 : 1;
        int power = 0;
        for (end += 2; digit_at(end); ++end) power = std::min(10 * power + (text[end] - '0'), 999);
        numeral.decimals = std::max(numeral.decimals - sign * power, 0);
    }
    std::string digits(text.substr(0, end));
    std::erase(digits, ',');
    const io::Number number = io::parse_number(digits, {});
    if (number.status != io::Number::Status::valid) return {};
    numeral.length = end;
    numeral.value = number.value;
    return numeral;
}

/// Puts `rewrite(numeral, as_written)` for each number that is not part of a word or in quotes.
template <class Rewrite>
std::string rewrite_numerals(std::string_view text, const Rewrite& rewrite) {
    const auto is_in_word = [&](std::size_t i) {
        return i < text.size() && (is_letter(text[i]) || is_digit(text[i]) ||
                                   std::string_view("_'/").find(text[i]) != std::string_view::npos);
    };
    std::string result;
    for (std::size_t i = 0; i < text.size();) {
        const Numeral numeral = numeral_at(text.substr(i));
        const std::string written(text.substr(i, std::max<std::size_t>(numeral.length, 1)));
        result += numeral.length == 0 || (i > 0 && is_in_word(i - 1)) ? written
                                                                      : rewrite(numeral, written);
        i += written.size();
    }
    return result;
}

}  // namespace

int decimals_of_step(double step) {
    return std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)));
}

std::string amount(double value, double scale) {
    if (!std::isfinite(value)) return "n/a";
    scale = std::isfinite(scale) && scale != 0 ? std::abs(scale) : std::abs(value);
    return rounded_text(value, decimals_of_step(std::max(scale, noise) / 1000));
}

std::string estimate(double value, double error, std::string_view unit, double whole) {
    const double scale = std::max(std::abs(value), std::abs(whole));
    std::string text = amount(value, scale);
    if (std::isfinite(value) && std::isfinite(error) && error > noise * std::max(scale, 1.0)) {
        const int decimals = decimals_of_step(std::min(error, std::max(scale / 1000, error / 10)));
        text = rounded_text(value, decimals) + " ± " + rounded_text(error, decimals);
    }
    return unit.empty() ? text : fmt::format("{} {}", text, unit);
}

std::string count_text(std::size_t count) { return io::with_commas(static_cast<double>(count)); }

std::string count_of(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string with_unit(const std::string& title, const std::string& unit) {
    return unit.empty() ? title : title + " (" + unit + ")";
}

std::string plain_figures(const std::string& cell, int digits) {
    return rewrite_numerals(cell, [digits](const Numeral& numeral, const std::string& /*written*/) {
        const double last_place =
            std::max(std::abs(numeral.value), noise) / std::pow(10, digits - 1);
        return rounded_text(numeral.value,
                            std::min(numeral.decimals, std::max(decimals_of_step(last_place), 2)));
    });
}

std::string without_exponents(const std::string& sentence) {
    return rewrite_numerals(sentence, [](const Numeral& numeral, const std::string& written) {
        // A sentence that gives a tiny number means it, so that one is not taken for noise.
        const bool fits = std::abs(numeral.value) < largest_in_digits && numeral.decimals <= 20;
        return numeral.has_exponent && fits ? io::with_commas(numeral.value, numeral.decimals)
                                            : written;
    });
}

}  // namespace ulam::page
