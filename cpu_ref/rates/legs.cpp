#include "cpu_ref/rates/legs.hpp"

#include <cmath>

namespace ulam::cpu_ref::quantlib_rates {
namespace {

ql::Date start_of_leg(const std::optional<DateOrTenor>& start, const ProjectedIndex& index,
                      const ql::Date& deal, const LegRules& rules) {
    const ql::Date spot = rules.calendar.adjust(index.spot(deal));
    return start ? resolve_date(*start, spot) : spot;
}

Tenor usual_frequency(const rates::RateIndex& index) {
    return index.is_overnight() ? Tenor::years(1) : index.tenor;
}

}  // namespace

double present_value(const CashFlows& flows, const CurveHandle& discount) {
    double value = 0;
    for (const CashFlow& flow : flows) {
        if (flow.paid >= discount->referenceDate())
            value += flow.amount * discount->discount(flow.paid);
    }
    return value;
}

double rounding_of(const CashFlows& flows, const CurveHandle& discount) {
    CashFlows notionals;
    for (const CashFlow& flow : flows) notionals.push_back({flow.paid, std::abs(flow.notional)});
    return 1e-12 * present_value(notionals, discount);
}

double notional_in(const std::vector<double>& notionals, std::size_t period) {
    return notionals.at(notionals.size() == 1 ? 0 : period);
}

CashFlow fixed_coupon(const Accruals& periods, std::size_t period, const LegRules& rules,
                      double notional, double rate, DayCount day_count) {
    const ql::Date start = periods.dates[period];
    const ql::Date end = periods.dates[period + 1];
    const double accrued = notional * to_quantlib(day_count).yearFraction(start, end);
    return {rules.paid(end), accrued * rate, notional, start, accrued};
}

CashFlow floating_coupon(const Accruals& periods, std::size_t period, const LegRules& rules,
                         double notional, double spread, const ProjectedIndex& index,
                         const FloatingTerms& terms) {
    CashFlow flow = fixed_coupon(periods, period, rules, notional, spread, index.terms.day_count);
    flow.floating = floating_rate(index, terms, periods.dates[period], periods.dates[period + 1]);
    flow.amount += flow.accrued_notional * flow.floating.rate;
    return flow;
}

FloatingSchedule::FloatingSchedule(const FloatingTerms& terms,
                                   const std::optional<DateOrTenor>& given_start,
                                   const DateOrTenor& end, const ProjectedIndex& index,
                                   const ql::Date& deal)
    : rules(terms, index.terms.calendar, Roll::modified_following, index.terms.payment_lag),
      start(start_of_leg(given_start, index, deal, rules)),
      periods(start, end, terms.float_frequency.value_or(usual_frequency(index.terms)), rules) {}

CashFlows swap_flows(const Swap& terms, const DateOrTenor& end, const ProjectedIndex& index,
                     const ql::Date& deal, const ql::Date& first_start) {
    const ql::Date today = ql::Settings::instance().evaluationDate();
    const FloatingSchedule floating(terms, terms.start, end, index, deal);
    const LegRules& rules = floating.rules;
    const Accruals fixed(floating.start, end, terms.fixed_frequency, rules);
    const auto is_wanted = [&](const Accruals& periods, std::size_t period) {
        return periods.dates[period] >= first_start &&
               rules.paid(periods.dates[period + 1]) >= today;
    };
    const double sign = sign_of(terms.fixed);
    CashFlows flows;
    for (std::size_t i = 0; i < fixed.size(); ++i) {
        if (!is_wanted(fixed, i)) continue;
        flows.push_back(fixed_coupon(fixed, i, rules, sign * notional_in(terms.notional, i),
                                     terms.fixed_rate,
                                     terms.fixed_day_count.value_or(index.terms.fixed_day_count)));
    }
    for (std::size_t i = 0; i < floating.periods.size(); ++i) {
        if (!is_wanted(floating.periods, i)) continue;
        const double notional =
            notional_in(terms.notional, fixed.containing(floating.periods.dates[i]));
        flows.push_back(floating_coupon(floating.periods, i, rules, -sign * notional, terms.spread,
                                        index, terms));
    }
    return flows;
}

}  // namespace ulam::cpu_ref::quantlib_rates
