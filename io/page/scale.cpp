#include "io/page/scale.hpp"

#include <algorithm>
#include <cmath>

#include "io/output/text_table.hpp"

namespace ulam::page {
namespace {

constexpr double most_ticks = 8;

/// For a multiple of `step` on an axis that reaches `largest`.
std::string tick_label(double value, double step, double largest) {
    if (value == 0) return "0";
    if (largest >= largest_in_digits || largest < 1 / largest_in_digits)
        return fmt::format("{:.{}g}", value, decimals_of_step(step / largest) + 2);
    for (const auto& [unit, suffix] : {std::pair{1e9, "bn"}, {1e6, "M"}, {1e3, "k"}}) {
        if (largest >= std::max(unit, 1e4) && step >= (unit > 1e3 ? unit / 100 : unit))
            return io::with_commas(value / unit, decimals_of_step(step / unit)) + suffix;
    }
    return io::with_commas(value, decimals_of_step(step));
}

std::vector<Tick> linear_ticks(double low, double high, Axis::Kind kind) {
    const bool in_percent = kind == Axis::Kind::percent;
    const double least_step = kind == Axis::Kind::count ? 1 : 0;
    const double step = round_step(std::max((high - low) / most_ticks, least_step));
    const double largest = std::max(std::abs(low), std::abs(high));
    const double unit = in_percent ? 100 : 1;
    std::vector<Tick> ticks;
    for (auto i = std::llround(std::ceil(low / step)); i * step <= high; ++i) {
        const double value = i * step;
        ticks.push_back({value, tick_label(unit * value, unit * step, unit * largest) +
                                    (in_percent ? "%" : "")});
    }
    return ticks;
}

/// Between two powers of ten.
std::vector<Tick> log_ticks(double low, double high) {
    if (high - low < 1)
        return linear_ticks(std::pow(10, low), std::pow(10, high), Axis::Kind::linear);
    const auto stride = static_cast<int>(std::ceil((high - low) / most_ticks));
    std::vector<Tick> ticks;
    for (auto power = static_cast<int>(std::floor(low)); power <= high; ++power) {
        for (const double digit : {1, 2, 5}) {
            const double place = power + std::log10(digit);
            const bool wanted = power % stride == 0 && (digit == 1 || high - low < 2.7);
            if (!wanted || place < low || place > high) continue;
            const double value = digit * std::pow(10, power);
            ticks.push_back({value, tick_label(value, value, value)});
        }
    }
    return ticks;
}

std::vector<Tick> date_ticks(double low, double high) {
    using namespace std::chrono;
    const double least_days = (high - low) / most_ticks;
    const auto first_of = [&](std::initializer_list<int> steps, double days_each) {
        for (const int step : steps) {
            if (step * days_each >= least_days) return step;
        }
        return 0;
    };
    const int day_step = first_of({1, 2, 7, 14}, 1);
    const int month_step = first_of({1, 2, 3, 6}, 30.5);
    const auto year_step = static_cast<int>(round_step(std::max(least_days / 365, 1.0)));
    std::vector<Tick> ticks;
    for (auto number = static_cast<int>(std::ceil(low)); number <= high; ++number) {
        const year_month_day date{sys_days(days(number))};
        const int y = static_cast<int>(date.year());
        const auto m = static_cast<unsigned>(date.month());
        const auto d = static_cast<unsigned>(date.day());
        // Day 4 was a Monday.
        const bool is_tick = day_step     ? (number - 4) % day_step == 0
                             : month_step ? d == 1 && (m - 1) % month_step == 0
                                          : d == 1 && m == 1 && y % year_step == 0;
        if (!is_tick) continue;
        const std::size_t length = day_step ? 10 : month_step ? 7 : 4;
        ticks.push_back({static_cast<double>(number),
                         fmt::format("{:04}-{:02}-{:02}", y, m, d).substr(0, length)});
    }
    return ticks;
}

}  // namespace

bool can_draw(double value, Axis::Kind kind) {
    if (kind == Axis::Kind::log) return value > 1e-250 && value < 1e250;
    return std::abs(value) < (kind == Axis::Kind::date ? 6e5 : 1e300);
}

double round_step(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    for (const double digit : {1, 2, 5}) {
        if (digit * power >= least * (1 - 1e-12)) return digit * power;
    }
    return 10 * power;
}

void Extent::include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
}

Scale::Scale(const Axis& axis, Extent extent) : axis_(axis) {
    const bool is_log = axis.kind == Axis::Kind::log;
    const bool is_date = axis.kind == Axis::Kind::date;
    if (axis.includes_zero && !is_log && !is_date) extent.include(0);
    if (!is_log && std::max(-extent.low, extent.high) < noise) extent = {0, 0};
    low_ = is_log ? std::log10(extent.low) : extent.low;
    high_ = is_log ? std::log10(extent.high) : extent.high;

    // Values that differ by rounding alone are one value, and are drawn level.
    const double size = std::max({std::abs(low_), std::abs(high_), is_log ? 1.0 : 0.0});
    const bool is_level = high_ - low_ <= std::max(1e-12 * size, 1e-290);
    const double room_for_one = is_log || is_date || size < 1e-280 ? 1 : size / 10;
    const double room = is_level ? room_for_one : 0.04 * (high_ - low_);
    const bool starts_at_zero = low_ == 0 && !is_log && (axis.includes_zero || !is_level);
    if (!starts_at_zero) low_ -= room;
    high_ += room;
    ticks_ = is_log    ? log_ticks(low_, high_)
             : is_date ? date_ticks(low_, high_)
                       : linear_ticks(low_, high_, axis.kind);
}

double Scale::place(double value) const {
    if (axis_.kind == Axis::Kind::log) value = value > 0 ? std::log10(value) : low_;
    return std::clamp(100 * (value - low_) / (high_ - low_), 0.0, 100.0);
}

}  // namespace ulam::page
