// Simulated trades under Hull–White rates in each command, beside trades that have a formula.

#include "tests/scenarios/json_book.hpp"

namespace ulam::test {
namespace {

std::string fitted_market(const std::string& date, double rate, double normal_vol,
                          double correlation) {
    return fmt::format(
        "'date': '{}', 'currency': 'GBP', 'rate': {}, 'volatilities': 'instantaneous', "
        "'hull_white': {{'mean_reversion': 0.03, 'index': 'SONIA', 'swaptions': ["
        "{{'expiry': '1Y', 'tenor': '5Y', 'normal_vol': 0.01}}, {{'expiry': '4Y', 'tenor': '2Y', "
        "'normal_vol': {}}}]}}, "
        "'underlyings': [{{'name': 'A', 'spot': 100, 'vol': 0.2}}], "
        "'correlations': [{{'between': ['GBP', 'A'], 'value': {}}}]",
        date, rate, normal_vol, correlation);
}

/// A built-in trade, and the same as a script.
const std::vector<std::pair<std::string, std::string>> twins_under_rates = {
    {"'type': 'swaption', 'index': 'SONIA', 'notional': 1000, 'fixed': 'pay', 'fixed_rate': 0.04, "
     "'expiry': '2030-03-05', 'swap_end': '5Y'",
     "'type': 'script', 'expiry': '2030-03-05', 'script': 'on expiry: pay 1000 * annuity(SONIA, "
     "5Y) * "
     "max(swap_rate(SONIA, 5Y) - 4%, 0) end'"},
    {"'type': 'european', 'underlying': 'A', 'option': 'call', 'strike': 110, 'expiry': "
     "'2032-03-05'",
     "'type': 'script', 'underlying': 'A', 'expiry': '2032-03-05', 'script': 'on expiry: pay "
     "max(spot - 110, 0) end'"}};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(short_rates, JsonBook)

BOOST_AUTO_TEST_CASE(scenarios_move_the_model_as_they_do_for_formulas) {
    market = fitted_market("2027-03-05", 0.04, 0.009, 0.3);
    const std::string later = fitted_market("2027-03-08", 0.042, 0.01, 0.5);
    for (const auto& [built_in, scripted] : twins_under_rates) {
        const auto figures = [&](const std::string& trade, const std::string& options) {
            trades = trade;
            return std::vector{
                gain("scenario,currency,vol\nx,GBP,0.002", options),
                gain("scenario,currency,relative_vol\nx,GBP,-25%", options),
                gain("scenario,rate,days\nx,50bp,28", options),
                pnl(later, options)["total"]["pnl"].GetDouble(),
                value_at_risk({{"A", 100, 100}, {"GBP rate", 0.04, 0.04}, {"GBP vol", 0.01, 0.008}},
                              "--method historical " + options)};
        };
        const std::vector<double> expected = figures(built_in, "");
        const std::vector<double> found = figures(scripted, "--paths 65536");
        for (std::size_t i = 0; i < found.size(); ++i) {
            BOOST_TEST_INFO(built_in << ' ' << i);
            BOOST_TEST(std::abs(expected[i]) > 0.1);
            BOOST_CHECK_CLOSE(found[i], expected[i], 1.0);
        }
    }
}

BOOST_AUTO_TEST_CASE(a_compounded_rate_accrues_while_days_pass) {
    market = fitted_market("2027-03-05", 0.04, 0.009, 0.3);
    const std::string dates = "'start': '2027-03-05', 'expiry': '2029-03-05'";
    trades =
        "'type': 'swap', 'index': 'SONIA', 'notional': 1000, 'fixed': 'pay', 'fixed_rate': 0.01, " +
        dates;
    const double expected = gain("scenario,days\nx,28");
    trades =
        "'type': 'script', 'script': 'on annually: pay 1000 * accrual(SONIA) * (compounded(SONIA) "
        "- 1%) end', " +
        dates;
    BOOST_CHECK_CLOSE(gain("scenario,days\nx,28", "--paths 65536"), expected, 1.0);
}

BOOST_AUTO_TEST_CASE(validation_has_references_with_random_rates) {
    market = fitted_market("2027-03-05", 0.04, 0.009, 0.3);
    const std::string call = "'underlying': 'A', 'option': 'call', 'strike': 100, 'expiry': 4";
    trades = "'type': 'asian', 'fixings': 8, 'average': 'geometric', " + call +
             "}, {'type': 'barrier', 'barrier': 140, 'barrier_type': 'up_out', 'rebate': 20, "
             "'monitoring': 8, " +
             call + "}, {'type': 'american', " + call;
    const Result result = ulam("validate " + book() + " --format json");
    if (has(result.err, "no QuantLib")) return;
    const rapidjson::Document checked = result.json();
    BOOST_TEST(checked["trades"][0]["verdict"].GetString() == "pass");
    BOOST_TEST(checked["trades"][1]["verdict"].GetString() == "pass");
    BOOST_TEST(checked["trades"][2]["verdict"].GetString() == "no_reference");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
