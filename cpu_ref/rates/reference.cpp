#include <ql/pricingengines/blackformula.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/rates.hpp"
#include "cpu_ref/rates/calibration.hpp"
#include "cpu_ref/rates/rights.hpp"
#include "models/market/currencies.hpp"

namespace ulam::cpu_ref::quantlib_rates {
namespace {

Reference discounted(const CashFlows& flows, const CurveHandle& discount) {
    return {.value = present_value(flows, discount),
            .method = "discounted cash flows",
            .bias = rounding_of(flows, discount)};
}

/// `base` and so many times `other`, under the method of `other`.
Reference combined(const Reference& base, double times, Reference other) {
    if (!base.value || !other.value) return base.value ? other : base;
    other.value = *base.value + times * *other.value;
    other.bias = base.bias + std::abs(times) * other.bias;
    return other;
}

/// A bound on the relative error of the deviation of a coupon's growth. A night of weight w grows
/// by 1 + w·(exp(rδ) − 1), and taking that for exp(w·rδ) errs by about (1 − w)·rδ.
double deviation_error(const FloatingTerms& terms) {
    if (terms.averaging == Averaging::simple)
        throw std::domain_error("QuantLib has no Hull-White option on a simple average");
    const bool has_weights =
        terms.lockout_days > 0 || (terms.lookback_days > 0 && !terms.observation_shift);
    return has_weights ? 1e-3 : fit_error;
}

Reference value_of(const Swap& terms, Curves& curves) {
    const ProjectedIndex index = curves.index(terms.index);
    return discounted(swap_flows(terms, terms.expiry, index, curves.today(), ql::Date::minDate()),
                      curves.discount(index.terms.currency));
}

/// A period's growth, 1 + rate·years, is lognormal, so a caplet is a call on it.
template <int Sign>
Reference value_of(const CapOrFloor<Sign>& terms, Curves& curves) {
    const double error = deviation_error(terms);
    const ProjectedIndex index = curves.index(terms.index);
    const CurveHandle discount = curves.discount(index.terms.currency);
    const FloatingSchedule leg(terms, terms.start, terms.expiry, index, curves.today());
    std::optional<ShortRateModel> model;
    double value = 0;
    double bias = 0;
    for (std::size_t i = 0; i < leg.periods.size(); ++i) {
        if (leg.rules.paid(leg.periods.dates[i + 1]) < curves.today()) continue;
        const CashFlow coupon = floating_coupon(leg.periods, i, leg.rules,
                                                notional_in(terms.notional, i), 0, index, terms);
        const FloatingRate& rate = coupon.floating;
        if (!model && !rate.observations.empty())
            model.emplace(short_rate_of(index.terms.currency, curves));
        const double deviation = model ? std::sqrt(model->variance(rate)) : 0;
        const auto caplet = [&](double scale) {
            return coupon.accrued_notional / rate.years *
                   ql::blackFormula(Sign > 0 ? ql::Option::Call : ql::Option::Put,
                                    1 + terms.strike * rate.years, 1 + rate.rate * rate.years,
                                    scale * deviation, discount->discount(coupon.paid));
        };
        value += caplet(1);
        bias += std::abs(caplet(1 + error) - caplet(1)) + rounding_of({coupon}, discount);
    }
    return {.value = value, .method = "blackFormula on GsrProcess", .bias = bias};
}

Reference value_of(const Swaption& terms, Curves& curves) {
    const ProjectedIndex index = curves.index(terms.index);
    ql::Date expiry = resolve_date(terms.expiry, curves.today());
    if (const auto* tenor = std::get_if<Tenor>(&terms.expiry)) {
        expiry = to_quantlib(terms.calendar.value_or(index.terms.calendar))
                     .adjust(expiry, roll_of_tenor(*tenor));
    }
    if (expiry < curves.today()) return {.value = 0, .method = "expired"};
    const double error = deviation_error(terms);
    std::vector<ExerciseDay> days;
    for (const Date day : terms.exercises) {
        const ql::Date date = to_quantlib(day);
        if (curves.today() <= date && date < expiry) days.push_back({date, {}});
    }
    days.push_back({expiry, {}});
    const ql::Date deal = terms.exercises.empty() ? expiry : to_quantlib(terms.exercises.front());
    const CashFlows swap = swap_flows(terms, terms.swap_end, index, deal, days.front().date);
    for (ExerciseDay& day : days) {
        for (const CashFlow& flow : swap) {
            if (flow.accrual_start >= day.date) day.flows.push_back(&flow);
        }
    }
    Reference result = right_value(days, short_rate_of(index.terms.currency, curves),
                                   curves.discount(index.terms.currency));
    result.bias += error * result.value.value_or(0);
    return result;
}

Reference value_of(Bond terms, const std::string& currency, Curves& curves) {
    const bool is_icma = terms.fixed_day_count == DayCount::act_act;
    if (is_icma && terms.fixed_frequency.unit != Tenor::Unit::month)
        return no_reference("QuantLib's Actual/Actual (ICMA) needs periods of whole months");
    const Market& market = curves.market();
    terms.calendar = market.holidays.joined(terms.calendar.value_or(market.dates.calendar));
    const LegRules rules(terms, {}, Roll::none, 0);
    const Accruals periods(to_quantlib(terms.start), terms.expiry, terms.fixed_frequency, rules);
    const auto payment = [&](std::size_t period, const ql::Date& day, double repaid) -> CashFlow {
        const ql::Date start = periods.dates[period];
        const double years = is_icma ? periods.icma_years(start, day)
                                     : to_quantlib(terms.fixed_day_count).yearFraction(start, day);
        const double notional = notional_in(terms.notional, period);
        return {rules.paid(day), repaid + notional * terms.fixed_rate * years, notional};
    };
    CashFlows flows;
    for (std::size_t i = 0; i < periods.size(); ++i) {
        const double left = i + 1 < periods.size() ? notional_in(terms.notional, i + 1) : 0;
        flows.push_back(payment(i, periods.dates[i + 1], notional_in(terms.notional, i) - left));
    }
    const CurveHandle discount = curves.discount(currency);

    // By a call, the issuer pays the call price, and keeps the payments of periods still to end.
    std::map<ql::Date, CashFlow> repayments;
    std::vector<ExerciseDay> calls;
    for (const Date day : terms.calls) {
        const ql::Date date = to_quantlib(day);
        if (date < curves.today() || date >= periods.dates.back()) continue;
        const std::size_t period = periods.containing(date);
        CashFlow& repayment = repayments[date] =
            payment(period, date, terms.call_price * notional_in(terms.notional, period));
        repayment.amount = -repayment.amount;
        calls.push_back({date, {&repayment}});
        for (std::size_t i = period; i < flows.size(); ++i) calls.back().flows.push_back(&flows[i]);
    }
    if (calls.empty()) return discounted(flows, discount);
    Reference right = right_value(calls, short_rate_of(currency, curves), discount);
    right.bias += fit_error * right.value.value_or(0);
    return combined(discounted(flows, discount), -1, right);
}

/// A currency pair's spot, and the curves of its first and second currencies.
struct PairMarket {
    PairMarket(const std::string& name, Curves& curves) {
        const std::optional<CurrencyPair> pair = split_pair(name);
        if (!pair) throw std::invalid_argument(name + " is not a currency pair");
        spot = curves.currency(pair->base).fx / curves.currency(pair->quote).fx;
        foreign = curves.discount(pair->base);
        domestic = curves.discount(pair->quote);
    }

    [[nodiscard]] double forward(const ql::Date& date) const {
        return spot * foreign->discount(date) / domestic->discount(date);
    }
    /// In the second currency.
    [[nodiscard]] Reference value(const CashFlows& in_first, const CashFlows& in_second) const {
        return combined(discounted(in_second, domestic), spot, discounted(in_first, foreign));
    }

    double spot = 0;
    CurveHandle foreign;
    CurveHandle domestic;
};

CashFlow principal(const ql::Date& paid, double amount) { return {paid, amount, amount}; }

Reference value_of(const FxForward& terms, Curves& curves) {
    const ql::Date delivery = to_quantlib(terms.expiry);
    return PairMarket(terms.underlying, curves)
        .value({principal(delivery, terms.notional)},
               {principal(delivery, -terms.notional * terms.strike)});
}

/// One side of a cross-currency swap. Its `rate` is a spread if it has an index.
struct Loan {
    Loan(const std::string& index_name, double spread, std::optional<double> fixed_rate,
         std::optional<DayCount> fixed_day_count, Curves& curves)
        : index(index_name.empty() ? std::nullopt : std::optional(curves.index(index_name))),
          rate(fixed_rate.value_or(spread)),
          day_count(fixed_day_count.value_or(DayCount())) {}

    /// Lends the notional for one period. Where it does not change, the repayment and the next
    /// period's loan cancel.
    void lend(double notional, const Accruals& periods, std::size_t period, const LegRules& rules) {
        flows.push_back(principal(periods.dates[period], -notional));
        flows.push_back(index ? floating_coupon(periods, period, rules, notional, rate, *index, {})
                              : fixed_coupon(periods, period, rules, notional, rate, day_count));
        flows.push_back(principal(periods.dates[period + 1], notional));
    }

    std::optional<ProjectedIndex> index;
    double rate;
    DayCount day_count;
    CashFlows flows;
};

Reference value_of(const CrossCurrencySwap& terms, Curves& curves) {
    const Market& market = curves.market();
    const PairMarket pair(terms.underlying, curves);
    Loan foreign(terms.foreign_index, terms.foreign_spread, terms.foreign_fixed_rate,
                 terms.foreign_fixed_day_count, curves);
    Loan domestic(terms.index, terms.spread, terms.fixed_rate, terms.fixed_day_count, curves);
    Calendar calendar = market.holidays.joined(
        foreign.index || domestic.index ? Calendar() : market.dates.calendar);
    if (foreign.index) calendar = calendar.joined(foreign.index->terms.calendar);
    if (domestic.index) calendar = calendar.joined(domestic.index->terms.calendar);
    const LegRules rules(terms, calendar, Roll::modified_following, 0);
    const Accruals periods(to_quantlib(terms.start), terms.expiry, terms.frequency, rules);

    const Timeline closes(market.date, {.fixings = market.dates.fixings});
    const auto spot_on = [&](const ql::Date& date) {
        if (date > curves.today()) return pair.forward(date);
        return closes.fixed_level(terms.underlying, years_between(curves.today(), date), pair.spot);
    };
    const double sign = sign_of(terms.foreign);
    for (std::size_t i = 0; i < periods.size(); ++i) {
        if (rules.paid(periods.dates[i + 1]) < curves.today()) continue;
        const double notional = terms.notional_resets && i > 0
                                    ? terms.foreign_notional * spot_on(periods.dates[i])
                                    : terms.notional;
        foreign.lend(sign * terms.foreign_notional, periods, i, rules);
        domestic.lend(-sign * notional, periods, i, rules);
    }
    return pair.value(foreign.flows, domestic.flows);
}

Reference value_of_trade(const Trade& trade, const Market& market) {
    Curves curves(market);
    return std::visit(
        [&]<class Product>(Product terms) {
            if constexpr (std::derived_from<Product, PeriodTerms>) {
                if (terms.calendar) terms.calendar = market.holidays.joined(*terms.calendar);
            }
            if constexpr (std::is_same_v<Product, Bond>) {
                return value_of(terms, trade.currency, curves);
            } else if constexpr (RateProduct<Product>) {
                return value_of(terms, curves);
            } else {
                return no_reference("it is not a rate product");
            }
        },
        trade.terms);
}

}  // namespace
}  // namespace ulam::cpu_ref::quantlib_rates

namespace ulam::cpu_ref {

Reference rate_reference(const Trade& trade, const Market& market) {
    return attempt([&] { return quantlib_rates::value_of_trade(trade, market); });
}

}  // namespace ulam::cpu_ref
