#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ulam {

using Date = std::chrono::sys_days;

/// Years from the valuation date, or a date.
using Time = std::variant<double, Date>;

/// The times expiry·i/count, for i = 1…count.
struct EvenlySpaced {
    std::size_t count = 0;
};

/// Dates at a regular interval, as in `daily` or `monthly`, up to the expiry.
struct Periodic {
    enum class Unit : std::uint8_t { business_day, week, month };
    Unit unit = Unit::month;
    int length = 1;
};

/// daily, weekly, monthly, quarterly, semiannually or annually.
std::optional<Periodic> periodic_named(std::string_view word);

using Schedule = std::variant<EvenlySpaced, std::vector<Time>, Periodic>;

struct Continuous {};

using Monitoring = std::variant<Continuous, Schedule>;

/// Times closer than this, about 30 milliseconds, are the same time.
inline constexpr double same_time = 1e-9;

/// ISO 8601.
std::string to_string(Date date);

/// Turns the times that users write into years from the valuation date, Actual/365.
/// Errors name `field`.
class Timeline {
public:
    explicit Timeline(std::optional<Date> today) : today_(today) {}

    /// Today or later.
    [[nodiscard]] double years(const Time& time, std::string_view field) const;

    /// Strictly increasing, from today to `expiry`.
    [[nodiscard]] std::vector<double> years(const Schedule& schedule, double expiry,
                                            std::string_view field) const;

    /// As the two above, but the past is allowed, and is negative.
    [[nodiscard]] double signed_years(const Time& time, std::string_view field) const;
    [[nodiscard]] std::vector<double> whole(const Schedule& schedule, double expiry,
                                            std::string_view field) const;

    /// When the trade was struck: today, unless it says otherwise.
    [[nodiscard]] double start() const { return start_; }
    /// The close of an underlying at a past time. Throws `FieldError`, naming both, if it is not
    /// among the fixings.
    [[nodiscard]] double close(std::string_view underlying, double time) const;
    /// For people: the date, where there is a valuation date and `time` falls on one.
    [[nodiscard]] std::string describe(double time) const;

    [[nodiscard]] bool has_payment_lag() const { return lag_ > 0; }
    /// When a payment that is fixed at `time` is made.
    [[nodiscard]] double paid(double time) const { return time + lag_; }
    /// In years, for payments that can be fixed at any time.
    [[nodiscard]] double mean_payment_lag() const { return lag_; }

private:
    double start_ = 0;
    double lag_ = 0;
    std::optional<Date> today_;
};

}  // namespace ulam
