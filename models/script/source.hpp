#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace ulam::script {

/// Sizes past which a script is refused. docs/scripts.md lists them.
namespace most {
inline constexpr std::size_t bytes = 65'536;
inline constexpr int nesting = 100;
/// Of the program's 32, the rest are kept for bridges, dividends, sums, notes and exercise.
inline constexpr std::size_t events = 24;
/// Once definitions and loops over underlyings are written out.
inline constexpr std::size_t operations = 50'000;
inline constexpr int chain = 1'000;
}  // namespace most

/// An offset into a script's text.
using Place = std::size_t;

struct Source {
    /// As it appears in messages. Empty for text that is in the book itself.
    std::string file;
    std::string text;

    /// "FILE:LINE:COLUMN".
    [[nodiscard]] std::string locate(Place place) const;
    /// Throws a `FieldError` that ends in the line of text and a caret under the place.
    [[noreturn]] void fail(Place place, std::string_view cause) const;
};

/// ": did you mean 'a'?" if `word` is a slip for one of `names`, and otherwise nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> names);

}  // namespace ulam::script
