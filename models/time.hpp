#pragma once

#include <chrono>
#include <cstddef>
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

using Schedule = std::variant<EvenlySpaced, std::vector<Time>>;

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

private:
    std::optional<Date> today_;
};

}  // namespace ulam
