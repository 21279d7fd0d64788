// Scripts that read rates, against the built-in rate products.

#include "tests/script/rate_desk.hpp"

namespace ulam::test {
namespace {

constexpr const char* sure_curves =
    "'rate': [{'time': 0.3, 'rate': 0.04}, {'time': 6.5, 'rate': 0.033}], "
    "'currencies': [{'name': 'EUR', 'rate': 0.02, 'fx': 1.1}], "
    "'curves': [{'name': 'EURIBOR6M', 'rate': 0.024}]";

constexpr const char* cap =
    "'type': 'cap', 'index': 'SOFR', 'notional': 100, 'strike': 0.035, 'start': '2027-01-06', "
    "'expiry': '2029-07-06', 'float_frequency': 'quarterly', 'payment_lag': 0";
constexpr const char* cap_script =
    "on quarterly: pay 100 * accrual(SOFR) * max(compounded(SOFR) - 3.5%, 0) end";

constexpr const char* swap =
    "'type': 'swap', 'index': 'SOFR', 'notional': 100, 'fixed': 'pay', 'fixed_rate': 0.03, "
    "'start': '2026-10-06', 'expiry': '2028-10-06'";
constexpr const char* swap_script =
    "on annually: pay 100 * accrual(SOFR) * (compounded(SOFR) - 3%) end";
constexpr const char* swap_dates =
    "'start': '2026-10-06', 'expiry': '2028-10-06', 'payment_lag': 2";

constexpr const char* swaption =
    "'type': 'swaption', 'index': 'EURIBOR6M', 'notional': 100, 'fixed': 'pay', 'fixed_rate': "
    "0.03, "
    "'expiry': '2030-01-04', 'swap_end': '7Y'";
constexpr const char* swaption_script =
    "on expiry: pay 100 * annuity(EURIBOR6M, 7Y) * max(swap_rate(EURIBOR6M, 7Y) - 3%, 0) end";

/// On the example market: quoted curves, a basis, and a model that is fitted to swaptions.
struct QuotedDesk : RateDesk {
    QuotedDesk() {
        source.market = "data/rates/market.json";
        source.fixings = "data/rates/fixings.csv";
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(scripted_rates, QuotedDesk)

BOOST_AUTO_TEST_CASE(a_cap_on_compounded_rates) {
    settings.greeks = Greeks::usual;
    const Price built_in = exactly(cap);
    const Price found = script(
        cap_script, "'start': '2027-01-06', 'expiry': '2029-07-06', 'roll': 'modified_following'");
    check_near(found, built_in.value, 0.005);
    for (const SensitivityKey& key : {SensitivityKey{"normal_vega", "USD"}, {"rho"}})
        check_greek(found, built_in, key);
}

BOOST_AUTO_TEST_CASE(a_swaption_with_a_basis_has_the_same_risk_to_each_quote) {
    settings.greeks = Greeks::first;
    const Price built_in = exactly(swaption);
    const Price found = script(swaption_script, "'expiry': '2030-01-04'");
    BOOST_TEST(found.currency == "EUR");
    check_near(found, built_in.value, 0.002);
    int checked = 0;
    for (const Sensitivity& one : built_in.greeks.value().list) {
        if (one.key.name == "theta" || std::abs(one.value) < 0.5) continue;
        check_greek(found, built_in, one.key);
        checked += one.key.name == "rho_by_quote" ? 1 : 0;
    }
    BOOST_TEST(checked >= 6);
}

BOOST_AUTO_TEST_CASE(a_bermudan_swaption) {
    const Price found = script(
        "holder may exercise on 2028-01-04 for 100 * annuity(SOFR, 3Y) * (swap_rate(SOFR, 3Y) - "
        "4%) "
        "holder may exercise on 2029-01-04 for 100 * annuity(SOFR, 2Y) * (swap_rate(SOFR, 2Y) - "
        "4%)",
        "'expiry': '2029-01-04'");
    const Price built_in = exactly(
        "'type': 'swaption', 'index': 'SOFR', 'notional': 100, 'fixed': 'pay', 'fixed_rate': 0.04, "
        "'exercises': ['2028-01-04'], 'expiry': '2029-01-04', 'swap_start': '2028-01-06', "
        "'swap_end': '2031-01-06'");
    check_near(found.value, found.std_error + found.exercise_bias / 4, built_in.value, 0.003);
}

BOOST_AUTO_TEST_CASE(an_ibor_cap_in_mid_life) {
    const Price found = script(
        "define first = fixing(rate(EURIBOR6M) on 2026-10-02) "
        "on 2027-04-06: pay 100 * 182 / 360 * max(first - 2.1%, 0) end "
        "on 2027-04-02: pay 100 * 183 / 360 * max(rate(EURIBOR6M) - 2.1%, 0) * "
        "discount(2027-10-06) end",
        "'start': '2026-10-06', 'expiry': '2027-04-06'");
    check_near(found,
               exactly("'type': 'cap', 'index': 'EURIBOR6M', 'notional': 100, 'strike': 0.021, "
                       "'start': '2026-10-06', 'expiry': '2027-10-06'")
                   .value,
               1e-4);
}

BOOST_AUTO_TEST_CASE(under_sure_rates_a_swap_in_mid_life_is_exact) {
    source.market = path("market.json");
    use_market(sure_curves);
    settings.greeks = Greeks::usual;
    const Price built_in = exactly(swap);
    const Price found = script(swap_script, swap_dates);
    BOOST_TEST(found.value == built_in.value, boost::test_tools::tolerance(1e-10));
    for (const SensitivityKey& key : {SensitivityKey{"theta"}, {"rho"}})
        check_greek(found, built_in, key);
}

BOOST_AUTO_TEST_CASE(theta_passes_a_step_of_the_short_rates_volatility) {
    source.market = path("market.json");
    use_market(
        "'rate': 0.03, 'hull_white': {'mean_reversion': 0.02, 'vol': [{'time': 1.4, 'vol': 0.005}, "
        "{'time': 5, 'vol': 0.01}]}");
    settings.greeks = Greeks::usual;
    check_greek(
        script("on expiry: pay 100 * annuity(SOFR, 5Y) * max(swap_rate(SOFR, 5Y) - 3%, 0) end",
               "'expiry': '2030-01-04'"),
        exactly("'type': 'swaption', 'index': 'SOFR', 'notional': 100, 'fixed': 'pay', "
                "'fixed_rate': 0.03, 'expiry': '2030-01-04', 'swap_end': '5Y'"),
        {"theta"});
}

BOOST_AUTO_TEST_CASE(a_past_swap_rate_comes_from_the_fixings) {
    const std::string row = script_row(
        "on expiry: pay fixing(swap_rate(SOFR, 10Y) on 2026-12-01) end", "'expiry': '2027-01-04'");
    check_has(refusal(row), "SOFR_10Y has no fixing for 2026-12-01");
    source.fixings = write("fixings.csv", "date,SOFR_10Y\n2026-12-01,3.7%\n");
    BOOST_TEST(price(row).value == 0.037, boost::test_tools::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(the_example_book_prices) {
    const io::Book book = io::read_book({"data/rates/notes.json", "data/rates/market.json"});
    BOOST_TEST(book.refused.size() + book.warnings.size() == 0U);
    BOOST_TEST(book.trades.size() == 3U);
    settings.paths = 1024;
    for (const Outcome& one : engine.price(book.trades, book.market, settings).valuation.trades)
        BOOST_TEST(std::get<Price>(one).std_error > 0);
}

BOOST_AUTO_TEST_CASE(errors_name_their_cause) {
    for (const auto& [amount, cause] : std::vector<std::pair<std::string, std::string>>{
             {"1", "underlyings: is missing"},
             {"rate(LIBOR)", "text:1:16: 'LIBOR' is not one of"},
             {"rate(SOFR) + spot", "'spot' needs an underlying"},
             {"worst(rate(SOFR))", "this needs underlyings"},
             {"rate(SOFR) - rate(ESTR)", "ESTR is an index of EUR, but the trade pays in USD"},
             {"compounded(EURIBOR6M)", "is not an overnight index"},
             {"swap_rate(SOFR, 10)", "expected a tenor"},
             {"discount(0Y)", "must be a day or longer"},
             {"discount(2027-06-01)", "this bond matures on 2027-06-01"},
             {"5M * rate(SOFR)", "is not a number"},
             {"fixing(discount(1Y) on 2026-12-01)", "the curves of the past are not known"},
             {"fixing(rate(SOFR) on 2026-06-01)", "SOFR has no fixing for 2026-06-01"}}) {
        check_has(
            refusal(script_row("on expiry: pay " + amount + " end", "'expiry': '2028-01-04'")),
            cause);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
