// ORE's rate trades, against the same trades in Ulam's own fields.

#include <cmath>

#include "api/engine.hpp"
#include "tests/io/ore_files.hpp"

namespace ulam::io::test {
namespace {

constexpr std::string_view rates_market = R"({
  "date": "2027-01-04", "currency": "EUR", "rate": 0.02,
  "hull_white": {"mean_reversion": 0.03, "vol": 0.01},
  "currencies": [{"name": "USD", "rate": 0.04, "fx": 0.8}],
  "curves": [{"name": "EURIBOR6M", "rate": 0.026}, {"name": "EURIBOR3M", "rate": 0.023},
             {"name": "EUR-EONIA", "rate": 0.017}],
  "indices": [{"name": "EUR-EONIA", "currency": "EUR", "tenor": "1D", "day_count": "act/360",
               "calendar": "TARGET", "spot_lag": 0}]})";

/// `xml` with its first `from` changed.
std::string changed(std::string xml, std::string_view from, std::string_view to) {
    const std::size_t place = xml.find(from);
    BOOST_TEST_REQUIRE(place != std::string::npos, from);
    return xml.replace(place, from.size(), to);
}

/// `xml` with `entries` at the start of its first element called `name`.
std::string within(const std::string& xml, const std::string& name,
                   std::initializer_list<std::string> entries) {
    const std::string tag = '<' + name + '>';
    return changed(xml, tag, tag + elements(entries));
}

/// For four years from 2027-06-15, on a million euros.
std::string leg_xml(const std::string& type, bool pays, const std::string& tenor,
                    const std::string& terms) {
    return elements(
        {"LegData=" +
         elements({"LegType=" + type, pays ? "Payer=true" : "Payer=false", "Currency=EUR",
                   "Notionals/Notional=1000000", "PaymentConvention=F",
                   "ScheduleData/Rules=" + elements({"StartDate=2027-06-15", "EndDate=2031-06-15",
                                                     "Tenor=" + tenor, "Calendar=TARGET"})}) +
         terms});
}

std::string paid_fixed_leg() {
    return leg_xml("Fixed", true, "1Y",
                   elements({"DayCounter=30/360", "FixedLegData/Rates/Rate=0.03"}));
}

std::string floating_leg(const std::string& index = "EUR-EURIBOR-6M",
                         const std::string& tenor = "6M", bool pays = false) {
    return leg_xml("Floating", pays, tenor,
                   elements({"DayCounter=A360", "FloatingLegData/Index=" + index}));
}

std::string plain_swap() { return paid_fixed_leg() + floating_leg(); }

std::string exchanged(const std::string& leg) {
    return within(leg, "Notionals", {"Exchanges/NotionalFinalExchange=true"});
}

std::string dollar_leg(const std::string& tenor) {
    const std::string leg = floating_leg("USD-SOFR", tenor);
    return exchanged(within(changed(changed(leg, "EUR", "USD"), "1000000", "1200000"), "LegData",
                            {"PaymentCalendar=TARGET"}));
}

std::string swaption_xml(const std::string& style, std::initializer_list<std::string> entries) {
    return elements({"OptionData=" +
                     elements({"LongShort=Short", "Style=" + style, "Settlement=Physical"}) +
                     elements(entries)}) +
           plain_swap();
}

/// One of Ulam's trades, on the dates of `leg_xml`.
std::string own_trade(std::string_view type, std::string_view fields) {
    return fmt::format(R"({{"type": "{}", "start": "2027-06-15", "expiry": "2031-06-15", {}}})",
                       type, fields);
}

std::string own_swap(std::string_view more = R"("notional": 1e6)") {
    return own_trade(
        "swap",
        fmt::format(R"("index": "EURIBOR6M", "fixed": "pay", "fixed_rate": 0.03, {})", more));
}

/// In the reporting currency.
double value_of_rates(const Book& book) {
    BOOST_TEST_REQUIRE(book.refused.empty(), (book.refused.empty() ? "" : book.refused[0].message));
    Engine engine{{DeviceChoice::Kind::cpu}, 1};
    const auto outcomes = engine.price(book.trades, book.market, {}).valuation.trades;
    double value = 0;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
        if (const auto* fault = std::get_if<FieldError>(&outcomes[i])) throw FieldError(*fault);
        const Trade& trade = book.trades[i];
        value += trade.quantity * std::get<Price>(outcomes[i]).value *
                 (trade.currency == "USD" ? 0.8 : 1);
    }
    return value;
}

double ore_rates_value(const std::string& type, const std::string& data) {
    return value_of_rates(read(portfolio(type, data), rates_market));
}

/// ORE's trade must be worth what Ulam's `trades` are. Returns the ids of its parts.
std::string check_as_own(const std::string& type, const std::string& data,
                         const std::string& trades) {
    const Book book = read(portfolio(type, data), rates_market);
    const double expected = value_of_rates(read('[' + trades + ']', rates_market));
    BOOST_TEST(std::abs(expected) > 100, trades);
    BOOST_TEST(std::abs(value_of_rates(book) - expected) < 1e-6, trades);
    std::string ids;
    for (const Trade& trade : book.trades) ids += (ids.empty() ? "" : " ") + trade.id;
    return ids;
}

void check_refused_for(const std::string& element, const std::string& type,
                       const std::string& data) {
    check_starts(refusal(portfolio(type, data), rates_market), "book:4: " + element + ": ");
}

}  // namespace

BOOST_AUTO_TEST_CASE(an_ore_swap_is_ulams) {
    BOOST_TEST(check_as_own("Swap", plain_swap(), own_swap()) == "T");
    const Book book = read(portfolio("Swap", plain_swap()), rates_market);
    BOOST_TEST(book.extra(book.rows.at(0), "netting_set") == "bank");

    // ORE counts periods forward unless it is told otherwise, and Ulam backward.
    const std::string longer =
        changed(changed(plain_swap(), "2031-06-15", "2031-08-20"), "2031-06-15", "2031-08-20");
    check_as_own(
        "Swap", longer,
        changed(own_swap(R"("notional": 1e6, "stub": "short_back")"), "2031-06-15", "2031-08-20"));
    check_as_own("Swap", paid_fixed_leg() + floating_leg("EUR-EONIA", "1Y"),
                 changed(own_swap(R"("notional": 1e6, "fixed_day_count": "30/360")"), "EURIBOR6M",
                         "EUR-EONIA"));
}

BOOST_AUTO_TEST_CASE(a_paid_stub_and_a_break_do_not_change_an_ore_trade) {
    const std::string fixed = within(changed(paid_fixed_leg(), "2027-06-15", "2026-04-01"), "Rules",
                                     {"FirstDate=2026-08-20"});
    check_as_own("Bond", fixed,
                 changed(own_trade("bond", R"("notional": 1e6, "fixed_rate": 0.03,
        "fixed_frequency": "annually", "fixed_day_count": "30/360", "calendar": "TARGET",
        "roll": "modified_following", "stub": "short_back", "quantity": -1)"),
                         "2027-06-15", "2026-08-20"));
    check_refused_for("ScheduleData", "Bond", changed(fixed, "2026-08-20", "2027-01-20"));

    const Book book = read(changed(portfolio("Swap", plain_swap()), "</Trade>",
                                   elements({"TradeActions/TradeAction/Type=Break"}) + "</Trade>"),
                           rates_market);
    BOOST_TEST(value_of_rates(book) == ore_rates_value("Swap", plain_swap()));
    BOOST_TEST(warns(book, "TradeAction: the break is not used"));
}

BOOST_AUTO_TEST_CASE(an_ore_fx_swap_needs_no_volatility) {
    const std::string data =
        elements({"NearDate=2028-01-04", "NearBoughtCurrency=USD", "NearBoughtAmount=120",
                  "NearSoldCurrency=EUR", "NearSoldAmount=100", "FarDate=2029-01-03",
                  "FarBoughtAmount=101", "FarSoldAmount=125"});
    const Book book = read(portfolio("FxSwap", data), rates_market);
    BOOST_TEST_REQUIRE(book.trades.size() == 2U);
    BOOST_TEST(type_name(book.trades[0].terms) == "fx_forward");
    BOOST_TEST(value_of_rates(book) == 0.8 * (120 * std::exp(-0.04) - 125 * std::exp(-0.08)) -
                                           100 * std::exp(-0.02) + 101 * std::exp(-0.04),
               boost::test_tools::tolerance(1e-10));
}

BOOST_AUTO_TEST_CASE(ores_notionals_fall_by_list_by_date_or_by_rule) {
    const std::string falling = own_swap(R"("notional": [1e6, 1e6, 6e5, 2e5])");
    const std::string listed = changed(
        paid_fixed_leg(), "</Notionals>",
        elements({"Notional=1000000", "Notional=600000", "Notional=200000"}) + "</Notionals>");
    const std::string dated =
        changed(floating_leg(), "</Notionals>",
                R"(<Notional startDate="2029-06-15">600000</Notional>)"
                R"(<Notional startDate="2030-06-15">200000</Notional></Notionals>)");
    check_as_own("Swap", listed + dated, falling);
    const std::string rule =
        "Amortizations/AmortizationData=" + elements({"Type=RelativeToInitialNotional", "Value=0.4",
                                                      "StartDate=2029-06-01", "Frequency=1Y"});
    check_as_own("Swap", listed + within(floating_leg(), "LegData", {rule}), falling);
    check_refused_for("Notionals", "Swap", listed + floating_leg());
}

BOOST_AUTO_TEST_CASE(ores_overnight_terms_keep_ores_defaults) {
    const auto check_terms = [](std::initializer_list<std::string> entries,
                                const std::string& fields) {
        check_as_own(
            "Swap",
            paid_fixed_leg() + within(floating_leg("EUR-ESTER", "1Y"), "FloatingLegData", entries),
            changed(own_swap(R"("notional": 1e6, "fixed_day_count": "30/360", "payment_lag": 0, )" +
                             fields),
                    "EURIBOR6M", "ESTR"));
    };
    check_terms({"Lookback=5D"}, R"("lookback_days": 5, "observation_shift": true)");
    check_terms({"Lookback=5D", "ObservationShift=false"}, R"("lookback_days": 5)");
    check_terms({"FixingDays=3", "RateCutoff=2"}, R"("lookback_days": 3, "lockout_days": 2)");
    const std::string shifted =
        within(floating_leg("EUR-ESTER"), "FloatingLegData", {"Lookback=2D"});
    BOOST_TEST(warns(read(portfolio("Swap", shifted), rates_market), "Lookback: the shifted"));
    check_terms({"IsAveraged=true", "Spreads/Spread=0.001"},
                R"("averaging": "simple", "spread": 0.001)");
}

BOOST_AUTO_TEST_CASE(a_basis_swap_is_a_swap_for_each_leg) {
    const std::string other =
        changed(changed(own_swap(), "EURIBOR6M", "EURIBOR3M"), "pay", "receive");
    BOOST_TEST(check_as_own("Swap", floating_leg() + floating_leg("EUR-EURIBOR-3M", "3M", true),
                            own_swap() + ',' + other) == "T/leg1 T/leg2");
}

BOOST_AUTO_TEST_CASE(a_geared_and_capped_leg_is_a_swap_less_a_cap) {
    // min(2·L + 0.01, 0.07) = 2·(L + 0.005) − 2·max(L − 0.03, 0)
    const std::string geared =
        within(floating_leg(), "FloatingLegData",
               {"Gearings/Gearing=2", "Spreads/Spread=0.01", "Caps/Cap=0.07"});
    const std::string own =
        changed(own_swap(R"("notional": 2e6, "spread": 0.005)"), "0.03", "0.015") + ',' +
        own_trade("cap",
                  R"("index": "EURIBOR6M", "notional": 2e6, "strike": 0.03, "quantity": -1)");
    BOOST_TEST(check_as_own("Swap", paid_fixed_leg() + geared, own) == "T T/leg2/cap");

    // A day counts 1/365 and not 1/360.
    BOOST_TEST(ore_rates_value("Swap", changed(floating_leg(), "A360", "A365")) ==
                   ore_rates_value("Swap", floating_leg()) * 360 / 365,
               boost::test_tools::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(an_ore_collar_buys_the_cap_and_sells_the_floor) {
    const std::string bought = floating_leg() + elements({"LongShort=Long"});
    const std::string cap =
        own_trade("cap", R"("index": "EURIBOR6M", "notional": 1e6, "strike": 0.03)");
    const std::string floor =
        own_trade("floor", R"("index": "EURIBOR6M", "notional": 1e6, "strike": 0.01)");
    BOOST_TEST(check_as_own("CapFloor", bought + elements({"Floors/Floor=0.01"}), floor) == "T");
    BOOST_TEST(check_as_own("CapFloor", bought + elements({"Caps/Cap=0.03", "Floors/Floor=0.01"}),
                            cap + ',' + changed(floor, "{", R"({"quantity": -1, )")) ==
               "T/cap T/floor");

    const std::string free = bought + elements({"Caps/Cap=0.03"});
    const std::string premium = elements(
        {"Premiums/Premium=" + elements({"Amount=5000", "Currency=USD", "PayDate=2028-01-04"})});
    BOOST_TEST(ore_rates_value("CapFloor", free) - ore_rates_value("CapFloor", free + premium) ==
                   5000 * 0.8 * std::exp(-0.04),
               boost::test_tools::tolerance(1e-10));
}

BOOST_AUTO_TEST_CASE(an_ore_swaption_is_exercised_on_its_notice_days) {
    const auto own = [](std::string_view dates) {
        return fmt::format(R"({{"type": "swaption", "index": "EURIBOR6M", "notional": 1e6,
            "fixed": "pay", "fixed_rate": 0.03, "swap_start": "2027-06-15",
            "swap_end": "2031-06-15", "quantity": -1, {}}})",
                           dates);
    };
    const std::string european =
        swaption_xml("European", {"ExerciseDates/ExerciseDate=2027-06-11"});
    check_as_own("Swaption", european, own(R"("expiry": "2027-06-11")"));
    // The last day leaves nothing to enter.
    const std::string days =
        elements({"ExerciseDate=2028-06-15", "ExerciseDate=2029-06-15", "ExerciseDate=2031-06-15"});
    check_as_own("Swaption",
                 swaption_xml("Bermudan", {"ExerciseDates=" + days, "NoticePeriod=5D",
                                           "NoticeCalendar=TARGET"}),
                 own(R"("exercises": ["2028-06-08"], "expiry": "2029-06-08")"));

    const std::string cash = changed(european, "Physical", "Cash");
    check_refused_for("SettlementMethod", "Swaption", cash);
    check_as_own("Swaption",
                 within(cash, "OptionData", {"SettlementMethod=CollateralizedCashPrice"}),
                 own(R"("expiry": "2027-06-11", "settlement": "cash")"));
    check_refused_for("Style", "Swaption", changed(european, "European", "American"));
    check_refused_for("MidCouponExercise", "Swaption",
                      within(european, "OptionData", {"MidCouponExercise=true"}));
}

BOOST_AUTO_TEST_CASE(an_ore_bond_has_no_credit_risk_and_may_be_called) {
    const std::string bond = paid_fixed_leg() + elements({"SecurityId=X", "BondNotional=3"});
    const std::string own = own_trade("bond", R"("notional": 1e6, "fixed_rate": 0.03,
        "fixed_frequency": "annually", "fixed_day_count": "30/360", "calendar": "TARGET",
        "roll": "modified_following", "quantity": -3)");
    check_as_own("Bond", bond, own);
    const std::string risky = bond + elements({"CreditCurveId=X"});
    check_refused_for("CreditCurveId", "Bond", risky);
    check_as_own("Bond", risky + elements({"CreditRisk=false"}), own);
    check_refused_for("ReferenceCurveId", "Bond", bond + elements({"ReferenceCurveId=EUR-EONIA"}));
    check_refused_for("DayCounter", "Bond", changed(bond, "30/360", "ACT/ACT"));
    const std::string icma = changed(bond, "30/360", "ActActICMA");
    check_as_own("Bond", icma, changed(own, "30/360", "act/act"));
    check_refused_for("DayCounter", "Bond", changed(icma, "2031-06-15", "2031-08-20"));

    const std::string callable = elements(
        {"BondData=" + bond, "CallData=" + elements({"ScheduleData/Dates/Dates/Date=2029-06-15",
                                                     "Styles/Style=Bermudan", "Prices/Price=1.01",
                                                     "IncludeAccruals/IncludeAccrual=true"})});
    check_as_own("CallableBond", callable,
                 changed(own, "{", R"({"calls": ["2029-06-15"], "call_price": 1.01, )"));
    check_refused_for("Style", "CallableBond", changed(callable, "Bermudan", "American"));
    check_refused_for("Price", "CallableBond",
                      changed(changed(callable, "1.01", "0.99"), "2029-06-15", "2031-06-16"));
    check_refused_for("CallData", "CallableBond", within(callable, "LegData", {"PaymentLag=2"}));
    check_refused_for("PutData", "CallableBond", callable + elements({"PutData/Prices/Price=1"}));
}

BOOST_AUTO_TEST_CASE(an_ore_swap_in_two_currencies_exchanges_its_notionals) {
    const auto own = [](std::string_view fields) {
        return own_trade("cross_currency_swap",
                         fmt::format(R"("underlying": "USDEUR", "calendar": "TARGET",
            "foreign": "receive", "foreign_notional": 1.2e6, "notional": 1e6, {})",
                                     fields));
    };
    const std::string fixed = exchanged(paid_fixed_leg());
    const std::string annual =
        R"("frequency": "annually", "fixed_rate": 0.03, "fixed_day_count": "30/360", )";
    BOOST_TEST(check_as_own("CrossCurrencySwap", fixed + dollar_leg("1Y"),
                            own(annual + R"("foreign_index": "SOFR")")) == "T");
    // On its own discount curve, a loan at the overnight rate is worth nothing at any frequency.
    BOOST_TEST(check_as_own("Swap", fixed + dollar_leg("3M"),
                            own(annual + R"("foreign_index": "SOFR")")) == "T T/leg2");

    const std::string resetting =
        within(exchanged(floating_leg("EUR-EURIBOR-6M", "6M", true)), "Notionals",
               {"FXReset=" + elements({"ForeignCurrency=USD", "ForeignAmount=1200000"})});
    check_as_own("Swap", dollar_leg("6M") + resetting,
                 own(R"("frequency": "semiannually", "index": "EURIBOR6M", "foreign_index": "SOFR",
                        "notional_resets": true)"));
    check_refused_for("ForeignAmount", "Swap",
                      dollar_leg("6M") + changed(resetting, "1200000", "1300000"));
    check_refused_for("Notionals/Exchanges", "Swap", paid_fixed_leg() + dollar_leg("1Y"));
}

BOOST_AUTO_TEST_CASE(what_an_ore_leg_has_and_ulams_lacks_is_refused_by_name) {
    const auto check_added = [](const std::string& element, const std::string& parent,
                                const std::string& entry) {
        check_refused_for(element, "Swap",
                          paid_fixed_leg() + within(floating_leg(), parent, {entry}));
    };
    check_added("IsInArrears", "FloatingLegData", "IsInArrears=true");
    check_added("FixingDays", "FloatingLegData", "FixingDays=0");
    check_added("HasSubPeriods", "FloatingLegData", "HasSubPeriods=true");
    check_added("Gearing", "FloatingLegData", "Gearings/Gearing=-1");
    check_added("HistoricalFixings/Fixing", "FloatingLegData", "HistoricalFixings/Fixing=0.01");
    check_added("PaymentLag", "LegData", "PaymentLag=2");
    check_added("Indexing/Index", "LegData", "Indexings/Indexing/Index=EQ-ACME");
    check_added("ScheduleData", "Rules", "FirstDate=2027-08-02");

    const auto check_changed = [](const std::string& element, std::string_view from,
                                  std::string_view to) {
        check_refused_for(element, "Swap", changed(plain_swap(), from, to));
    };
    check_changed("LegType", ">Floating<", ">CMS<");
    check_changed("Index", "EUR-EURIBOR-6M", "EUR-LIBOR-6M");
    check_changed("Index", "EUR-EURIBOR-6M", "USD-SOFR");
    check_changed("DayCounter", "A360", "30E/360");
    check_changed("DayCounter", "2027-06-15", "2029-02-28");
    check_changed("Rate", "</Rates>", "<Rate>0.04</Rate></Rates>");
    check_changed("ScheduleData", "2031-06-15", "2032-06-15");
    check_refused_for("PaymentConvention", "Swap",
                      within(changed(paid_fixed_leg(), ">F<", ">P<"), "Rules", {"Convention=U"}) +
                          floating_leg());
    check_refused_for("LegData", "Swap", paid_fixed_leg());
}

}  // namespace ulam::io::test
