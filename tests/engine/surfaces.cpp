// Surfaces under cash dividends, and beyond their quotes.

#include <boost/test/unit_test.hpp>

#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

/// One dividend falls on a time of the surface, and two share a span.
Market paying_market(const Model& model) {
    Market market = single(0.04, 0, model);
    market.underlyings[0].dividends = {{0.2, 2.0}, {0.5, 2.0}, {1.2, 2.5}, {1.7, 2.5}};
    return market;
}

double paying_forward(double years) {
    double value = 100;
    for (const auto& [time, amount] : {std::pair{0.2, 2.0}, {0.5, 2.0}, {1.2, 2.5}, {1.7, 2.5}})
        value -= time <= years ? amount * std::exp(-0.04 * time) : 0;
    return value * std::exp(0.04 * years);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(surfaces)

BOOST_AUTO_TEST_CASE(reprice_their_own_europeans_under_cash_dividends) {
    const Surface surface = skewed_surface(0.3);
    for (const Model& model : {Model(LocalVol{surface}), Model(BlackScholes{.surface = surface})}) {
        const Market market = paying_market(model);
        for (const auto& [row, column] : {std::pair{2, 14}, {3, 10}, {4, 8}, {4, 17}}) {
            const double years = std::get<double>(surface.times[row]);
            const European option = {"A", call, surface.strikes[column], years};
            const double variance = std::pow(surface.vols[row][column], 2) * years;
            const double right = std::exp(-0.04 * years) *
                                 black_call(paying_forward(years), option.strike, variance);
            BOOST_CHECK_CLOSE(price_on_cpu(option, market, {.exact = true}).value, right, 1e-9);
            const Price price = price_on_cpu(option, market, {.paths = 1 << 16});
            BOOST_TEST(
                std::abs(price.value - right) <= 4.5 * price.std_error + price.step_bias + 0.005,
                price.value << " for " << right);
            BOOST_TEST(price.warnings.empty());
        }
    }
}

BOOST_AUTO_TEST_CASE(give_paths_and_formula_the_same_greeks_between_cash_dividends) {
    const Market market = paying_market(LocalVol{skewed_surface(0.3)});
    const European option = {"A", put, 92, 1.45};
    Settings settings = {.paths = 1 << 16, .greeks = Greeks::first};
    const Price simulated = price_on_cpu(option, market, settings);
    settings.exact = true;
    const Price formula = price_on_cpu(option, market, settings);
    BOOST_TEST(formula.exact_method == "formula");
    BOOST_TEST(std::abs(simulated.value - formula.value) <=
               4.5 * simulated.std_error + simulated.step_bias + 0.005);
    for (const std::string_view name :
         {"delta", "vega", "rho", "theta", "dividends", "dividend_yield"}) {
        const auto named = [&](const Price& price) {
            const auto& list = price.greeks.value().list;
            return list.at(
                std::ranges::find(list, name, [](const Sensitivity& one) { return one.key.name; }) -
                list.begin());
        };
        const double right = named(formula).value;
        BOOST_TEST(named(simulated).std_error < 0.2 * std::abs(right), name);
        BOOST_TEST(std::abs(named(simulated).value - right) <=
                       4.5 * named(simulated).std_error + 0.02 * std::abs(right),
                   name << ": " << named(simulated).value << " for " << right);
    }
}

BOOST_AUTO_TEST_CASE(theta_is_right_for_a_trade_that_ends_just_after_a_smile) {
    Surface surface = skewed_surface(0.22);
    const double expiry = std::get<double>(surface.times.front()) + 0.015;
    const Market market = single(0.05, 0.025, LocalVol{surface});
    const auto theta_by = [&](Settings settings) {
        settings.greeks = Greeks::usual;
        const Digital option = {"A", put, 96, expiry, DigitalPayment::cash, 100};
        const auto list = price_on_cpu(option, market, settings).greeks.value().list;
        return *std::ranges::find(list, SensitivityKey{"theta"}, &Sensitivity::key);
    };
    const double right = theta_by({.exact = true}).value;
    const Sensitivity found = theta_by({.paths = 1 << 19});
    BOOST_TEST(found.std_error < 0.015 * std::abs(right));
    BOOST_TEST(std::abs(found.value - right) <= 4 * found.std_error,
               found.value << " for " << right);
}

BOOST_AUTO_TEST_CASE(tell_a_trade_that_rests_on_what_was_not_quoted) {
    Surface surface = skewed_surface(0.2);
    surface.quoted.assign(surface.times.size(), {70, 130});
    const Market market = single(0, 0, LocalVol{surface});
    const auto warning_of = [&](const Terms& terms) {
        const std::vector<std::string> warnings =
            price_on_cpu(terms, market, {.paths = 64}).warnings;
        const auto found = std::ranges::find_if(warnings, [](const std::string& text) {
            return text.find(" is beyond the quotes of A") != std::string::npos;
        });
        return found == warnings.end() ? "" : found->substr(0, found->find(" is beyond"));
    };
    BOOST_TEST(warning_of(European{"A", put, 60, 1.0}) == "its strike");
    BOOST_TEST(warning_of(European{"A", put, 100, 3.0}) == "its expiry");
    BOOST_TEST(warning_of(Barrier{"A", put, 100, 1.0, 60, BarrierType::down_in, Continuous{}}) ==
               "a barrier");
    BOOST_TEST(warning_of(VarianceSwap{"A", 0.04, 1.0, EvenlySpaced{12}}) ==
               "some of its variance");
    BOOST_TEST(warning_of(European{"A", put, 75, 1.0}) == "");
    BOOST_TEST(warning_of(European{"A", call, 30, 0.1}) == "");
    BOOST_TEST(warning_of(Forward{"A", 30, 3.0}) == "");
}

BOOST_AUTO_TEST_CASE(focus_no_paths_away_from_a_rare_payment) {
    // A pilot sees one such payment, or none.
    Surface flat = skewed_surface(0.2);
    for (std::vector<double>& row : flat.vols) std::ranges::fill(row, 0.2);
    const Digital digital = {"A", call, 115, 0.04, DigitalPayment::cash, 100};
    const double right = 100 * phi(std::log(100 / 115.0) / 0.04 - 0.02);
    for (std::uint64_t seed = 1; seed <= 12; ++seed) {
        const Price price = price_on_cpu(digital, single(0, 0, LocalVol{flat}), {.seed = seed});
        BOOST_TEST(std::abs(price.value - right) <= 4.5 * price.std_error + price.step_bias,
                   price.value << " for " << right << " at seed " << seed);
    }
}

BOOST_AUTO_TEST_CASE(give_a_long_continuous_lookback_its_gamma) {
    Surface surface = skewed_surface(0.22);
    surface.times.pop_back();
    surface.vols.pop_back();
    const Price price = price_on_cpu(Lookback{"A", call, 74.9451535, 1029.0 / 365, Continuous{}},
                                     single(0.0397, 0.0045, LocalVol{surface}),
                                     {.paths = 1 << 15, .greeks = Greeks::usual});
    const std::vector<Sensitivity>& greeks = price.greeks.value().list;
    const Sensitivity& gamma =
        *std::ranges::find(greeks, SensitivityKey{"gamma", "A"}, &Sensitivity::key);
    // By an integral of one-touches over their level, each by Crank and Nicolson's scheme.
    constexpr double right = 0.01386;
    BOOST_TEST(std::abs(gamma.value - right) <= 3 * gamma.std_error + 0.03 * right, gamma.value);
    BOOST_TEST(gamma.std_error < 0.06 * right);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
