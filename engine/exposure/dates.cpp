#include "engine/exposure/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/plan/grid.hpp"
#include "models/base/limits.hpp"

namespace ulam::exposure {
namespace {

constexpr std::size_t usual_dates = 48;
/// Effective EPE is of the first year alone, however long the set's last trade.
constexpr std::size_t first_year_dates = 24;
/// Between steps a barrier is hit only with some chance. Short steps leave few paths in doubt.
constexpr double monitoring_step = 1.0 / 256;
/// A trade shares a short rate's Brownian increments with the set's curves, but not what the rate
/// does within a step. On such steps their discount factors part by 0.1% in 30 years, at a σ of 1%.
constexpr double short_rate_step = 1.0 / 12;

void sort_distinct(std::vector<double>& times) {
    std::sort(times.begin(), times.end());
    const auto same = [](double a, double b) { return b <= a + same_time; };
    times.erase(std::unique(times.begin(), times.end(), same), times.end());
}

/// Adds to equal steps the dates without which their trapezoids would smear a short exposure.
void add_usual_dates(std::span<const double> maturities, double margin_period,
                     std::vector<double>& times) {
    if (maturities.back() * first_year_dates > usual_dates) {
        std::erase_if(times, [](double time) { return time < 1; });
        for (std::size_t i = 1; i <= first_year_dates; ++i)
            times.push_back(static_cast<double>(i) / first_year_dates);
    }
    const double shortest = std::max(*std::ranges::upper_bound(maturities, same_time), 4.0 / 365);
    double early = std::ranges::min(times);
    while (early > shortest / 4) times.push_back(early /= 2);
    // Collateral lags by a margin period, both today and after a trade has ended.
    times.push_back(margin_period);
    const std::size_t stride = (maturities.size() + usual_dates - 1) / usual_dates;
    for (std::size_t i = (maturities.size() - 1) % stride; i < maturities.size(); i += stride)
        times.insert(times.end(), {maturities[i], maturities[i] + margin_period});
}

/// Exposure jumps at a payment, and again when the collateral catches up with one that it did not
/// follow.
void add_payments(const Lives& lives, const std::optional<Collateral>& collateral,
                  std::vector<double>& times) {
    const bool leaves_spikes = collateral && collateral->payments == MarginPayments::paid;
    if (!lives.payments && !leaves_spikes) return;
    std::vector<double> payments = lives.payments.value_or(lives.maturities);
    sort_distinct(payments);
    payments.resize(std::min(payments.size(), 2 * usual_dates));
    for (const double time : payments) {
        times.push_back(time);
        if (!leaves_spikes) continue;
        const double days = 365 * collateral->margin_period;
        times.insert(times.end(),
                     {time + std::floor(days) / 365, time + (std::floor(days) + 1) / 365});
    }
}

std::vector<double> profile_times(const std::optional<Schedule>& schedule,
                                  std::vector<double> maturities, double margin_period,
                                  const Timeline& timeline) {
    sort_distinct(maturities);
    const double last = maturities.back();
    const auto* listed = schedule ? std::get_if<std::vector<Time>>(&*schedule) : nullptr;
    std::vector<double> times;
    try {
        if (listed) {
            for (const Time& time : *listed) times.push_back(timeline.years(time, "--dates"));
        } else if (last > same_time) {
            times = timeline.years(schedule.value_or(EvenlySpaced{usual_dates}), last, "--dates");
        }
    } catch (const FieldError& error) {
        throw InputError(error.what());
    }
    if (!schedule && !times.empty()) add_usual_dates(maturities, margin_period, times);
    times.push_back(0);
    sort_distinct(times);
    return times;
}

bool stands_for_any_time(const Recording& recording, const EventTimes& event, double horizon) {
    using Role = EventTimes::Role;
    const auto is_in_the_way = [&](const EventTimes& other) {
        if (other.kind == EventTimes::Kind::continuous) return true;
        return &other != &event && other.role != Role::drops_dividends && !other.times.empty() &&
               other.times.front() < horizon;
    };
    return event.any_time &&
           std::none_of(recording.events.begin(), recording.events.end(), is_in_the_way);
}

/// Adds `time`, unless there is one already at most `slack` earlier.
void add_time(std::set<double>& times, double time, double slack = 0) {
    const auto near = times.lower_bound(time - slack - same_time);
    if (near == times.end() || *near > time + same_time) times.insert(time);
}

}  // namespace

Dates::Dates(std::span<const double> shown, double margin_period) {
    const auto call = [&](double time) { return std::max(time - margin_period, 0.0); };
    for (const double time : shown) times.insert(times.end(), {time, call(time)});
    sort_distinct(times);
    for (const double time : shown) {
        profile.push_back({static_cast<std::size_t>(step_at(times, time)),
                           static_cast<std::size_t>(step_at(times, call(time)))});
    }
}

Dates dates_of(Lives lives, const NettingSet& set, const Request& request, const Market& market,
               std::size_t paths, std::vector<std::string>& warnings) {
    double last = lives.maturities.empty() ? 0 : std::ranges::max(lives.maturities);
    if (lives.has_stocks && last <= same_time) lives.maturities.push_back(last = 1);
    const double margin_period = set.collateral ? set.collateral->margin_period : 0;
    std::vector<double> shown =
        profile_times(request.dates, lives.maturities, margin_period, market.timeline());
    if (!request.dates && last > same_time) add_payments(lives, set.collateral, shown);
    for (double& time : shown) {
        if (lives.payments) time = std::round(365 * time) / 365;
    }
    sort_distinct(shown);

    Dates dates(shown, margin_period);
    if (dates.times.size() * paths > limits::path_dates) {
        throw InputError(
            fmt::format("{} paths on {} dates take too much memory: lower --paths or --dates, so "
                        "that their product is at most {}",
                        paths, dates.times.size(), limits::path_dates));
    }
    if (dates.times.back() < last - (lives.payments ? 0.5 / 365 : same_time)) {
        warnings.push_back(
            fmt::format("its dates end before its last payment, in {:.3g} years, so EPE, CVA and "
                        "DVA leave out the rest",
                        last));
    }
    if (lives.has_stocks) {
        warnings.push_back(fmt::format("its stocks are held until its last date, at time {:.3g}",
                                       dates.times.back()));
    }
    return dates;
}

Needs::Needs(const Recording& recording, std::optional<double> steps_per_year)
    : streams(recording.streams.begin() + std::ssize(recording.spot_order) +
                  std::ssize(recording.rate_drivers),
              recording.streams.end()) {
    for (const EventTimes& event : recording.events) {
        if (!event.times.empty()) horizon = std::max(horizon, event.times.back());
    }
    Recording bare;
    bare.events = {{.times = {horizon}}};
    bare.stepping = recording.stepping;
    longest_step = horizon / std::max(make_grid(bare, steps_per_year).steps(), 1);
    if (!recording.rate_drivers.empty()) longest_step = std::min(longest_step, short_rate_step);

    for (const EventTimes& event : recording.events) {
        auto& list = stands_for_any_time(recording, event, horizon) ? loose_times : times;
        list.insert(list.end(), event.times.begin(), event.times.end());
        if (event.kind == EventTimes::Kind::continuous)
            longest_step = std::min(longest_step, monitoring_step);
    }
    for (const ir::Curve& curve : recording.inputs.curves) {
        if (curve.kind != ir::Curve::Kind::dated || recording.stepping.to_nodes)
            curve.append_kinks(times);
    }
    std::erase_if(times, [&](double time) { return time < 0 || time > horizon; });
}

std::vector<double> joint_times(std::span<const Needs* const> needs,
                                std::span<const double> dates) {
    std::set<double> anchors(dates.begin(), dates.end());
    for (const Needs* one : needs) {
        for (const double time : one->times) add_time(anchors, time);
    }
    for (const Needs* one : needs) {
        const std::vector<double>& loose = one->loose_times;
        if (!loose.empty()) add_time(anchors, loose.front());
        for (std::size_t i = 1; i < loose.size(); ++i) {
            const double next = i + 1 < loose.size() ? loose[i + 1] : one->horizon;
            add_time(anchors, loose[i], std::min(loose[i] - loose[i - 1], next - loose[i]) / 2);
        }
    }

    std::vector<const Needs*> by_horizon(needs.begin(), needs.end());
    std::sort(by_horizon.begin(), by_horizon.end(),
              [](const Needs* a, const Needs* b) { return a->horizon < b->horizon; });
    std::vector<double> times;
    double longest = limits::years;
    for (auto end = anchors.rbegin(); std::next(end) != anchors.rend(); ++end) {
        for (; !by_horizon.empty() && by_horizon.back()->horizon >= *end - same_time;
             by_horizon.pop_back()) {
            longest = std::min(longest, by_horizon.back()->longest_step);
        }
        const double length = *end - *std::next(end);
        const double steps = std::max(std::ceil(length / longest - 1e-6), 1.0);
        if (!(static_cast<double>(times.size()) + steps <= limits::steps)) {
            throw FieldError("expiry", fmt::format("its netting set needs more than {} time steps",
                                                   limits::steps));
        }
        for (int step = 0; step < static_cast<int>(steps); ++step)
            times.push_back(*end - length * (step / steps));
    }
    times.push_back(0);
    sort_distinct(times);
    return times;
}

int step_at(std::span<const double> times, double time) {
    const auto after = std::upper_bound(times.begin(), times.end(), time + same_time);
    return static_cast<int>(after - times.begin()) - 1;
}

}  // namespace ulam::exposure
