#include "models/time.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/errors.hpp"
#include "models/limits.hpp"

namespace ulam {
namespace {

std::string as_written(const Time& time) {
    if (const auto* date = std::get_if<Date>(&time)) return to_string(*date);
    return fmt::format("{}", std::get<double>(time));
}

void require_few_dates(std::size_t count, std::string_view field) {
    if (count > limits::dates) {
        throw FieldError(field, fmt::format("has {} dates; the limit is {}", count, limits::dates));
    }
}

}  // namespace

std::string to_string(Date date) {
    const std::chrono::year_month_day parts{date};
    return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(parts.year()),
                       static_cast<unsigned>(parts.month()), static_cast<unsigned>(parts.day()));
}

std::optional<Periodic> periodic_named(std::string_view word) {
    using Unit = Periodic::Unit;
    if (word == "daily") return Periodic{Unit::business_day};
    if (word == "weekly") return Periodic{Unit::week};
    if (word == "monthly") return Periodic{Unit::month};
    if (word == "quarterly") return Periodic{Unit::month, 3};
    if (word == "semiannually") return Periodic{Unit::month, 6};
    if (word == "annually") return Periodic{Unit::month, 12};
    return std::nullopt;
}

double Timeline::close(std::string_view underlying, double time) const {
    throw FieldError("fixings", fmt::format("{} has no close for {}", underlying, describe(time)));
}

std::string Timeline::describe(double time) const { return fmt::format("{:g}", time); }

double Timeline::years(const Time& time, std::string_view field) const {
    const double result = signed_years(time, field);
    if (result < 0) throw FieldError(field, as_written(time) + " is in the past");
    return result;
}

std::vector<double> Timeline::years(const Schedule& schedule, double expiry,
                                    std::string_view field) const {
    std::vector<double> result = whole(schedule, expiry, field);
    if (!result.empty() && result.front() < 0) {
        throw FieldError(field, describe(result.front()) + " is in the past");
    }
    return result;
}

double Timeline::signed_years(const Time& time, std::string_view field) const {
    double result = 0;
    if (const auto* date = std::get_if<Date>(&time)) {
        require(today_.has_value(), field, "is a date, so the market needs a valuation `date`");
        result = static_cast<double>((*date - *today_).count()) / 365;
    } else {
        result = std::get<double>(time);
    }
    require_finite(result, field);
    if (result > limits::years) {
        throw FieldError(field, fmt::format("{} is more than {} years away (write a date as "
                                            "YYYY-MM-DD)",
                                            as_written(time), limits::years));
    }
    return result;
}

std::vector<double> Timeline::whole(const Schedule& schedule, double expiry,
                                    std::string_view field) const {
    require(!std::holds_alternative<Periodic>(schedule), field, "must be a count or a list");
    std::vector<double> result;
    if (const auto* even = std::get_if<EvenlySpaced>(&schedule)) {
        require_few_dates(even->count, field);
        result.resize(even->count);
        for (std::size_t i = 0; i < even->count; ++i) {
            result[i] = expiry * (static_cast<double>(i + 1) / static_cast<double>(even->count));
        }
        return result;
    }
    const auto& times = std::get<std::vector<Time>>(schedule);
    require_few_dates(times.size(), field);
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

}  // namespace ulam
