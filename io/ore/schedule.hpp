#pragma once

#include <optional>

#include "io/ore/elements.hpp"
#include "models/dates/tenor.hpp"

/// ORE's calendars, conventions and schedules. All throw `FieldError`.
namespace ulam::io::ore {

/// Without a calendar every day is a business day, as in ORE's `NullCalendar`.
struct BusinessDays {
    std::optional<Calendar> calendar = {};

    [[nodiscard]] Date rolled(Date date, Roll roll) const {
        return calendar ? calendar->rolled(date, roll) : date;
    }
};

/// Of names like `US` or `NYB,LNB`. Nothing if Ulam lacks one of them.
std::optional<BusinessDays> find_business_days(std::string_view names);
BusinessDays business_days_in(const Node& names);

Roll roll_in(const Node& convention, Roll otherwise);

/// `date` after a `lag` like `2`, `2D` or `1M`. Days are business days, and need no `roll`.
Date lagged(Date date, const Node& lag, const BusinessDays& days, Roll roll);

/// `date` before a `notice`, which is written and counted as a lag is.
Date before_notice(Date date, const Node& notice, const BusinessDays& days, Roll roll);

/// Of a period like `2W` or `6M`. That of `1T`, the whole term, has a count of 0.
Tenor tenor_in(const Node& period);

/// The dates of the `Rules` and `Dates` sections under `schedule`, in order. Never empty.
std::vector<Date> schedule_in(const Elements& schedule);

}  // namespace ulam::io::ore
