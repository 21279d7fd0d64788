#include "models/rates/periods.hpp"

#include <algorithm>

#include "models/base/limits.hpp"

namespace ulam::rates {
namespace {

bool stays_on_month_ends(Date date, Tenor step, const PeriodTerms& terms,
                         const Calendar& calendar) {
    return terms.end_of_month && step.unit == Tenor::Unit::month &&
           date >= calendar.rolled(last_of_month(date), Roll::preceding);
}

bool is_at_the_front(Stub stub) { return stub == Stub::short_front || stub == Stub::long_front; }

}  // namespace

Periods::Periods(Date start, Date end, Tenor frequency, const PeriodTerms& terms, Calendar calendar,
                 Roll usual_roll, int usual_lag)
    : calendar_(std::move(calendar)),
      roll_(terms.roll.value_or(usual_roll)),
      lag_(static_cast<int>(terms.payment_lag.value_or(usual_lag))),
      frequency_(frequency),
      anchor_(is_at_the_front(terms.stub) ? end : start),
      keeps_month_ends_(stays_on_month_ends(anchor_, frequency, terms, calendar_)) {
    const Date first = calendar_.rolled(start, roll_);
    const Date last = calendar_.rolled(end, roll_);
    require(first < last, "expiry", "is not after the start");
    require((last - first).count() <= 365.25 * limits::years, "expiry",
            "is more than 200 years after the start");
    const bool is_backward = is_at_the_front(terms.stub);
    const Date far_end = is_backward ? first : last;
    dates_ = {is_backward ? last : first};
    for (int count = 1;; ++count) {
        const Date date = calendar_.rolled(regular(is_backward ? -count : count), roll_);
        if (is_backward ? date > first : date < last) {
            if (date != dates_.back()) dates_.push_back(date);
            continue;
        }
        const bool is_long = terms.stub == Stub::long_front || terms.stub == Stub::long_back;
        if (is_long && date != far_end && dates_.size() > 1) dates_.pop_back();
        break;
    }
    dates_.push_back(far_end);
    if (is_backward) std::ranges::reverse(dates_);
}

Date Periods::regular(int periods) const {
    const Date date = after(anchor_, frequency_, periods);
    return keeps_month_ends_ && periods != 0 ? last_of_month(date) : date;
}

std::size_t Periods::containing(Date date) const {
    return std::upper_bound(dates_.begin() + 1, dates_.end() - 1, date) - dates_.begin() - 1;
}

double Periods::icma_fraction(Date from, Date until) const {
    const double years = frequency_.count / (frequency_.unit == Tenor::Unit::month ? 12.0 : 365.0);
    const auto boundary = [&](int count) { return calendar_.rolled(regular(count), roll_); };
    int count = static_cast<int>(static_cast<double>((from - anchor_).count()) / (365.25 * years));
    while (boundary(count) > from) --count;
    double fraction = 0;
    for (; boundary(count) < until; ++count) {
        const Date first = boundary(count);
        const Date last = boundary(count + 1);
        const auto inside = (std::min(until, last) - std::max(from, first)).count();
        if (inside > 0)
            fraction +=
                years * static_cast<double>(inside) / static_cast<double>((last - first).count());
    }
    return fraction;
}

Date end_of_leg(const DateOrTenor& end, Date start, const PeriodTerms& terms,
                const Calendar& calendar) {
    const Date date = date_of(end, start);
    const auto* tenor = std::get_if<Tenor>(&end);
    return tenor && stays_on_month_ends(start, *tenor, terms, calendar) ? last_of_month(date)
                                                                        : date;
}

}  // namespace ulam::rates
