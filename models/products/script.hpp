#pragma once

#include <string>
#include <vector>

#include "models/payoff.hpp"

namespace ulam {

/// A payoff written in the script language.
struct Script {
    std::vector<std::string> underlyings;
    Time expiry;
    std::string script = {};

    static constexpr std::string_view name = "script";
    static constexpr auto fields =
        std::tuple{required("underlyings", &Script::underlyings),
                   required("expiry", &Script::expiry), required("script", &Script::script)};
};

inline void check(const Script& /*terms*/) {
    throw FieldError("type", "scripts are not supported");
}

inline void record(const Script& /*terms*/, Payoff& /*payoff*/) {}

}  // namespace ulam
