#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/text/text.hpp"
#include "models/base/words.hpp"

namespace ulam::commands {

/// One option of a command. The command line, --config and Python all give it as text, so that
/// every one of them reads it alike.
struct Option {
    enum class Role : std::uint8_t { value, flag, input };
    using Setter = std::function<void(const std::string&)>;

    /// It has no name on the command line.
    Option& positional() { return is_positional = true, *this; }
    Option& required() { return is_required = true, *this; }
    /// It may be given again, and is set each time.
    Option& repeated() { return repeats = true, *this; }
    /// It cannot change a number, so a checkpoint outlives a change of it.
    Option& of_output() { return is_of_output = true, *this; }
    /// As messages name it: `--paths`, or `BOOK`.
    [[nodiscard]] std::string spelling() const;

    /// Without dashes in front.
    std::string name;
    /// What --help shows for its value.
    std::string shape;
    /// As a type annotation, in the names of the package's `_inputs`.
    std::string python_type;
    std::string help;
    /// Throws `InputError`.
    Setter set;
    Role role = Role::value;
    /// What a flag says by being there.
    std::string bare = "true";
    /// The file within an input's text, where that is not all of it.
    std::function<std::string(const std::string&)> file_in = nullptr;
    bool is_positional = false;
    bool is_required = false;
    bool repeats = false;
    bool is_of_output = false;
};

/// These throw an `InputError` that names `option`. A count may also be written as "1e6" or "2^20".
std::uint64_t parse_count(const std::string& text, std::string_view option, std::uint64_t least,
                          std::uint64_t most);
double parse_positive(const std::string& text, std::string_view option);
Date parse_day(const std::string& text, std::string_view option);
/// The parts between commas, trimmed.
std::vector<std::string> parse_list(const std::string& text);

/// A request's table of options, each bound to the member that it fills.
class Fields {
public:
    Option& add(std::string name, std::string shape, std::string python_type, std::string help,
                Option::Setter set);
    Option& flag(const std::string& name, bool& member, std::string help);
    /// A file that is read, and that no output may overwrite.
    Option& input(const std::string& name, std::string python_type,
                  std::optional<std::string>& member, const std::string& help);

    // Each `member` below may also be a `std::optional` of its type.
    template <class Member>
    Option& text(const std::string& name, const std::string& shape, Member& member,
                 const std::string& help) {
        return add(name, shape, "str", help,
                   [&member](const std::string& given) { member = given; });
    }
    template <class Member>
    Option& count(const std::string& name, Member& member, std::uint64_t least, std::uint64_t most,
                  const std::string& help) {
        return add(name, "N", "int", help, [=, &member](const std::string& given) {
            member = parse_count(given, "--" + name, least, most);
        });
    }
    template <class Member>
    Option& positive(const std::string& name, Member& member, const std::string& help) {
        return add(name, "X", "float", help, [=, &member](const std::string& given) {
            member = parse_positive(given, "--" + name);
        });
    }
    template <class Member>
    Option& word(const std::string& name, Member& member, const std::string& help) {
        using Enum = typename decltype(std::optional(member))::value_type;
        return add(name, choices<Enum>("", "|"), literal<Enum>(), help,
                   [=, &member](const std::string& given) {
                       member = parse_word<Enum>(given, "--" + name);
                   });
    }
    /// Values between commas, each taken once. The first takes the place of the default.
    template <class Value, class Parse>
    Option& list(const std::string& name, const std::string& shape, const std::string& item_type,
                 std::vector<Value>& values, const std::string& help, Parse parse) {
        const auto set = [&values, parse, is_default = true](const std::string& given) mutable {
            if (std::exchange(is_default, false)) values.clear();
            for (const std::string& part : parse_list(given)) {
                const auto value = static_cast<Value>(parse(part));
                if (std::ranges::count(values, value) == 0) values.push_back(value);
            }
        };
        return add(name, shape + ",…", item_type + " | Sequence[" + item_type + ']', help, set)
            .repeated();
    }

    /// An enumeration's words as a Python type.
    template <class Enum>
    static std::string literal() {
        return "Literal[" + choices<Enum>("\"", ", ") + ']';
    }

    /// Null if there is none.
    [[nodiscard]] const Option* find(std::string_view name) const;

    std::vector<Option> options;

private:
    template <class Enum>
    static std::string choices(std::string_view quote, std::string_view separator) {
        std::string text;
        for (const auto& entry : words(Enum{}))
            text.append(text.empty() ? "" : separator)
                .append(quote)
                .append(entry.first)
                .append(quote);
        return text;
    }
};

}  // namespace ulam::commands
