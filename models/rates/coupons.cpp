#include "models/rates/coupons.hpp"

#include <algorithm>

namespace ulam::rates {
namespace {

std::optional<double> known_fixing(const RateIndex& index, Date date, const Viewpoint& view) {
    if (date < view.today) return index.fixing(date);
    return date == view.today && !view.projects_today ? index.find_fixing(date) : std::nullopt;
}

/// An IBOR rate is the forward over the coupon's own period, a stub's too.
void observe_ibor(const Coupon& coupon, const RateIndex& index, const Viewpoint& view, Flow& flow) {
    const Date fixed_on = index.calendar.advanced(
        index.spot_lag == 0 ? index.calendar.rolled(coupon.start, Roll::preceding) : coupon.start,
        -index.spot_lag);
    if (const std::optional<double> rate = known_fixing(index, fixed_on, view)) {
        flow.sure +=
            coupon.notional * *rate * year_fraction(index.day_count, coupon.start, coupon.end);
        return;
    }
    flow.sure -= coupon.notional;
    flow.units = coupon.notional;
    flow.start = view.day(coupon.start);
    flow.end = view.day(coupon.end);
    flow.fixing = view.day(fixed_on);
}

void observe_nights(const Coupon& coupon, const RateIndex& index, const FloatingTerms& terms,
                    const Viewpoint& view, Flow& flow, std::vector<Night>& nights) {
    const Calendar& calendar = index.calendar;
    const auto accrual = [&](Date from, Date until) {
        return year_fraction(index.day_count, from, until);
    };
    const int lookback = static_cast<int>(terms.lookback_days);
    const int shift = terms.observation_shift ? lookback : 0;
    const Date first = calendar.advanced(coupon.start, -shift);
    const Date last = calendar.advanced(coupon.end, -shift);
    require(first < last, "observation_shift", "leaves a period no business day");
    const bool is_compounded = terms.averaging == Averaging::compound;
    const bool telescopes = is_compounded && lookback == shift && terms.lockout_days == 0;
    const Date locked =
        terms.lockout_days == 0
            ? last
            : std::max(calendar.advanced(last, -1 - static_cast<int>(terms.lockout_days)), first);

    double growth = 1;
    flow.first_night = static_cast<std::uint32_t>(nights.size());
    for (Date day = first; day < last;) {
        const Date observed = calendar.advanced(
            calendar.rolled(std::min(day, locked), Roll::preceding), shift - lookback);
        const std::optional<double> rate = known_fixing(index, observed, view);
        if (!rate && telescopes) {
            flow.start = view.day(day);
            flow.end = view.day(last);
            break;
        }
        const Date next = std::min(calendar.advanced(day, 1), last);
        if (rate) {
            growth += (is_compounded ? growth : 1) * *rate * accrual(day, next);
        } else {
            const Date ends = calendar.advanced(observed, 1);
            nights.push_back(
                {view.day(observed), view.day(ends), accrual(day, next) / accrual(observed, ends)});
            if (flow.night_count++ == 0) flow.start = view.day(observed);
            flow.end = view.day(ends);
        }
        day = next;
    }
    flow.fixing = flow.end;
    const double scale = coupon.notional * accrual(coupon.start, coupon.end) / accrual(first, last);
    if (flow.end > flow.start) flow.units = scale * (is_compounded ? growth : 1);
    flow.sure += scale * (growth - 1) - flow.units;
}

}  // namespace

void add_floating_coupon(const Coupon& coupon, const RateIndex& index, const FloatingTerms& terms,
                         const Viewpoint& view, Leg& leg) {
    Flow flow = {.pay = view.day(coupon.paid),
                 .entry = view.day(coupon.start),
                 .sure = coupon.notional * coupon.spread *
                         year_fraction(index.day_count, coupon.start, coupon.end)};
    if (index.is_overnight()) {
        leg.averaging = terms.averaging;
        observe_nights(coupon, index, terms, view, flow, leg.nights);
    } else {
        constexpr std::string_view cause = "is for an overnight index";
        require(terms.lookback_days == 0, "lookback_days", cause);
        require(terms.lockout_days == 0, "lockout_days", cause);
        require(terms.averaging == Averaging::compound, "averaging", cause);
        observe_ibor(coupon, index, view, flow);
    }
    leg.flows.push_back(flow);
}

}  // namespace ulam::rates
