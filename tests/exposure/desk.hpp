#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "tests/support/program.hpp"

namespace ulam::test {

/// Runs `ulam exposure` on a market with a rate of 5%: A and B follow Black–Scholes, and H Heston.
struct ExposureDesk : Program {
    using Json = rapidjson::Value;

    static constexpr double rate = 0.05;
    static constexpr const char* market = R"({"rate": 0.05, "underlyings": [
        {"name": "A", "spot": 100, "vol": 0.2}, {"name": "B", "spot": 100, "vol": 0.3},
        {"name": "H", "spot": 100, "model": "heston",
         "v0": 0.04, "kappa": 1.5, "theta": 0.04, "xi": 0.5, "rho": -0.7}],
        "correlation": [[1, 0.6, 0.5], [0.6, 1, 0.2], [0.5, 0.2, 1]]})";

    /// A trade that expires in a year.
    static std::string trade(const std::string& type, const std::string& underlying,
                             double quantity, const std::string& terms) {
        return fmt::format(
            R"({{"type": "{}", "underlying": "{}", "quantity": {}, "expiry": 1, {}}})", type,
            underlying, quantity, terms);
    }

    [[nodiscard]] std::string book(const std::string& trades) const {
        return write("book.json",
                     fmt::format(R"({{"market": {}, "trades": [{}]}})", market, trades));
    }

    /// Valid until the next call.
    const Json& results(const std::string& arguments) {
        const Result result = ulam("exposure --format json " + arguments);
        BOOST_TEST_REQUIRE(result.status == 0, result.err);
        return document = result.json();
    }

    const Json& set_of(const std::string& trades, const std::string& options = "") {
        return results(book(trades) + " " + options)["netting_sets"][0];
    }

    static double number(const Json& object, const std::string& key) {
        return object[key.c_str()].GetDouble();
    }

    /// Within 4.5 of its standard errors, which must be under `share` of `expected`, and `bias`.
    static void check(const Json& object, const std::string& key, double expected, double share,
                      double bias = 1e-4) {
        const double error = number(object, key + "_std_error");
        BOOST_TEST_INFO_SCOPE(key << " at "
                                  << (object.HasMember("time") ? number(object, "time") : 0));
        BOOST_TEST(
            std::abs(number(object, key) - expected) <= 4.5 * error + bias * std::abs(expected),
            number(object, key) << " ± " << error << " for " << expected);
        BOOST_TEST(error <= share * std::abs(expected));
    }

    static double phi(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

    /// Undiscounted.
    static double black_call(double forward, double strike, double variance) {
        if (variance <= 1e-12) return std::max(forward - strike, 0.0);
        const double d = (std::log(forward / strike) + variance / 2) / std::sqrt(variance);
        return forward * phi(d) - strike * phi(d - std::sqrt(variance));
    }

    rapidjson::Document document;
};

}  // namespace ulam::test
