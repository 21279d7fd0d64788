#include "models/products/rate_terms.hpp"

#include <fmt/format.h>

#include <cmath>

#include "models/base/limits.hpp"

namespace ulam {

void check_period_terms(const PeriodTerms& terms) {
    check_business_days(terms.payment_lag.value_or(0), "payment_lag");
}

void check_floating_terms(const FloatingTerms& terms) {
    check_period_terms(terms);
    if (terms.float_frequency) check(*terms.float_frequency, "float_frequency");
    check_business_days(terms.lookback_days, "lookback_days");
    check_business_days(terms.lockout_days, "lockout_days");
}

void check_notionals(std::span<const double> notionals, std::string_view field) {
    require(!notionals.empty(), field, "is missing");
    for (const double notional : notionals) {
        require(!(notional < 0), field,
                "is negative: the trade's side or a negative `quantity` says who pays");
        require_between(notional, 0, limits::notional, field);
    }
}

void check_rate(double rate, std::string_view field) {
    require_finite(rate, field);
    if (std::abs(rate) < limits::coupon) return;
    throw FieldError(field, fmt::format("{0} means {1:g}%: for {0}% write {2:g} or {0}%, and for "
                                        "{0} basis points {3:g}",
                                        rate, 100 * rate, rate / 100, rate / 1e4));
}

void check_business_days(double days, std::string_view field) {
    require_between(days, 0, limits::payment_lag, field);
    require(days == std::floor(days), field, "must be a whole number of business days");
}

void check_date_or_tenor(const DateOrTenor& when, std::string_view field) {
    if (const auto* tenor = std::get_if<Tenor>(&when)) check(*tenor, field);
}

void check_rising(std::span<const Date> dates, std::string_view field) {
    require_at_most(dates.size(), limits::exercise_dates, field, "dates");
    for (std::size_t i = 1; i < dates.size(); ++i) {
        if (dates[i] <= dates[i - 1])
            throw FieldError(field, to_string(dates[i]) + " is not later than the date before it");
    }
}

}  // namespace ulam
