#pragma once

#include <ql/time/calendar.hpp>
#include <ql/time/daycounter.hpp>
#include <ql/time/period.hpp>

#include <vector>

#include "models/products/rate_terms.hpp"

/// Dates, calendars and accrual periods as QuantLib's.
namespace ulam::cpu_ref::quantlib_rates {

namespace ql = QuantLib;

ql::Date to_quantlib(Date date);
Date from_quantlib(const ql::Date& date);
/// In calendar days, weeks or months.
ql::Period to_quantlib(Tenor tenor);
ql::DayCounter to_quantlib(DayCount day_count);
/// QuantLib's own holidays for each centre, and those that were listed.
ql::Calendar to_quantlib(const Calendar& calendar);

/// Actual/365, which is the time of the short rate's model.
double years_between(const ql::Date& from, const ql::Date& until);

/// A tenor counts from `from`, and is not rolled.
ql::Date resolve_date(const DateOrTenor& when, const ql::Date& from);
/// Where a deposit or an option of this tenor ends, on a day that is not a business day.
ql::BusinessDayConvention roll_of_tenor(Tenor tenor);

/// The rules that a leg's periods follow, with nothing left to a default.
struct LegRules {
    LegRules(const PeriodTerms& terms, const Calendar& usual_calendar, Roll usual_roll,
             int usual_lag);

    /// When what has accrued until this date is paid.
    [[nodiscard]] ql::Date paid(const ql::Date& accrued_until) const;

    ql::Calendar calendar;
    ql::BusinessDayConvention roll;
    Stub stub;
    bool end_of_month;
    int payment_lag;
};

/// A leg's accrual periods.
struct Accruals {
    /// A tenor for `end` counts from `start`, which is not yet rolled.
    Accruals(const ql::Date& start, const DateOrTenor& end, Tenor frequency, const LegRules& rules);

    [[nodiscard]] std::size_t size() const { return dates.size() - 1; }
    /// The period that a date from the first start until before the last end is in.
    [[nodiscard]] std::size_t containing(const ql::Date& date) const;
    /// ICMA's Actual/Actual, for a frequency in months.
    [[nodiscard]] double icma_years(const ql::Date& from, const ql::Date& until) const;

    std::vector<ql::Date> dates;
    /// The dates of whole periods, which go on beyond a stub.
    std::vector<ql::Date> regular_dates;
};

}  // namespace ulam::cpu_ref::quantlib_rates
