#include "api/commands/fields.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace ulam::commands {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc() || end != text.end()) return std::nullopt;
    return number;
}

std::optional<std::uint64_t> count_in(std::string_view text) {
    if (const auto plain = whole_text_as<std::uint64_t>(text)) return plain;
    if (text.starts_with("2^")) {
        const unsigned power = whole_text_as<unsigned>(text.substr(2)).value_or(64);
        if (power < 64) return std::uint64_t{1} << power;
    }
    const double number = whole_text_as<double>(text).value_or(-1);
    if (number >= 0 && number < 0x1p53 && number == std::floor(number))
        return static_cast<std::uint64_t>(number);
    return std::nullopt;
}

}  // namespace

std::uint64_t parse_count(const std::string& text, std::string_view option, std::uint64_t least,
                          std::uint64_t most) {
    const std::optional<std::uint64_t> count = count_in(text);
    if (count && *count >= least && *count <= most) return *count;
    throw InputError(
        fmt::format("{}: '{}' is not a whole number from {} to {}", option, text, least, most));
}

double parse_positive(const std::string& text, std::string_view option) {
    const double number = whole_text_as<double>(text).value_or(0);
    if (number > 0 && std::isfinite(number)) return number;
    throw InputError(fmt::format("{}: '{}' is not a positive number", option, text));
}

Date parse_day(const std::string& text, std::string_view option) {
    if (const auto date = io::parse_date(text)) return *date;
    throw InputError(fmt::format("{}: '{}' is not a date: write YYYY-MM-DD", option, text));
}

std::vector<std::string> parse_list(const std::string& text) {
    std::vector<std::string> parts;
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
        end = text.find(',', start);
        parts.emplace_back(io::trim(std::string_view(text).substr(start, end - start)));
    }
    return parts;
}

std::string Option::spelling() const {
    if (!is_positional) return "--" + name;
    std::string capitals = name;
    for (char& letter : capitals) letter = static_cast<char>(letter & ~0x20);
    return capitals;
}

Option& Fields::add(std::string name, std::string shape, std::string python_type, std::string help,
                    Option::Setter set) {
    options.push_back({std::move(name), std::move(shape), std::move(python_type), std::move(help),
                       std::move(set)});
    return options.back();
}

Option& Fields::flag(const std::string& name, bool& member, std::string help) {
    Option& option =
        add(name, "", "bool", std::move(help), [name, &member](const std::string& given) {
            if (given != "true" && given != "false")
                throw InputError(fmt::format("--{}: must be true or false", name));
            member = given == "true";
        });
    option.role = Option::Role::flag;
    return option;
}

Option& Fields::input(const std::string& name, std::string python_type,
                      std::optional<std::string>& member, const std::string& help) {
    Option& option = text(name, "FILE", member, help);
    option.python_type = std::move(python_type);
    option.role = Option::Role::input;
    return option;
}

const Option* Fields::find(std::string_view name) const {
    const auto found = std::ranges::find(options, name, &Option::name);
    return found == options.end() ? nullptr : &*found;
}

}  // namespace ulam::commands
