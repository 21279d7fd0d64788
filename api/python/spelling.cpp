#include <fmt/format.h>

#include "api/python/bindings.hpp"
#include "api/python/keywords.hpp"
#include "models/base/letters.hpp"

namespace ulam::python {
namespace {

/// The Python types that each option has in any command, joined.
const std::map<std::string, std::string, std::less<>>& option_types() {
    static const auto all = [] {
        std::map<std::string, std::string, std::less<>> types;
        for (const commands::Command& command : commands::shared_commands()) {
            for (const commands::Option& option : commands::fields_of(*command.make()).options) {
                if (!option.is_positional && !types[option.name].ends_with(option.python_type))
                    types[option.name] += option.python_type;
            }
        }
        return types;
    }();
    return all;
}

std::string_view word_at(std::string_view text, std::string_view signs) {
    const auto ends_it = [&](char letter) {
        return !is_letter(letter) && !is_digit(letter) &&
               signs.find(letter) == std::string_view::npos;
    };
    return text.substr(0, std::ranges::find_if(text, ends_it) - text.begin());
}

}  // namespace

std::string spelt_for_python(const std::string& message) {
    std::string result = message.starts_with("-o: ") ? "output" : "";
    std::string_view rest = std::string_view(message).substr(result.empty() ? 0 : 2);
    for (std::size_t at = 0; (at = rest.find("--")) != std::string_view::npos;) {
        result += rest.substr(0, at);
        const std::string_view name = word_at(rest.substr(at + 2), "-");
        rest.remove_prefix(at + 2 + name.size());
        const auto type = option_types().find(name);
        // What is in quotes, or within a word, is the user's own text.
        if (type == option_types().end() ||
            !(result.empty() || result.ends_with(' ') || result.ends_with('('))) {
            result.append("--").append(name);
            continue;
        }
        std::string_view value = rest.starts_with(' ') ? word_at(rest.substr(1), "-_:.%") : "";
        while (value.ends_with('.') || value.ends_with(':')) value.remove_suffix(1);
        if (value == "FILE") {
            rest.remove_prefix(1 + value.size());
            result += keyword_of(std::string(name)) + "=";
            continue;
        }
        const bool has_value = !value.empty() && (is_digit(value[0]) ||
                                                  type->second.find(fmt::format("\"{}\"", value)) !=
                                                      std::string::npos);
        if (has_value) rest.remove_prefix(1 + value.size());
        if (name == "format" && has_value && value != "table") {
            result += value == "json" ? "to_dict()" : "to_frame()";
            continue;
        }
        const char* quote =
            value.find_first_not_of("0123456789.") == std::string_view::npos ? "" : "'";
        result += keyword_of(std::string(name));
        if (has_value) result += fmt::format("={}{}{}", quote, value, quote);
        if (!has_value && type->second == "bool" && !rest.starts_with(':')) result += "=True";
    }
    return result.append(rest);
}

}  // namespace ulam::python
