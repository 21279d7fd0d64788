#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/dynamics/black_scholes.hpp"
#include "models/dynamics/heston.hpp"
#include "models/term_structure.hpp"

namespace ulam {

/// Every model. The first is the default.
using Model = std::variant<BlackScholes, Heston>;

struct Underlying {
    std::string name;
    double spot = 0;
    /// For FX, the foreign rate.
    TermStructure dividend_yield = 0.0;
    /// The spot is a futures price, which has no drift.
    bool future = false;
    std::string currency = {};
    Model model = {};

    static constexpr auto fields = std::tuple{
        required("name", &Underlying::name), required("spot", &Underlying::spot),
        defaulted("dividend_yield", &Underlying::dividend_yield),
        defaulted("future", &Underlying::future), defaulted("currency", &Underlying::currency)};
};

using Matrix = std::vector<std::vector<double>>;

struct Market {
    /// The valuation date, needed once any time is a date.
    std::optional<Date> date = {};
    /// Absent only if every trade brings its own.
    std::optional<TermStructure> rate = {};
    std::vector<Underlying> underlyings = {};
    /// Of the spots' Brownian drivers, in the order of `underlyings`. Empty if none is given.
    Matrix correlation = {};
    std::string currency = {};
};

/// Of the log spot, from today until `years`.
double expected_variance(const Underlying& underlying, const Timeline& timeline, double years);

/// These throw `FieldError`.
void check(const Underlying& underlying, const Timeline& timeline);
void check_correlation(const Matrix& correlation, std::size_t underlyings);

}  // namespace ulam
