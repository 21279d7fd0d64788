#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ulam::script {

/// Sizes past which a script is refused. docs/scripts.md lists them.
namespace most {
inline constexpr std::size_t bytes = 65'536;
inline constexpr int nesting = 100;
/// A script's events. The rest of a program's 32 are for bridges, dividends, sums, notes, exercise.
inline constexpr std::size_t events = 24;
/// Operations, once definitions and loops over underlyings are written out.
inline constexpr std::size_t operations = 50'000;
inline constexpr int chain = 1'000;
}  // namespace most

/// An offset into a script's text.
using Place = std::size_t;

struct Source {
    /// The file's name as it appears in messages. Empty for text that is in the book itself.
    std::string file;
    std::string text;

    /// A place as "FILE:LINE:COLUMN".
    [[nodiscard]] std::string locate(Place place) const;
    /// Throws a `FieldError` that ends in the line of text and a caret under the place.
    [[noreturn]] void fail(Place place, std::string_view cause) const;
};

}  // namespace ulam::script
