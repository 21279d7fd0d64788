#pragma once

#include <vector>

#include "models/products/rate_terms.hpp"

namespace ulam {

/// Fixed coupons and the notional, discounted on the curve of the trade's currency. The price is
/// dirty. Payments roll to the following business day.
struct Bond : PeriodTerms {
    /// One number, or one for each period, in which case each fall is repaid.
    std::vector<double> notional;
    double fixed_rate = 0;
    Tenor fixed_frequency = Tenor::years(1);
    /// Actual/Actual is ICMA's here, so that regular coupons are equal.
    DayCount fixed_day_count = DayCount::thirty_360;
    Date start = {};
    /// A tenor counts from the start.
    DateOrTenor expiry = {};
    /// On these days the issuer may repay `call_price` times the notional, with accrued interest.
    std::vector<Date> calls = {};
    double call_price = 1;

    static constexpr std::string_view name = "bond";
    static constexpr auto fields = std::tuple_cat(
        std::tuple{required("notional", &Bond::notional), required("fixed_rate", &Bond::fixed_rate),
                   required("fixed_frequency", &Bond::fixed_frequency),
                   required("fixed_day_count", &Bond::fixed_day_count),
                   required("start", &Bond::start), required("expiry", &Bond::expiry),
                   defaulted("calls", &Bond::calls), defaulted("call_price", &Bond::call_price)},
        PeriodTerms::fields);
};

inline void check(const Bond& terms) {
    check_period_terms(terms);
    check_notionals(terms.notional, "notional");
    check_rate(terms.fixed_rate, "fixed_rate");
    check(terms.fixed_frequency, "fixed_frequency");
    check_date_or_tenor(terms.expiry, "expiry");
    check_rising(terms.calls, "calls");
    require(terms.call_price > 0 && terms.call_price < 10, "call_price",
            "must be a share of the notional: 1 is par");
}

}  // namespace ulam
