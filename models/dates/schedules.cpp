// The parts of `Timeline` that turn a schedule into times.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/limits.hpp"
#include "models/dates/tenor.hpp"
#include "models/dates/time.hpp"

namespace ulam {
namespace {

using Unit = Periodic::Unit;
using std::chrono::days;

/// A last period shorter than this joins the one before, since the expiry was only moved.
constexpr days shortest_stub(7);

void require_few_dates(std::size_t count, std::string_view field) {
    require_at_most(count, limits::dates, field, "dates");
}

Date periods_after(Date date, Periodic period, int count) {
    return after(
        date,
        period.unit == Unit::week ? Tenor::days(7 * period.length) : Tenor::months(period.length),
        count);
}

double periods_a_year(Periodic period) {
    if (period.unit == Unit::business_day) return business_days_a_year / period.length;
    return (period.unit == Unit::week ? 52.0 : 12.0) / period.length;
}

}  // namespace

std::optional<Periodic> periodic_named(std::string_view word) {
    if (word == "daily") return Periodic{Unit::business_day};
    if (word == "weekly") return Periodic{Unit::week};
    if (word == "monthly") return Periodic{Unit::month};
    if (word == "quarterly") return Periodic{Unit::month, 3};
    if (word == "semiannually" || word == "semiannual") return Periodic{Unit::month, 6};
    if (word == "annually" || word == "annual" || word == "yearly")
        return Periodic{Unit::month, 12};
    return std::nullopt;
}

std::vector<double> Timeline::whole(const Schedule& schedule, double expiry,
                                    std::string_view field) const {
    if (const auto* times = std::get_if<std::vector<Time>>(&schedule)) {
        return listed(*times, expiry, field);
    }
    if (expiry < start() - same_time) {
        require(!rules_.start, "start", "is after the expiry");
        throw FieldError(field, "is in the past, so its dates need the trade's `start`");
    }
    const auto* even = std::get_if<EvenlySpaced>(&schedule);
    return even ? counted(even->count, expiry, field)
                : periodic(std::get<Periodic>(schedule), expiry, field);
}

bool Timeline::starts_on_a_date() const {
    return rules_.start && !std::holds_alternative<double>(*rules_.start);
}

bool Timeline::is_in_years() const {
    return rules_.expiry && std::holds_alternative<double>(*rules_.expiry) && !starts_on_a_date();
}

Date Timeline::unrolled(const std::optional<Time>& written, double time) const {
    if (written && signed_years(*written, "expiry") == time) {
        if (const auto* date = std::get_if<Date>(&*written)) return *date;
        if (const auto* when = std::get_if<DateTime>(&*written)) return when->date;
    }
    return date_at(time).date;
}

std::vector<double> Timeline::listed(const std::vector<Time>& times, double expiry,
                                     std::string_view field) const {
    require_few_dates(times.size(), field);
    std::vector<double> result;
    result.reserve(times.size());
    for (const Time& time : times) {
        const double next = signed_years(time, field);
        if (next > expiry + same_time) {
            throw FieldError(field, as_written(time) + " is after the expiry");
        }
        if (!result.empty() && next <= result.back() + same_time) {
            throw FieldError(field, as_written(time) + " is not later than the time before it");
        }
        result.push_back(std::min(next, expiry));
    }
    return result;
}

std::vector<double> Timeline::counted(std::size_t count, double expiry,
                                      std::string_view field) const {
    require_few_dates(count, field);
    if (count == 0) return {};
    const double from = start();
    if (expiry <= from + same_time) return {expiry};
    std::vector<double> result(count, expiry);
    if (starts_on_a_date()) {
        // Each must be a day with a close, once it has passed.
        const std::vector<double> open = periodic({Unit::business_day}, expiry, field);
        if (count > open.size()) {
            throw FieldError(field, fmt::format("has {} dates, but there are {} business days "
                                                "after `start`: write `daily` for all of them",
                                                count, open.size()));
        }
        for (std::size_t i = 1; i <= count; ++i)
            result[i - 1] = open[(i * open.size() + count / 2) / count - 1];
        return result;
    }
    for (std::size_t i = 1; i < count; ++i) {
        const double time =
            from + (expiry - from) * (static_cast<double>(i) / static_cast<double>(count));
        result[i - 1] = from < 0 && std::abs(time) <= same_time ? 0 : time;
    }
    return result;
}

std::vector<double> Timeline::periodic(Periodic period, double expiry,
                                       std::string_view field) const {
    require(period.length > 0, field, "must have a period of at least one day");
    if (!today_ || is_in_years()) {
        const double count = std::round((expiry - start()) * periods_a_year(period));
        return counted(static_cast<std::size_t>(std::max(count, 1.0)), expiry, field);
    }
    const Date first = date_at(start()).date;
    const Date last = date_at(expiry).date;
    std::vector<Date> dates;
    if (period.unit == Unit::business_day) {
        const std::vector<Date> open = rules_.calendar.business_days(first, last);
        const std::size_t skipped = rules_.calendar.is_open(first) ? 0 : 1;
        for (std::size_t i = 0; i < open.size(); ++i) {
            if ((i + skipped) % period.length == 0) dates.push_back(open[i]);
        }
    } else if (rules_.start) {
        const Date end = period.unit == Unit::month ? last - shortest_stub + days(1) : last;
        const Date anchor = unrolled(rules_.start, start());
        for (int i = 1; periods_after(anchor, period, i) < end; ++i)
            dates.push_back(periods_after(anchor, period, i));
    } else {
        // Back from the expiry, so that the dates stay put as days go by. One that has passed may
        // yet roll into the future.
        const Date anchor = unrolled(rules_.expiry, expiry);
        for (int i = -1; dates.empty() || dates.back() >= first; --i)
            dates.push_back(periods_after(anchor, period, i));
        std::reverse(dates.begin(), dates.end());
    }
    for (Date& date : dates)
        date = rules_.calendar.rolled(date, rules_.roll.value_or(Roll::following));
    require_few_dates(dates.size(), field);
    return ending_at(dates, expiry);
}

std::vector<double> Timeline::ending_at(const std::vector<Date>& dates, double expiry) const {
    const Date last = date_at(expiry).date;
    std::vector<double> result;
    result.reserve(dates.size() + 1);
    double previous = start();
    for (const Date date : dates) {
        const double time = years_to(date);
        if (date >= last || time <= previous + same_time) continue;
        result.push_back(time);
        previous = time;
    }
    result.push_back(expiry);
    return result;
}

}  // namespace ulam
