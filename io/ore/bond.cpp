#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/ore/period_fit.hpp"
#include "io/ore/rate_trades.hpp"
#include "models/rates/periods.hpp"

namespace ulam::io::ore {
namespace {

/// ORE discounts a bond on its own curve, and Ulam on its currency's.
void read_reference_curve(Elements& data, const std::string& currency, const Market& market,
                          std::vector<std::string>& warnings) {
    const Node name = data.optional("ReferenceCurveId");
    const auto other = std::ranges::find(market.currencies, currency, &Currency::name);
    const std::string& own = other == market.currencies.end() ? market.curve : other->curve;
    if (name.is_blank() || name.text == own) return;
    if (std::ranges::count(market.curves, name.text, &NamedCurve::name) > 0)
        refuse_element(name, fmt::format("is {}, but a bond is discounted at the `rate` of {}",
                                         in_quotes(name.text), currency));
    warnings.push_back(
        fmt::format("ReferenceCurveId: the market has no curve {}, so the bond is discounted at "
                    "the `rate` of {}",
                    in_quotes(name.text), currency));
}

/// ICMA's count sets a stub against a regular period. ORE measures that from the stub's rolled end,
/// and Ulam from the day that it rolled from, so the two agree only where no date rolls.
void require_unrolled_stubs(LegData& leg, const PeriodFit& fit, const Market& market) {
    if (leg.day_count != DayCount::act_act || leg.dates.roll == Roll::none) return;
    const Tenor frequency = leg.dates.frequency;
    const rates::Periods periods(fit.start, fit.end, frequency, fit.terms,
                                 market.holidays.joined(fit.terms.calendar.value_or(Calendar())),
                                 Roll::none, 0);
    const double regular = frequency.count / (frequency.unit == Tenor::Unit::month ? 12.0 : 365.0);
    for (const std::size_t i : {std::size_t{0}, periods.size() - 1}) {
        if (leg.dates.paid[i] < market.date ||
            std::abs(periods.icma_fraction(periods.start(i), periods.end(i)) - regular) < 1e-12)
            continue;
        refuse_element(leg.elements.required({"DayCounter"}),
                       "is ICMA's, which is supported with a stub only if the schedule's "
                       "Convention is Unadjusted");
    }
}

void read_calls(Elements calls, Bond& bond) {
    if (bond.payment_lag.value_or(0) != 0)
        refuse_element(calls.place(), "is not supported on a bond with a PaymentLag");
    calls.expect("Styles/Style", "Bermudan");
    calls.expect("PriceTypes/PriceType", "Clean");
    for (Elements& flag : calls.sections("IncludeAccruals/IncludeAccrual"))
        flag.expect_flag(".", true);
    bond.call_price = calls.constant("Prices/Price").value_or(1);
    bond.calls = schedule_in(calls.section("ScheduleData"));
    // Ulam's bond has no call on its last day, which matters only if it would repay less than par.
    const Date last = bond.calendar.value_or(Calendar())
                          .rolled(date_of(bond.expiry, bond.start), bond.roll.value_or(Roll::none));
    if (bond.call_price < 1 && bond.calls.back() >= last)
        refuse_element(calls.all("Prices/Price").front(),
                       "is below par for a call on the bond's last day, which is not supported");
}

}  // namespace

Translation translate_bond(Elements& data, const Market& market) {
    if (data.sections("LegData").empty())
        throw NodeError(data.place(), "LegData",
                        "is missing, and ORE's reference data is not read");
    const Node credit = data.optional("CreditCurveId");
    if (data.flag("CreditRisk", true) && !credit.is_blank())
        refuse_element(credit,
                       "is not supported: a bond is priced with no risk of default, which "
                       "a CreditRisk of false asks for");
    LegData leg = leg_in(data.section("LegData"), market, ActualActual::icma);
    leg.elements.expect("LegType", "Fixed");
    // The value is today's, and dirty, however the bond is quoted and settled.
    data.ignore({"IssuerId", "SecurityId", "SubType", "CreditGroup", "IssueDate", "SettlementDays",
                 "Calendar", "IncomeCurveId", "VolatilityCurveId", "PriceQuoteMethod",
                 "PriceQuoteBaseValue", "PriceType"});
    const PeriodFit fit = fit_periods({&leg.dates, 1}, market.holidays);
    require_unrolled_stubs(leg, fit, market);
    Bond bond;
    static_cast<PeriodTerms&>(bond) = fit.terms;
    bond.notional = condensed(leg.notionals);
    bond.fixed_rate = leg.rate;
    bond.fixed_frequency = leg.dates.frequency;
    bond.fixed_day_count = leg.day_count;
    bond.start = fit.start;
    bond.expiry = fit.end;

    Translation result;
    read_reference_curve(data, leg.currency, market, result.warnings);
    const Node held = data.optional("BondNotional");
    result.trades.push_back({"", std::move(bond),
                             sign_of(leg.side) * (held.is_blank() ? 1 : number_in(held)),
                             leg.currency});
    return result;
}

Translation translate_callable_bond(Elements& data, const Market& market) {
    Elements terms = data.section("BondData");
    Translation result = translate_bond(terms, market);
    if (!data.sections("PutData/*").empty())
        refuse_element(data.section("PutData").place(),
                       "is not supported: only the issuer's calls are");
    if (!data.sections("CallData/*").empty())
        read_calls(data.section("CallData"), std::get<Bond>(result.trades.front().terms));
    return result;
}

}  // namespace ulam::io::ore
