#pragma once

#include <boost/test/unit_test.hpp>

#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref::test {

inline constexpr OptionType call = OptionType::call;
inline constexpr OptionType put = OptionType::put;
inline constexpr Heston skewed{.v0 = 0.04, .kappa = 1.5, .theta = 0.04, .xi = 0.5, .rho = -0.7};

inline Underlying stock(double spot, TermStructure yield, Model model) {
    return {
        .name = "A", .spot = spot, .dividend_yield = std::move(yield), .model = std::move(model)};
}

inline Market market_with(TermStructure rate, std::vector<Underlying> underlyings,
                          double correlation = 0) {
    Matrix matrix(underlyings.size(), std::vector<double>(underlyings.size(), correlation));
    for (std::size_t i = 0; i < matrix.size(); ++i) {
        matrix[i][i] = 1;
        underlyings[i].name = std::string(1, static_cast<char>('A' + i));
    }
    return {.rate = std::move(rate), .underlyings = std::move(underlyings), .correlation = matrix};
}

/// One stock at 100, which yields 2%, and a rate of 5%.
inline Market usual_market(Model model) {
    return market_with(0.05, {stock(100, 0.02, std::move(model))});
}

inline TermStructure curve(std::vector<Pillar> pillars) { return pillars; }

inline Schedule at_times(std::vector<Time> times) { return times; }

inline double value_of(const Reference& result) {
    BOOST_TEST_REQUIRE(result.value.has_value(), result.method);
    return result.value.value_or(std::numeric_limits<double>::quiet_NaN());
}

inline double allowance(const Reference& result) { return 4 * result.std_error + result.bias; }

inline bool used(const Reference& result, const std::string& engine) {
    return result.method.find(engine) != std::string::npos;
}

/// The stated error covers the true one, and is small enough to expose a mistake of five
/// times `precision`.
inline void check_value(const Reference& result, double expected, double uncertainty = 0,
                        double precision = 1e-3) {
    BOOST_TEST_CONTEXT(result.method << " gave " << value_of(result) << " for " << expected) {
        BOOST_TEST(std::abs(value_of(result) - expected) <= allowance(result) + uncertainty);
        BOOST_TEST(result.std_error + result.bias <= precision * std::abs(expected) + 1e-5);
    }
}

inline void check_agree(const Reference& result, const Reference& other, double precision = 1e-3) {
    check_value(result, value_of(other), allowance(other), precision);
}

}  // namespace ulam::cpu_ref::test
