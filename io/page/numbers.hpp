#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

/// Numbers as a page writes them: with commas, without exponents, and with rounding noise as 0.
namespace ulam::page {

/// What is smaller is taken for rounding. A swap of 100 million at par is worth about 5e-8.
inline constexpr double noise = 1e-7;
inline double without_noise(double value) { return std::abs(value) < noise ? 0 : value; }

/// From here on a double has no fraction, and its digits say less than an exponent does.
inline constexpr double largest_in_digits = 1e15;

/// The decimals that show a multiple of `step`.
int decimals_of_step(double step);

/// With the decimals that suit amounts as large as `scale`. Not finite: "n/a".
std::string amount(double value, double scale);
inline std::string amount(double value) { return amount(value, value); }

/// "1,234.5 ± 0.6 USD". An error that is only rounding is left out, and so is an empty unit.
/// A value that is part of a larger one, `whole`, gets no more decimals than that needs.
std::string estimate(double value, double error, std::string_view unit = {}, double whole = 0);

std::string count_text(std::size_t count);
/// "1 trade" or "2,000 trades".
std::string count_of(std::size_t count, std::string_view noun);

/// "Value" and "USD" give "Value (USD)". The unit may be empty.
std::string with_unit(const std::string& title, const std::string& unit);

/// Rewrites each number in a table's cell, and drops the decimals beyond so many `digits`.
std::string plain_figures(const std::string& cell, int digits = 8);
/// Writes out the exponents in a sentence. What is in quotes is the user's, and stays.
std::string without_exponents(const std::string& sentence);

}  // namespace ulam::page
