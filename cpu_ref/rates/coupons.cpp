#include "cpu_ref/rates/coupons.hpp"

#include <ql/cashflows/couponpricer.hpp>
#include <ql/cashflows/iborcoupon.hpp>
#include <ql/cashflows/overnightindexedcoupon.hpp>

namespace ulam::cpu_ref::quantlib_rates {
namespace {

/// Today's fixing is projected unless it is given.
std::optional<double> given_fixing(const ProjectedIndex& index, const ql::Date& date) {
    const ql::Date today = ql::Settings::instance().evaluationDate();
    if (date > today) return std::nullopt;
    if (date < today) return index.terms.fixing(from_quantlib(date));
    return index.terms.find_fixing(from_quantlib(date));
}

/// What the index's curve makes of 1, less 1.
double projected_interest(const ProjectedIndex& index, const ql::Date& start, const ql::Date& end) {
    const CurveHandle curve = index.quantlib->forwardingTermStructure();
    return curve->discount(start) / curve->discount(end) - 1;
}

/// QuantLib's coupons observe from one business day of the index to another.
bool spans_business_days(const ProjectedIndex& index, const ql::Date& start, const ql::Date& end) {
    return index.quantlib->isValidFixingDate(start) && index.quantlib->isValidFixingDate(end);
}

FloatingRate ibor_rate(const ProjectedIndex& index, const ql::Date& start, const ql::Date& end) {
    ql::IborCoupon coupon(end, 1, start, end, index.terms.spot_lag, index.quantlib);
    const double years = coupon.accrualPeriod();
    if (const std::optional<double> fixing = given_fixing(index, coupon.fixingDate()))
        return {*fixing, years};
    constexpr bool indexed_coupon = false;
    coupon.setPricer(ql::ext::make_shared<ql::BlackIborCouponPricer>(
        ql::Handle<ql::OptionletVolatilityStructure>(), ql::BlackIborCouponPricer::Black76,
        ql::Handle<ql::Quote>(), indexed_coupon));
    const double rate = spans_business_days(index, start, end)
                            ? coupon.indexFixing()
                            : projected_interest(index, start, end) / years;
    return {rate, years, {{start, end}}, coupon.fixingDate()};
}

/// The days that one overnight rate is paid for, and the day on which that rate is fixed.
struct Night {
    ql::Date start;
    ql::Date end;
    ql::Date fixing;
};

std::vector<Night> nights_of(const ql::Calendar& calendar, const FloatingTerms& terms,
                             const ql::Date& start, const ql::Date& end) {
    const auto looked_back = [&](const ql::Date& date, bool applies) {
        const int days = applies ? static_cast<int>(terms.lookback_days) : 0;
        return calendar.advance(date, -days, ql::Days, ql::Unadjusted);
    };
    const ql::Date last = looked_back(end, terms.observation_shift);
    std::vector<Night> nights;
    for (ql::Date day = looked_back(start, terms.observation_shift); day < last;
         day = nights.back().end) {
        nights.push_back(
            {day, std::min(calendar.advance(day, 1, ql::Days), last),
             looked_back(calendar.adjust(day, ql::Preceding), !terms.observation_shift)});
    }
    QL_REQUIRE(!nights.empty(), "a period has no overnight rate");
    const std::size_t locked =
        std::min(static_cast<std::size_t>(terms.lockout_days), nights.size() - 1);
    for (std::size_t i = nights.size() - locked; i < nights.size(); ++i)
        nights[i].fixing = nights[i - 1].fixing;
    return nights;
}

FloatingRate overnight_rate(const ProjectedIndex& index, const FloatingTerms& terms,
                            const ql::Date& start, const ql::Date& end) {
    const ql::Calendar calendar = index.quantlib->fixingCalendar();
    const ql::DayCounter day_counter = index.quantlib->dayCounter();
    const std::vector<Night> nights = nights_of(calendar, terms, start, end);
    const bool compounds = terms.averaging == Averaging::compound;
    const bool observes_own_days =
        terms.lockout_days == 0 && (terms.lookback_days == 0 || terms.observation_shift);

    FloatingRate result = {.years =
                               day_counter.yearFraction(nights.front().start, nights.back().end)};
    double interest = 0;
    ql::TimeSeries<double> fixings;
    for (const Night& night : nights) {
        const double years = day_counter.yearFraction(night.start, night.end);
        double earned = 0;
        if (const std::optional<double> fixing = given_fixing(index, night.fixing)) {
            earned = *fixing * years;
            fixings[night.fixing] = *fixing;
        } else if (compounds && observes_own_days) {
            earned = projected_interest(index, night.start, night.end);
            result.observations.push_back({night.start, night.end});
        } else {
            const ql::Date matures = index.quantlib->maturityDate(night.fixing);
            earned = index.quantlib->forecastFixing(night.fixing) * years;
            result.observations.push_back(
                {night.fixing, matures, years / day_counter.yearFraction(night.fixing, matures)});
        }
        interest += compounds ? (1 + interest) * earned : earned;
    }
    result.rate = interest / result.years;

    // A shifted coupon is QuantLib's on the shifted dates.
    const ql::Date first = nights.front().start;
    const ql::Date last = nights.back().end;
    if (observes_own_days && spans_business_days(index, first, last)) {
        if (!fixings.empty()) index.quantlib->addFixings(fixings);
        // Telescopic dates save time, but make an average approximate, and QuantLib 1.29 repeats
        // some in a period that has a week or so left.
        const bool telescopic = compounds && result.observations.size() > 10;
        result.rate = ql::OvernightIndexedCoupon(
                          last, 1, first, last,
                          ql::ext::dynamic_pointer_cast<ql::OvernightIndex>(index.quantlib), 1, 0,
                          ql::Date(), ql::Date(), day_counter, telescopic,
                          compounds ? ql::RateAveraging::Compound : ql::RateAveraging::Simple)
                          .rate();
    }
    return result;
}

}  // namespace

FloatingRate floating_rate(const ProjectedIndex& index, const FloatingTerms& terms,
                           const ql::Date& start, const ql::Date& end) {
    return index.terms.is_overnight() ? overnight_rate(index, terms, start, end)
                                      : ibor_rate(index, start, end);
}

}  // namespace ulam::cpu_ref::quantlib_rates
