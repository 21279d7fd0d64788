#include <fmt/format.h>

#include <algorithm>

#include "io/ore/period_fit.hpp"
#include "io/ore/rate_trades.hpp"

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

void read_calls(Elements calls, Bond& bond) {
    calls.expect("Styles/Style", "Bermudan");
    calls.expect("PriceTypes/PriceType", "Clean");
    for (Elements& flag : calls.sections("IncludeAccruals/IncludeAccrual"))
        flag.expect_flag(".", true);
    bond.call_price = calls.constant("Prices/Price").value_or(1);
    bond.calls = schedule_in(calls.section("ScheduleData"));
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
