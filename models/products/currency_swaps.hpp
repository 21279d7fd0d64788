#pragma once

#include <array>
#include <cmath>
#include <string>

#include "models/products/rate_terms.hpp"

namespace ulam {

/// On `expiry`, receives `notional` of a pair's first currency, for `strike` times as much of its
/// second. A negative `notional` sells.
struct FxForward : OnCurves {
    std::string underlying;
    double notional = 0;
    double strike = 0;
    Date expiry = {};

    static constexpr std::string_view name = "fx_forward";
    static constexpr auto fields = std::tuple{
        required("underlying", &FxForward::underlying), required("notional", &FxForward::notional),
        required("strike", &FxForward::strike), required("expiry", &FxForward::expiry)};
};

inline void check(const FxForward& terms) {
    check_notionals(std::array{std::abs(terms.notional)}, "notional");
    require_positive(terms.strike, "strike");
}

/// Coupons in a pair's second currency against `foreign` ones in its first. Notionals are exchanged
/// at both ends. Each leg has an index, or else a fixed rate with its day count.
struct CrossCurrencySwap : PeriodTerms {
    std::string underlying;
    Date start = {};
    DateOrTenor expiry = {};
    Tenor frequency = {};
    /// Whether we pay or receive the foreign coupons.
    PayOrReceive foreign = PayOrReceive::pay;
    /// `notional` serves the first period. Later ones take `foreign_notional` times the spot at
    /// their start, and each change is paid then.
    bool notional_resets = false;

    double notional = 0;
    std::string index = {};
    double spread = 0;
    std::optional<double> fixed_rate = {};
    std::optional<DayCount> fixed_day_count = {};

    double foreign_notional = 0;
    std::string foreign_index = {};
    double foreign_spread = 0;
    std::optional<double> foreign_fixed_rate = {};
    std::optional<DayCount> foreign_fixed_day_count = {};

    static constexpr std::string_view name = "cross_currency_swap";
    static constexpr auto fields = std::tuple_cat(
        std::tuple{
            required("underlying", &CrossCurrencySwap::underlying),
            required("start", &CrossCurrencySwap::start),
            required("expiry", &CrossCurrencySwap::expiry),
            required("frequency", &CrossCurrencySwap::frequency),
            required("foreign", &CrossCurrencySwap::foreign),
            defaulted("notional_resets", &CrossCurrencySwap::notional_resets),
            required("notional", &CrossCurrencySwap::notional),
            defaulted("index", &CrossCurrencySwap::index),
            defaulted("spread", &CrossCurrencySwap::spread),
            defaulted("fixed_rate", &CrossCurrencySwap::fixed_rate),
            defaulted("fixed_day_count", &CrossCurrencySwap::fixed_day_count),
            required("foreign_notional", &CrossCurrencySwap::foreign_notional),
            defaulted("foreign_index", &CrossCurrencySwap::foreign_index),
            defaulted("foreign_spread", &CrossCurrencySwap::foreign_spread),
            defaulted("foreign_fixed_rate", &CrossCurrencySwap::foreign_fixed_rate),
            defaulted("foreign_fixed_day_count", &CrossCurrencySwap::foreign_fixed_day_count)},
        PeriodTerms::fields);
};

inline void check(const CrossCurrencySwap& terms) {
    const auto check_leg = [](const std::string& prefix, double notional, const std::string& index,
                              double spread, std::optional<double> rate, bool has_day_count) {
        check_notionals(std::array{notional}, prefix + "notional");
        check_rate(spread, prefix + "spread");
        check_rate(rate.value_or(0), prefix + "fixed_rate");
        if (index.empty() != rate.has_value())
            throw FieldError(prefix + "index",
                             "a leg needs this or `" + prefix + "fixed_rate`, and not both");
        require(!rate || spread == 0, prefix + "spread", "belongs to a floating leg");
        require(has_day_count == rate.has_value(), prefix + "fixed_day_count",
                rate ? "is missing" : "belongs to a fixed leg");
    };
    check_period_terms(terms);
    check_date_or_tenor(terms.expiry, "expiry");
    check(terms.frequency, "frequency");
    check_leg("", terms.notional, terms.index, terms.spread, terms.fixed_rate,
              terms.fixed_day_count.has_value());
    check_leg("foreign_", terms.foreign_notional, terms.foreign_index, terms.foreign_spread,
              terms.foreign_fixed_rate, terms.foreign_fixed_day_count.has_value());
}

}  // namespace ulam
