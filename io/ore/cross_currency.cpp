#include "io/ore/cross_currency.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/ore/assets.hpp"
#include "io/ore/leg_trades.hpp"
#include "io/ore/period_fit.hpp"

namespace ulam::io::ore {
namespace {

struct NotionalExchanges {
    bool at_start = false;
    bool at_end = false;
    bool as_it_falls = false;
};

NotionalExchanges exchanges_of(const LegData& leg) {
    if (leg.elements.sections("Notionals/Exchanges").empty()) return {};
    Elements flags = leg.elements.section("Notionals/Exchanges");
    return {flags.flag("NotionalInitialExchange", true), flags.flag("NotionalFinalExchange", true),
            flags.flag("NotionalAmortizingExchange", false)};
}

bool has_resets(const LegData& leg) {
    return !leg.elements.sections("Notionals/FXReset/*").empty();
}

/// The notional as ORE's trade writes it.
double principal_of(const LegData& leg) { return leg.notionals.front() / leg.scale; }

/// Refuses a leg unless it lends one amount from the first day of `other` to its last.
void require_plain_loan(LegData& leg, const LegData& other, const Market& market) {
    const std::vector<Date>& dates = leg.dates.accrual;
    const NotionalExchanges exchanges = exchanges_of(leg);
    // A first exchange that is past makes no difference.
    if (!exchanges.at_end || !(exchanges.at_start || dates.front() < market.date))
        throw NodeError(leg.elements.place(), "Notionals/Exchanges",
                        "must be at both ends of both legs, or at none");
    if (condensed(leg.notionals).size() > 1)
        throw NodeError(leg.elements.place(), "Notionals",
                        "change, which is not supported where they are exchanged");
    if (dates.front() != other.dates.accrual.front() || dates.back() != other.dates.accrual.back())
        refuse_element(leg.dates.place,
                       "must start and end with the other leg's, where notionals are exchanged");
    const Node lag = leg.elements.optional("NotionalPaymentLag");
    if (!lag.is_blank() && tenor_in(lag).count != 0) refuse_element(lag, "must be 0");
    // Without this calendar, ORE exchanges notionals on the accrual dates as they are.
    const Node calendar = leg.elements.optional("PaymentCalendar");
    const BusinessDays days = business_days_in(calendar);
    const Roll roll = roll_in(leg.elements.optional("PaymentConvention"), Roll::none);
    for (const Date date : has_resets(leg) ? dates : std::vector{dates.front(), dates.back()}) {
        if (days.rolled(date, roll) == date) continue;
        refuse_element(calendar, fmt::format("moves the exchange of notionals on {}, which is not "
                                             "supported",
                                             to_string(date)));
    }
}

void read_resets(const LegData& leg, const LegData& foreign, const Market& market) {
    Elements reset = leg.elements.section("Notionals/FXReset");
    if (leg.is_fixed() || leg.has_options() || has_resets(foreign))
        refuse_element(reset.place(), "is supported on one floating leg, with no cap or floor");
    if (const Node code = reset.required({"ForeignCurrency"});
        currency_in(code) != foreign.currency)
        refuse_element(code, "must be the other leg's Currency");
    if (std::abs(reset.positive("ForeignAmount") / principal_of(foreign) - 1) > 1e-12)
        refuse_element(reset.required({"ForeignAmount"}), "must be the other leg's Notional");
    // ORE no longer reads the last two.
    reset.ignore({"FXIndex", "FixingDays", "FixingCalendar"});
    // ORE fixes the rate for a period's start two business days earlier. Until then, that is worth
    // what the spot on the day is.
    for (std::size_t i = 1; i < leg.dates.paid.size(); ++i) {
        const Date start = leg.dates.accrual[i];
        if (leg.dates.calendars.front().advanced(start, -2) >= market.date ||
            leg.dates.paid[i] < market.date)
            continue;
        refuse_element(reset.place(),
                       fmt::format("has fixed the notional from {}, and a fixing before the "
                                   "period's start is not supported",
                                   to_string(start)));
    }
}

/// Whether a cross-currency swap has fields for all that the leg's coupons need.
bool has_plain_coupons(const LegData& leg) {
    const FloatingTerms& terms = leg.floating;
    return leg.scale == 1 && !leg.is_naked && terms.lookback_days == 0 && terms.lockout_days == 0 &&
           terms.averaging == Averaging::compound;
}

/// The legs whose coupons the swap holds: the fixed and the resetting ones, which have no other
/// place, and each further one that shares their periods.
std::vector<const LegData*> legs_held(std::span<const LegData> legs) {
    std::vector<const LegData*> held;
    for (const LegData& leg : legs) {
        if (!leg.is_fixed() && !has_resets(leg)) continue;
        if (!has_plain_coupons(leg))
            throw NodeError(leg.elements.place(), "FXReset",
                            "is not supported with a gearing, a lookback, a cutoff, an average or "
                            "a DayCounter that is not the index's");
        if (!held.empty() && held.front()->dates.frequency != leg.dates.frequency)
            refuse_element(leg.dates.place,
                           "must have the other leg's Tenor, where each is fixed or resets");
        held.push_back(&leg);
    }
    for (const LegData& leg : legs) {
        if (std::ranges::count(held, &leg) > 0 || !has_plain_coupons(leg)) continue;
        if (held.empty() || (held.front()->dates.frequency == leg.dates.frequency &&
                             find_periods(std::array{held.front()->dates, leg.dates})))
            held.push_back(&leg);
    }
    return held;
}

/// One side's fields. Without its coupons, a leg pays a fixed rate of 0.
struct LoanCoupons {
    std::string index = {};
    double spread = 0;
    std::optional<double> fixed_rate = {};
    std::optional<DayCount> day_count = {};
};

LoanCoupons loan_coupons(const LegData& leg, std::span<const LegData* const> held) {
    if (std::ranges::count(held, &leg) == 0)
        return {.fixed_rate = 0, .day_count = DayCount::act_360};
    if (leg.is_fixed()) return {.fixed_rate = leg.rate, .day_count = leg.day_count};
    return {leg.index, leg.rate};
}

void set_periods(std::span<const LegData* const> held, const LegDates& either,
                 CrossCurrencySwap& swap) {
    if (held.empty()) {
        swap.start = either.accrual.front();
        swap.expiry = either.accrual.back();
        swap.frequency = either.frequency;
        swap.roll = Roll::none;
        return;
    }
    std::vector<LegDates> dates;
    dates.reserve(held.size());
    for (const LegData* leg : held) dates.push_back(leg->dates);
    const PeriodFit fit = fit_periods(dates);
    static_cast<PeriodTerms&>(swap) = fit.terms;
    swap.start = fit.start;
    swap.expiry = fit.end;
    swap.frequency = dates.front().frequency;
}

}  // namespace

bool exchanges_notionals(std::span<const LegData> legs) {
    return std::ranges::any_of(legs, [](const LegData& leg) {
        const NotionalExchanges exchanges = exchanges_of(leg);
        return exchanges.at_start || exchanges.at_end || exchanges.as_it_falls || has_resets(leg);
    });
}

Translation cross_currency_swap_of(std::span<LegData> legs, const Market& market) {
    if (legs.size() != 2 || legs[0].currency == legs[1].currency || legs[0].side == legs[1].side)
        throw NodeError(legs.front().elements.place(), "Notionals/Exchanges",
                        "are supported only between a paid and a received leg in two currencies");
    // The second currency is the one that resets, or else the reporting one.
    const bool is_first_domestic =
        has_resets(legs[0]) || (!has_resets(legs[1]) && legs[0].currency == market.currency);
    LegData& domestic = legs[is_first_domestic ? 0 : 1];
    LegData& foreign = legs[is_first_domestic ? 1 : 0];
    require_plain_loan(legs[0], legs[1], market);
    require_plain_loan(legs[1], legs[0], market);

    CrossCurrencySwap swap;
    swap.underlying = foreign.currency + domestic.currency;
    swap.foreign = foreign.side;
    swap.notional_resets = has_resets(domestic);
    if (swap.notional_resets) read_resets(domestic, foreign, market);
    const std::vector<const LegData*> held = legs_held(legs);
    set_periods(held, domestic.dates, swap);

    const LoanCoupons ours = loan_coupons(domestic, held);
    swap.notional = principal_of(domestic);
    swap.index = ours.index;
    swap.spread = ours.spread;
    swap.fixed_rate = ours.fixed_rate;
    swap.fixed_day_count = ours.day_count;
    const LoanCoupons theirs = loan_coupons(foreign, held);
    swap.foreign_notional = principal_of(foreign);
    swap.foreign_index = theirs.index;
    swap.foreign_spread = theirs.spread;
    swap.foreign_fixed_rate = theirs.fixed_rate;
    swap.foreign_fixed_day_count = theirs.day_count;

    Translation result;
    result.trades.push_back({"", std::move(swap), 1, domestic.currency});
    for (std::size_t i = 0; i < legs.size(); ++i) {
        if (std::ranges::count(held, &legs[i]) == 0 && !legs[i].is_naked)
            add_coupons(legs[i], leg_ending(i), result);
    }
    return result;
}

}  // namespace ulam::io::ore
