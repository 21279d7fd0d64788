// A leverage gives Europeans the surface's prices, so their simulated prices and Greeks are known.

#include <boost/test/unit_test.hpp>

#include "tests/engine/option_types.hpp"
#include "tests/support/leverage_checks.hpp"

namespace ulam::test {
namespace {

Valuation value_on_cpu(const std::vector<Terms>& all, const Market& market,
                       const Settings& settings) {
    std::vector<Trade> trades;
    trades.reserve(all.size());
    for (const Terms& terms : all) trades.push_back(trade_of(terms));
    return Engine({DeviceChoice::Kind::cpu}).price(trades, market, settings).valuation;
}

void check_reprices(const std::vector<Terms>& options, const Market& market) {
    const Valuation simulated = value_on_cpu(options, market, {.paths = 1 << 18});
    const Valuation exact = value_on_cpu(options, market, {});
    for (std::size_t i = 0; i < options.size(); ++i) {
        const Price found = price_of(simulated.trades[i]);
        const Price right = price_of(exact.trades[i]);
        BOOST_TEST(found.method() == "monte_carlo");
        BOOST_TEST(right.paths == 0);
        BOOST_TEST(std::abs(found.value - right.value) <= 4 * found.std_error + found.step_bias,
                   i << ": " << found.value << " ± " << found.std_error << " for " << right.value);
        BOOST_TEST(found.step_bias < 0.04 * std::max(right.value, 1.0));
    }
}

Surface flat_surface() { return {{0.25, 0.5, 1.0, 1.5}, {100}, {{0.2}, {0.2}, {0.2}, {0.2}}}; }

}  // namespace

BOOST_AUTO_TEST_SUITE(stochastic_local_volatility)

BOOST_AUTO_TEST_CASE(paths_reprice_the_surface_with_cash_dividends_too) {
    const std::vector<Terms> options = {
        European{"A", put, 92, 0.1},   European{"A", call, 104, 0.1},
        European{"A", put, 75, 1.0},   European{"A", call, 100, 1.0},
        European{"A", call, 120, 1.0}, Digital{"A", put, 90, 1.0, DigitalPayment::cash, 100}};
    Market market = single(0.03, 0.01, levered_model());
    check_reprices(options, market);
    market.underlyings[0].dividends = {{0.3, 2.5}, {0.8, 2.5}};
    check_reprices(options, market);
}

BOOST_AUTO_TEST_CASE(the_leverage_goes_on_past_the_last_smile) {
    // By three years the mean variance has quadrupled.
    const StochasticLocalVol model = {{{0.5}, {100}, {{0.2}}}, 0.01, 0.5, 0.05, 0.2, -0.6};
    check_reprices({European{"A", put, 70, 3.0}, European{"A", call, 110, 3.0}},
                   single(0.03, 0.01, model));
}

BOOST_AUTO_TEST_CASE(the_scale_of_the_variance_changes_nothing) {
    const ForwardStart option = {"A", call, 0.5, 1.0, 1.1};
    StochasticLocalVol unit = levered_model();
    unit.v0 *= 25;
    unit.theta *= 25;
    unit.xi *= 5;
    const auto price_under = [&](const Model& model) {
        return price_on_cpu(option, single(0.03, 0.01, model), {.paths = 1 << 14}).value;
    };
    BOOST_TEST(price_under(unit) == price_under(levered_model()),
               boost::test_tools::tolerance(1e-3));
}

BOOST_AUTO_TEST_CASE(exotics_have_the_values_of_finite_differences) {
    // From a forward and a backward equation, and within 0.3% of QuantLib 1.44's HestonSLVFDMModel.
    // Local volatility gives 3.098 and 2.448.
    const Market market =
        single(0.03, 0.01, StochasticLocalVol{flat_surface(), 0.04, 1.6, 0.05, 0.4, -0.6});
    const Valuation found =
        value_on_cpu({Barrier{"A", call, 100, 1.0, 130, BarrierType::up_out, Continuous{}},
                      ForwardStart{"A", call, 0.5, 1.0, 1.1}},
                     market, {.paths = 1 << 19});
    for (const auto& [place, right] : {std::pair{0, 3.5591}, {1, 2.1717}}) {
        const Price price = price_of(found.trades[place]);
        BOOST_TEST(std::abs(price.value - right) <= 4 * price.std_error + 0.005 * right);
    }
}

BOOST_AUTO_TEST_CASE(no_mixing_is_local_volatility) {
    StochasticLocalVol model = levered_model();
    model.mixing = 0;
    const Asian option = {"A", call, 100, 1.0, Average::arithmetic, EvenlySpaced{4}};
    BOOST_TEST(
        price_on_cpu(option, single(0.03, 0, model), {.paths = 4096}).value ==
        price_on_cpu(option, single(0.03, 0, LocalVol{model.surface}), {.paths = 4096}).value);
}

BOOST_AUTO_TEST_CASE(a_europeans_greeks_go_through_the_leverage) {
    const Market market = single(0.03, 0.01, levered_model());
    const std::vector<Terms> option = {European{"A", put, 90, 0.7}};
    const auto greeks_by = [&](const Settings& settings) {
        return price_of(value_on_cpu(option, market, settings).trades[0]).greeks.value().list;
    };
    const std::vector<Sensitivity> right = greeks_by({.greeks = Greeks::cross});
    for (const Greeks wanted : {Greeks::usual, Greeks::first}) {
        for (const Sensitivity& found : greeks_by({.paths = 1 << 16, .greeks = wanted})) {
            // The formula has no Greek to the variance's parameters, which the leverage undoes.
            const auto known = std::ranges::find(right, found.key, &Sensitivity::key);
            const double value = known == right.end() ? 0 : known->value;
            const double least = found.key.name == "vega_by_bucket" ? 0.3
                                 : known == right.end()             ? 0.5
                                                                    : 0;
            BOOST_TEST(std::abs(found.value - value) <=
                           4 * found.std_error + std::max(0.02 * std::abs(value), least),
                       found.key.name << ": " << found.value << " ± " << found.std_error << " for "
                                      << value);
        }
    }
}

BOOST_AUTO_TEST_CASE(theta_holds_before_an_event) {
    // Tomorrow's variance is six times the month's. The smiles are SSVI's, and stay on their dates.
    const Date today = std::chrono::year(2027) / 1 / 4;
    StochasticLocalVol model = {{}, 0.09, 2, 0.09, 0.75, -0.7};
    for (int step = 0; step < 25; ++step) model.surface.strikes.push_back(70 + 2.5 * step);
    for (const auto& [days, vol] :
         {std::pair{1, 0.73}, {2, 0.65}, {4, 0.5}, {7, 0.39}, {30, 0.29}}) {
        model.surface.times.emplace_back(today + std::chrono::days(days));
        std::vector<double>& row = model.surface.vols.emplace_back();
        for (const double strike : model.surface.strikes) {
            const double x = 0.8 * std::log(strike / 100) / (vol * std::sqrt(days / 365.0));
            row.push_back(vol * std::sqrt((1 - 0.6 * x + std::hypot(x - 0.6, 0.8)) / 2));
        }
    }
    Market market = single(0, 0, model);
    market.date = today;
    const std::vector<Terms> option = {European{"A", call, 100, today + std::chrono::days(30)}};
    const Price price = price_of(
        value_on_cpu(option, market, {.paths = 1 << 19, .greeks = Greeks::usual}).trades[0]);
    const std::vector<Sensitivity>& greeks = price.greeks.value().list;
    const auto theta = std::ranges::find_if(
        greeks, [](const Sensitivity& one) { return one.key.name == "theta"; });
    // Black's theta, at the month's volatility.
    constexpr double right = -20.16;
    BOOST_TEST(std::abs(theta->value / right - 1) < 0.04, theta->value);
}

BOOST_AUTO_TEST_CASE(a_pair_may_pay_in_its_first_currency) {
    // One euro is the asset, so its cash digital is worth the asset's in dollars.
    const Market market = {.rate = 0.04,
                           .underlyings = {{.name = "EURUSD",
                                            .spot = 100,
                                            .dividend_yield = 0.01,
                                            .model = levered_model(0.4)}},
                           .currency = "USD",
                           .currencies = {{.name = "EUR", .rate = 0.01, .fx = 100}}};
    const Trade in_euros = {"", Digital{"EURUSD", call, 110, 2.0, DigitalPayment::cash, 100}, 1,
                            "EUR"};
    Engine engine({DeviceChoice::Kind::cpu});
    const Price found =
        price_of(engine.price({&in_euros, 1}, market, {.paths = 1 << 19}).valuation.trades[0]);
    const double right =
        engine.price_one(Digital{"EURUSD", call, 110, 2.0, DigitalPayment::asset}, market).value;
    BOOST_TEST(std::abs(found.value - right) <= 4 * found.std_error + found.step_bias);
}

BOOST_AUTO_TEST_CASE(a_surface_that_no_leverage_reprices_is_refused) {
    // Its paths would miss the flat 20% by 2 to 3 points.
    const Market market = single(0, 0, StochasticLocalVol{flat_surface(), 0.04, 1, 0.04, 2, -0.9});
    BOOST_CHECK_EXCEPTION(price_on_cpu(European{"A", put, 90, 1.0}, market, {.paths = 4096}),
                          FieldError,
                          [](const FieldError& error) { return error.field() == "xi"; });
}

BOOST_AUTO_TEST_CASE(a_variance_of_nothing_is_refused) {
    StochasticLocalVol model = levered_model();
    model.v0 = 0;
    BOOST_CHECK_EXCEPTION(price_on_cpu(European{"A", put, 90, 1.0}, single(0, 0, model)),
                          FieldError,
                          [](const FieldError& error) { return error.field() == "v0"; });
}

BOOST_AUTO_TEST_CASE(adjoints_and_bumps_have_one_theta_where_a_fixing_is_on_the_last_smile) {
    // As time passes, the step after that fixing takes in the variance from before the smile.
    Surface surface = skewed_surface(0.22);
    surface.times.pop_back();
    surface.vols.pop_back();
    const Market market =
        single(0.055, 0.0054, StochasticLocalVol{surface, 0.05, 1.5, 0.05, 0.46, -0.7});
    const Asian asian = {"A",
                         put,
                         std::nullopt,
                         1.093,
                         Average::arithmetic,
                         std::vector<Time>{0.25, 0.5, 0.75, 1.0, 1.093}};
    const auto theta_by = [&](GreeksMethod method) {
        const Price price = price_on_cpu(
            asian, market, {.paths = 1 << 17, .greeks = Greeks::usual, .greeks_method = method});
        const std::vector<Sensitivity>& greeks = price.greeks.value().list;
        return std::ranges::find(greeks, SensitivityKey{"theta"}, &Sensitivity::key)->value;
    };
    const double by_adjoint = theta_by(GreeksMethod::adjoint);
    const double by_bumps = theta_by(GreeksMethod::bump);
    BOOST_TEST(std::abs(by_adjoint - by_bumps) < 0.012, by_adjoint << " and " << by_bumps);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
