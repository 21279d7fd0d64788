#include "models/script/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/errors.hpp"

namespace ulam::script {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::size_t characters(std::string_view text) {
    return std::count_if(text.begin(), text.end(), starts_character);
}

Place line_start(std::string_view text, Place place) {
    return text.substr(0, place).rfind('\n') + 1;
}

}  // namespace

std::string Source::locate(Place place) const {
    const std::string_view before = std::string_view(text).substr(0, place);
    return fmt::format("{}:{}:{}", file.empty() ? "text" : file,
                       std::count(before.begin(), before.end(), '\n') + 1,
                       characters(before.substr(line_start(text, place))) + 1);
}

void Source::fail(Place place, std::string_view cause) const {
    constexpr std::size_t reach = 80;
    Place first = std::max(line_start(text, place), place - std::min(place, reach));
    Place last = std::min({text.find('\n', place), text.size(), place + reach});
    while (first < place && !starts_character(text[first])) ++first;
    while (last < text.size() && !starts_character(text[last])) ++last;
    std::string line = text.substr(first, last - first);
    std::replace_if(
        line.begin(), line.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
    const std::size_t indent = characters(std::string_view(line).substr(0, place - first));
    throw FieldError("script", fmt::format("{}: {}\n    | {}\n    | {}^", locate(place), cause,
                                           line, std::string(indent, ' ')));
}

}  // namespace ulam::script
