// Shares and exchange rates under Hull–White rates, against closed forms and each other.

#include <fmt/format.h>

#include "engine/plan/plan.hpp"
#include "models/base/hash.hpp"
#include "tests/script/rate_desk.hpp"

namespace ulam::test {
namespace {

constexpr double reversion = 0.05;
constexpr double normal_vol = 0.015;

/// The share A, at 100, with this model and this correlation with the short rate.
std::string share_market(const std::string& model, double correlation,
                         const std::string& volatilities = "implied") {
    return fmt::format(
        "'rate': 0.03, 'hull_white': {{'mean_reversion': {}, 'vol': {}}}, 'volatilities': '{}', "
        "'underlyings': [{{'name': 'A', 'spot': 100, 'dividend_yield': 0.01, {}}}], "
        "'correlations': [{{'between': ['USD', 'A'], 'value': {}}}]",
        reversion, normal_vol, volatilities, model, correlation);
}

constexpr const char* two_currencies =
    "'rate': 0.03, 'hull_white': {'mean_reversion': 0.05, 'vol': [{'time': 2, 'vol': 0.015}, "
    "{'time': 9, 'vol': 0.01}]}, 'currencies': [{'name': 'EUR', 'rate': 0.02, 'fx': 1.1, 'fx_vol': "
    "0.14, "
    "'hull_white': {'mean_reversion': -0.02, 'vol': 0.008}}], "
    "'underlyings': [{'name': 'Q', 'spot': 100, 'vol': 0.25, 'currency': 'EUR', "
    "'quanto': {'foreign_rate': 0.02, 'fx_vol': 0.14, 'correlation': 0.35}}], 'correlations': ["
    "{'between': ['USD', 'EUR'], 'value': 0.6}, {'between': ['USD', 'EURUSD'], 'value': -0.2}, "
    "{'between': ['EUR', 'EURUSD'], 'value': 0.4}, {'between': ['Q', 'EURUSD'], 'value': 0.35}, "
    "{'between': ['Q', 'EUR'], 'value': 0.3}]";

constexpr const char* put =
    "'type': 'european', 'underlying': 'A', 'option': 'put', 'strike': 100, 'expiry': 5";
constexpr const char* put_script = "on expiry: pay max(100 - spot, 0) end";
constexpr const char* on_a = "'underlying': 'A', 'expiry': 5";

/// The covariance of A's log spots at two times, if its own volatility is 20%.
double covariance(double first, double second, double correlation) {
    constexpr int pieces = 2000;
    const double length = std::min(first, second) / pieces;
    double sum = 0;
    for (int i = 0; i < pieces; ++i) {
        const auto bond_vol = [&](double until) {
            return normal_vol * -std::expm1(-reversion * (until - (i + 0.5) * length)) / reversion;
        };
        sum += length * (0.04 + bond_vol(first) * bond_vol(second) +
                         0.2 * correlation * (bond_vol(first) + bond_vol(second)));
    }
    return sum;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(random_rates, RateDesk)

BOOST_AUTO_TEST_CASE(a_forward_start_has_its_closed_form) {
    constexpr double correlation = 0.4;
    settings.paths = 131'072;
    use_market(share_market("'vol': 0.2", correlation, "instantaneous"));
    // Margrabe's formula: it exchanges the spot at the reset for the last one, and both are
    // lognormal.
    const double variance = covariance(5, 5, correlation) + covariance(2, 2, correlation) -
                            2 * covariance(2, 5, correlation);
    const double convexity = covariance(2, 5, correlation) - covariance(2, 2, correlation);
    const double share = 100 * std::exp(-0.01 * 5);
    const double strike = 100 * std::exp(-0.01 * 2 - 0.03 * 3 - convexity);
    const double d = std::log(share / strike) / std::sqrt(variance) + std::sqrt(variance) / 2;
    check_near(price(json("'type': 'forward_start', 'underlying': 'A', 'option': 'call', "
                          "'reset': 2, 'expiry': 5, 'moneyness': 1")),
               share * normal_cdf(d) - strike * normal_cdf(d - std::sqrt(variance)), 0.02);
}

BOOST_AUTO_TEST_CASE(europeans_keep_their_prices) {
    const std::string surface =
        "'surface': {'times': [1, 5], 'strikes': [30, 60, 100, 160, 300], 'vols': "
        "[[0.36, 0.28, 0.2, 0.17, 0.17], [0.29, 0.245, 0.21, 0.185, 0.17]]}";
    const std::string heston = "'v0': 0.04, 'kappa': 2, 'theta': 0.04, 'xi': 0.3, 'rho': -0.5";
    const std::string jumps = "'jump_intensity': 0.3, 'jump_mean': -0.15, 'jump_vol': 0.1";
    for (const std::string& model :
         {std::string("'vol': [{'time': 1, 'vol': 0.25}, {'time': 4, 'vol': 0.2}]"),
          "'model': 'merton', 'vol': 0.2, " + jumps, "'model': 'local_vol', " + surface,
          "'model': 'heston', " + heston}) {
        for (const double correlation : {-0.4, 0.4}) {
            BOOST_TEST_CONTEXT(model << ' ' << correlation) {
                use_market(share_market(model, correlation));
                const Price found = script(put_script, on_a);
                // Without the rates' share taken out, it would be over 0.3 off.
                check_near(found.value, found.std_error + found.step_bias / 4, exactly(put).value,
                           0.075);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(the_bound_on_the_bias_covers_what_cash_dividends_miss) {
    use_market(share_market(
        "'vol': 0.2, 'dividends': [{'time': 1.5, 'amount': 8}, {'time': 3, 'amount': 8}]", 0.4));
    const Price found = script(put_script, on_a);
    const double missed = std::abs(found.value - exactly(put).value);
    BOOST_TEST(missed > 4 * found.std_error);
    BOOST_TEST((missed < found.step_bias && found.step_bias < 3 * missed));
}

// QuantLib 1.44 gives these: AnalyticBSMHullWhiteEngine, and FdHestonHullWhiteVanillaEngine on
// 100 × 120 × 40 × 30 nodes for Heston and on 400 × 200 × 5 × 40, with ξ = 0.01, for the American.
BOOST_AUTO_TEST_CASE(the_spots_own_volatility_gives_quantlibs_prices) {
    use_market(share_market("'vol': 0.2", 0.4, "instantaneous"));
    BOOST_TEST(exactly(put).value == 13.2012021174406, boost::test_tools::tolerance(1e-10));
    check_near(script(put_script, on_a), 13.2012021174406, 0.01);
    const Price american = exactly(
        "'type': 'american', 'underlying': 'A', 'option': 'put', 'strike': 100, 'expiry': 5");
    BOOST_TEST(american.exact_method.empty());
    check_near(american.value, american.std_error + american.exercise_bias / 4, 14.1668, 0.05);

    use_market(share_market(
        "'model': 'heston', 'v0': 0.04, 'kappa': 1.5, 'theta': 0.04, 'xi': 0.4, 'rho': -0.6", 0.4,
        "instantaneous"));
    check_near(exactly(put), 12.4497, 0.05);
}

BOOST_AUTO_TEST_CASE(greeks_to_the_short_rate_are_the_formulas) {
    settings.greeks = Greeks::first;
    use_market(share_market("'vol': 0.2", 0.4, "instantaneous"));
    const Price formula = exactly(put);
    for (const GreeksMethod method : {GreeksMethod::adjoint, GreeksMethod::bump}) {
        settings.greeks_method = method;
        const Price found = script(put_script, on_a);
        for (const SensitivityKey& key : std::vector<SensitivityKey>{{"normal_vega", "USD"},
                                                                     {"relative_vega", "USD"},
                                                                     {"mean_reversion", "USD"},
                                                                     {"correlation", "A", "USD"},
                                                                     {"delta", "A"},
                                                                     {"rho"}})
            check_greek(found, formula, key);
    }
}

BOOST_AUTO_TEST_CASE(a_heavy_tail_has_greeks) {
    settings.greeks = Greeks::usual;
    use_market(share_market("'vol': 0.8", 0.4));
    const Price found = script("on expiry: pay max(spot - 150, 0) end", on_a);
    BOOST_TEST((found.scheme.measure.kind == MeasureChange::Kind::share_mixture));
    check_greek(
        found,
        exactly(
            "'type': 'european', 'underlying': 'A', 'option': 'call', 'strike': 150, 'expiry': 5"),
        {"delta", "A"});
}

BOOST_AUTO_TEST_CASE(each_currencys_measure_gives_the_same_prices) {
    settings.paths = 131'072;
    use_market(two_currencies);
    const double call = exactly(
                            "'type': 'european', 'underlying': 'EURUSD', 'option': 'call', "
                            "'strike': 1.2, 'expiry': 8")
                            .value;
    const std::string on_pair = "'underlying': 'EURUSD', 'expiry': 8";
    check_near(script("on expiry: pay max(spot - 1.2, 0) end", on_pair), call, 3e-4);
    check_near(
        script("on expiry: pay max(spot - 1.2, 0) / spot end", on_pair + ", 'currency': 'EUR'"),
        call / 1.1, 3e-4);
    // A share that is converted at the spot is worth what it is today.
    const std::string on_both = "'underlyings': ['Q', 'EURUSD'], 'currency': 'USD', 'expiry': 8";
    check_near(script("on expiry: pay spot[1] * spot[2] end", on_both), 110, 0.1);
    // A quanto is the same whether its exchange rate is simulated or not.
    const Price with_pair = script("on expiry: pay spot[1] end", on_both);
    const Price alone = exactly(
        "'type': 'forward', 'underlying': 'Q', 'strike': 0, 'currency': 'USD', 'expiry': 8");
    check_near(alone.value, std::hypot(alone.std_error, with_pair.std_error), with_pair.value,
               0.05);
}

BOOST_AUTO_TEST_CASE(a_recording_names_the_drivers_of_its_rates) {
    const std::string row =
        script_row("on expiry: pay spot end", "'underlying': 'EURUSD', 'expiry': 3");
    Planner planner;
    const auto recorded = [&] {
        const io::Book book = read(row);
        return planner.record(MarketIndex(book.market).resolve(book.trades.at(0)),
                              RecordingOptions());
    };
    use_market(two_currencies);
    const Recording random = recorded();
    BOOST_TEST_REQUIRE(random.rate_drivers.size() == 2U);
    BOOST_TEST(random.rate_drivers[1].currency == "EUR");
    BOOST_TEST(random.rate_drivers[1].increment == 2U);
    BOOST_TEST(random.streams.at(2) ==
               static_cast<std::uint32_t>(mix(mix(0, "EUR"), "short rate")));
    use_market(
        "'rate': 0.03, 'currencies': [{'name': 'EUR', 'rate': 0.02, 'fx': 1.1, 'fx_vol': 0.14}]");
    BOOST_TEST(recorded().streams.size() == 1U);
}

BOOST_AUTO_TEST_CASE(markets_that_no_model_has_are_refused) {
    const std::string row = script_row(put_script, on_a);
    use_market(share_market("'vol': 0.03", 0));
    check_has(refusal(row), "hull_white: gives A more variance by");
    const std::string wild =
        "'model': 'heston', 'v0': 0.04, 'kappa': 0.5, 'theta': 0.05, 'xi': 0.9, 'rho': -0.7";
    use_market(share_market(wild, 0.4));
    check_has(refusal(row), "would miss the prices of Europeans");
    use_market(share_market(wild, 0.8));
    check_has(refusal(row), "correlations: those of A with short rates are too strong");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
