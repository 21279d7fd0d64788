#include "io/ore/period_fit.hpp"

#include <algorithm>

#include "models/base/limits.hpp"
#include "models/rates/periods.hpp"

namespace ulam::io::ore {
namespace {

enum class Compared : std::uint8_t { accruals, payments_too };

bool gives_days_of(const PeriodFit& fit, const Calendar& calendar, const LegDates& leg,
                   Compared compared) {
    const rates::Periods periods(fit.start, fit.end, leg.frequency, fit.terms, calendar, Roll::none,
                                 0);
    if (periods.size() != leg.paid.size()) return false;
    if (periods.start(0) != leg.accrual.front() && !leg.regular_start) return false;
    for (std::size_t i = 0; i < periods.size(); ++i) {
        if (periods.end(i) != leg.accrual[i + 1]) return false;
        if (compared == Compared::payments_too && periods.paid(periods.end(i)) != leg.paid[i])
            return false;
    }
    return true;
}

/// Tries each stub on `fit`, which has its calendar, roll and ends.
std::optional<PeriodFit> with_some_stub(PeriodFit fit, const Calendar& calendar,
                                        std::span<const LegDates> legs, Compared compared) {
    const Roll roll = fit.terms.roll.value_or(Roll::none);
    if (calendar.rolled(fit.start, roll) >= legs.front().accrual.back() ||
        calendar.rolled(fit.end, roll) != legs.front().accrual.back())
        return std::nullopt;
    const auto fits = [&](const LegDates& leg) {
        return gives_days_of(fit, calendar, leg, compared);
    };
    for (const bool end_of_month : {false, true}) {
        fit.terms.end_of_month = end_of_month;
        for (const Stub stub :
             {Stub::short_front, Stub::short_back, Stub::long_front, Stub::long_back}) {
            fit.terms.stub = stub;
            if (std::ranges::all_of(legs, fits)) return fit;
        }
    }
    return std::nullopt;
}

std::optional<PeriodFit> search_periods(std::span<const LegDates> legs, const Calendar& holidays,
                                        Compared compared) {
    for (const LegDates& leg : legs) {
        if ((leg.accrual.back() - leg.accrual.front()).count() > 365 * limits::years)
            refuse_element(leg.place, "spans more than 200 years");
        const std::pair<Date, Date> ends[] = {{leg.start, leg.end},
                                              {leg.accrual.front(), leg.accrual.back()},
                                              {leg.regular_start.value_or(leg.start), leg.end}};
        for (const Calendar& calendar : leg.calendars) {
            for (const Roll roll : {leg.roll, Roll::none}) {
                for (const auto& [start, end] : ends) {
                    PeriodFit fit = {{}, start, end};
                    fit.terms.calendar = calendar;
                    fit.terms.roll = roll;
                    fit.terms.payment_lag = leg.payment_lag;
                    if (auto found = with_some_stub(fit, holidays.joined(calendar), legs, compared))
                        return found;
                }
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<PeriodFit> find_periods(std::span<const LegDates> legs, const Calendar& holidays) {
    return search_periods(legs, holidays, Compared::payments_too);
}

PeriodFit fit_periods(std::span<const LegDates> legs, const Calendar& holidays) {
    if (const auto fit = find_periods(legs, holidays)) return *fit;
    for (const LegDates& leg : legs) {
        if (!search_periods({&leg, 1}, holidays, Compared::accruals))
            refuse_element(leg.place,
                           "is not supported: its dates must be regular but for one stub, and all "
                           "roll by one Convention");
        if (!find_periods({&leg, 1}, holidays))
            throw NodeError(leg.place, "PaymentConvention",
                            "with the PaymentCalendar and PaymentLag, gives days that are not "
                            "supported: a period's end must roll to the following business day of "
                            "the schedule's Calendar, and then lag by that calendar");
    }
    if (!search_periods(legs, holidays, Compared::accruals))
        refuse_element(legs.back().place,
                       "is not supported: both legs need the same start, end, Calendar, Convention "
                       "and kind of stub");
    throw NodeError(legs.back().place, "PaymentLag",
                    "or the PaymentCalendar differs between the legs, which is not supported");
}

}  // namespace ulam::io::ore
