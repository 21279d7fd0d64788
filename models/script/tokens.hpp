#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/dates/tenor.hpp"
#include "models/dates/time.hpp"
#include "models/script/source.hpp"

namespace ulam::script {

struct Token {
    enum class Kind : std::uint8_t { word, number, date, tenor, symbol, end };

    Kind kind = Kind::end;
    std::string_view text = {};
    Place place = 0;
    bool starts_line = false;
    /// A number's value. A percentage is already divided by 100.
    double number = 0;
    Date date = {};
    Tenor tenor = {};
};

inline constexpr std::string_view not_a_number = "is not a number: write 1000, 0.25, 1e6 or 25%";

/// The script's tokens, the last an `end`. They refer to the source's text. Throws `FieldError`.
std::vector<Token> tokens_of(const Source& source);

}  // namespace ulam::script
