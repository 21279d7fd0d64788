#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

namespace script {
struct SyntaxTree;
}

/// A payoff written in the script language: see docs/scripts.md.
struct Script {
    /// The value of a parameter. It is empty if the trade gives none.
    struct Argument {
        std::vector<double> numbers = {};
        std::optional<Monitoring> dates = {};
    };

    /// A script that reads rates may have none.
    std::vector<std::string> underlyings;
    Time expiry;
    /// The script's text, or its file. Readers parse one of the two into `tree`.
    std::string script = {};
    std::string script_file = {};
    /// The parsed script, from `script::parse`.
    std::shared_ptr<const script::SyntaxTree> tree = {};
    /// An argument for each of the tree's parameters.
    std::vector<Argument> arguments = {};

    static constexpr std::string_view name = "script";
    static constexpr auto fields = std::tuple{
        defaulted("underlyings", &Script::underlyings), required("expiry", &Script::expiry),
        defaulted("script", &Script::script), defaulted("script_file", &Script::script_file)};
};

void check(const Script& terms);
void record(const Script& terms, Payoff& payoff);

}  // namespace ulam
