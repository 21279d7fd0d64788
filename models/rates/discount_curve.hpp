#pragma once

#include <cmath>
#include <vector>

#include "models/ir/curve.hpp"

namespace ulam::rates {

/// Days from the valuation date. Rate products know no time of day.
using Day = int;

constexpr double years_to(Day day) { return day / 365.0; }
inline Day nearest_day(double years) { return static_cast<Day>(std::lround(365 * years)); }

/// Discount factors by day, log-linear between pillars.
struct DiscountCurve {
    [[nodiscard]] double operator()(Day day) const {
        return static_cast<std::size_t>(day) < daily.size() ? daily[day] : std::exp(-integral(day));
    }

    /// Makes the days until `last` a look-up. The table must be cleared before the curve changes.
    void tabulate(Day last) {
        daily.clear();
        daily.reserve(last + 1);
        for (Day day = 0; day <= last; ++day) daily.push_back(std::exp(-integral(day)));
    }

    [[nodiscard]] double integral(Day day) const {
        if (elapsed == 0 || day <= elapsed) return zero.at(years_to(day));
        return zero.at(years_to(elapsed)) + later.at(years_to(day - elapsed));
    }

    ir::Curve zero = {ir::Curve::Kind::rate, {}};
    /// Once days have passed, `zero` has given their rates, and `later` is the curve as of then.
    Day elapsed = 0;
    ir::Curve later = {ir::Curve::Kind::rate, {}};
    std::vector<double> daily = {};
};

}  // namespace ulam::rates
