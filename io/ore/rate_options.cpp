#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/ore/cross_currency.hpp"
#include "io/ore/leg_trades.hpp"
#include "io/ore/rate_trades.hpp"
#include "io/ore/settlement.hpp"

namespace ulam::io::ore {
namespace {

/// Each premium to come is a bond with no coupon. `side` is 1 for the buyer.
void add_premium_bonds(Elements& holder, double side, const Market& market, Translation& result) {
    std::size_t count = 0;
    for (const Premium& premium : premiums_to_come(holder, market)) {
        const CurrencyUnit unit = currency_unit_in(premium.currency);
        const Date day = market.holidays.rolled(premium.paid.date, Roll::following);
        if (day != premium.paid.date)
            result.warnings.push_back(
                fmt::format("{}: {} is not a business day, so the payment is discounted from {}",
                            premium.paid.source.key, to_string(premium.paid.date), to_string(day)));
        Bond payment;
        payment.calendar.emplace();
        payment.notional = {std::abs(premium.amount) / unit.in_one};
        payment.start = day - Date::duration(1);
        payment.expiry = day;
        result.trades.push_back({premium_ending(count++), std::move(payment),
                                 premium.amount < 0 ? side : -side, unit.currency});
    }
}

/// The days on which the holder must decide, in order.
std::vector<Date> notice_days(Elements& option) {
    const Node style = option.required({"Style"});
    const bool is_bermudan = meaning_of<bool>(style, {{"European", false}, {"Bermudan", true}});
    std::vector<Date> days;
    for (const Node& day : option.all("ExerciseDates/ExerciseDate")) days.push_back(date_in(day));
    if (!option.sections("ExerciseSchedule/*").empty()) {
        const Elements schedule = option.section("ExerciseSchedule");
        if (!days.empty()) refuse_element(schedule.place(), "cannot be given with ExerciseDates");
        days = schedule_in(schedule);
    }
    if (days.empty()) throw NodeError(option.place(), "ExerciseDates/ExerciseDate", "is missing");
    if (!is_bermudan && days.size() > 1)
        refuse_element(style, fmt::format("is European, with {} days of exercise", days.size()));
    const Node notice = option.optional("NoticePeriod");
    const BusinessDays calendar = business_days_in(option.optional("NoticeCalendar"));
    const Roll roll = roll_in(option.optional("NoticeConvention"), Roll::none);
    std::set<Date> notices;
    for (const Date day : days) notices.insert(before_notice(day, notice, calendar, roll));
    return {notices.begin(), notices.end()};
}

Settlement swaption_settlement(Elements& option, Translation& result) {
    const Node settlement = option.required({"Settlement"});
    const bool is_physical = is_delivered(option, "Settlement", true);
    const Node method = option.optional("SettlementMethod");
    const bool is_at_par_yield = method.is_blank()
                                     ? !is_physical
                                     : meaning_of<bool>(method, {{"PhysicalOTC", false},
                                                                 {"PhysicalCleared", false},
                                                                 {"CollateralizedCashPrice", false},
                                                                 {"ParYieldCurve", true}});
    if (is_at_par_yield) {
        if (is_physical || same_word(option.required({"Style"}).text, "European"))
            throw NodeError(method.is_blank() ? settlement : method, "SettlementMethod",
                            "is ParYieldCurve, ORE's default for cash, and only "
                            "CollateralizedCashPrice or a delivery is priced here");
        result.warnings.emplace_back(
            "SettlementMethod: is ParYieldCurve, and the Bermudan pays the swap's value, as ORE "
            "prices it");
    }
    return is_physical ? Settlement::physical : Settlement::cash;
}

}  // namespace

Translation translate_cap_floor(Elements& data, const Market& market) {
    const double side = side_at(data, "LongShort");
    LegData leg = leg_in(data.section("LegData"), market);
    leg.elements.expect("LegType", "Floating");
    if (leg.has_options())
        throw NodeError(leg.elements.place(), "FloatingLegData",
                        "has Caps or Floors, which belong directly under CapFloorData");
    if (const auto cap = data.constant("Caps/Cap")) leg.cap = leg.strike_at(*cap);
    if (const auto floor = data.constant("Floors/Floor")) leg.floor = leg.strike_at(*floor);
    if (!leg.has_options()) throw NodeError(data.place(), "Caps", "is missing, and so is Floors");
    Translation result;
    add_cap(leg, side, "/cap", result);
    // A collar's buyer sells its floor.
    add_floor(leg, leg.cap ? -side : side, "/floor", result);
    drop_lone_ending(result);
    add_premium_bonds(data, side, market, result);
    return result;
}

Translation translate_swaption(Elements& data, const Market& market) {
    Elements option = data.section("OptionData");
    const std::vector<LegData> legs = legs_in(data, market);
    const bool is_fixed_first = legs.front().is_fixed();
    const LegData& fixed = is_fixed_first ? legs.front() : legs.back();
    const LegData& floating = is_fixed_first ? legs.back() : legs.front();
    if (legs.size() != 2 || !fixed.is_fixed() || floating.is_fixed() ||
        fixed.currency != floating.currency || floating.has_options() || exchanges_notionals(legs))
        refuse_element(legs.back().elements.place(),
                       "a swaption needs one fixed and one floating leg in one currency, with no "
                       "Caps, Floors or Exchanges");
    Swaption swaption;
    static_cast<Swap&>(swaption) = swap_of(fixed, floating);
    swaption.swap_end = swaption.expiry;

    std::vector<Date> days = notice_days(option);
    // As in ORE, a day that leaves no period to enter is no exercise.
    const Date last_start =
        std::max(fixed.dates.accrual.end()[-2], floating.dates.accrual.end()[-2]);
    while (days.size() > 1 && days.back() > last_start) days.pop_back();
    swaption.expiry = days.back();
    days.pop_back();
    swaption.exercises = std::move(days);

    Translation result;
    swaption.settlement = swaption_settlement(option, result);
    option.expect_flag("MidCouponExercise", false);
    option.expect("ExerciseFees/ExerciseFee", 0.0);
    // The legs say who pays fixed, and the others matter only to an American or after the expiry.
    option.ignore({"OptionType", "PayOffAtExpiry", "AutomaticExercise"});
    const double side = side_at(option, "LongShort");
    result.trades.push_back({"", std::move(swaption), side, fixed.currency});
    add_premium_bonds(option, side, market, result);
    return result;
}

}  // namespace ulam::io::ore
