#pragma once

#include <algorithm>

#include "tests/script/desk.hpp"

namespace ulam::test {

/// A `Desk` for markets with short rates, whose JSON is written with ' for ".
struct RateDesk : Desk {
    static std::string json(std::string text) {
        std::ranges::replace(text, '\'', '"');
        return text;
    }

    /// The members of a market in dollars, after its date and currency.
    void use_market(const std::string& members) const {
        write("market.json", json("{'date': '2027-01-04', 'currency': 'USD', " + members + "}"));
    }

    /// By a formula or a grid, where the engine has one.
    Price exactly(const std::string& members) {
        const Settings usual = settings;
        settings.exact = true;
        Price found = price(json(members));
        settings = usual;
        return found;
    }

    Price script(const std::string& text, const std::string& members) {
        return price(script_row(text, members));
    }
    static std::string script_row(const std::string& text, const std::string& members) {
        return json("'type': 'script', 'script': '" + text + "', " + members);
    }
};

inline const Sensitivity& greek(const Price& price, const SensitivityKey& key) {
    const std::vector<Sensitivity>& list = price.greeks.value().list;
    const auto found = std::ranges::find(list, key, &Sensitivity::key);
    BOOST_TEST_REQUIRE((found != list.end()), "no " << key.name);
    return *found;
}

/// A simulated Greek beside an exact one, whose differences have a bias of 0.1%.
inline void check_greek(const Price& simulated, const Price& exact, const SensitivityKey& key) {
    const Sensitivity& found = greek(simulated, key);
    const double expected = greek(exact, key).value;
    BOOST_TEST_CONTEXT(key.name << ' ' << key.underlying << ' ' << key.time) {
        check_near(found.value, found.std_error + 1e-3 / 4 * std::abs(expected), expected,
                   0.02 * std::abs(expected));
    }
}

}  // namespace ulam::test
