// Rough Bergomi's steps, beside what is known of the model without them.

#include <boost/test/unit_test.hpp>

#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

/// The fit to the S&P 500 of Bayer, Friz and Gatheral (2016).
const RoughBergomi rough_index = {.vol = 0.235, .hurst = 0.07, .eta = 1.9, .rho = -0.9};

/// A call at 120% for a year, by the hybrid scheme on up to 2,048 steps, extrapolated in the step.
/// On 512 steps it gives 0.98.
constexpr double far_call = 0.93;
constexpr double far_call_doubt = 0.01;

void check_within_errors(const Price& price, double right, double doubt = 0) {
    BOOST_TEST(std::abs(price.value - right) <= 4 * price.std_error + doubt,
               price.value << " ± " << price.std_error << " for " << right);
}

/// Without interest, so that the spot is its own forward.
Market rough_market(const RoughBergomi& model) { return single(0, 0, model); }

}  // namespace

BOOST_AUTO_TEST_SUITE(rough_bergomi)

BOOST_AUTO_TEST_CASE(the_error_of_holding_the_variance_is_gone) {
    const Price price =
        price_on_cpu(European{"A", call, 120, 1.0}, rough_market(rough_index), {.paths = 1 << 19});
    BOOST_TEST(price.std_error < 0.004);
    check_within_errors(price, far_call, far_call_doubt);
    BOOST_TEST(price.step_bias < 0.015);
}

BOOST_AUTO_TEST_CASE(unequal_steps_give_the_same_price) {
    // The barrier is out of reach. Its dates make slivers, and a first month of short steps.
    std::vector<Time> dates;
    for (int i = 1; i <= 200; ++i) dates.emplace_back(i / 2400.0);
    for (int day = 35; day < 365; ++day) {
        if (day % 7 < 5) dates.emplace_back(day / 365.0);
        if (day % 28 == 0) dates.emplace_back(day / 365.0 + 1e-7);
    }
    const Barrier option = {"A", call, 120, 1.0, 1e-3, BarrierType::down_out, Schedule(dates)};
    check_within_errors(price_on_cpu(option, rough_market(rough_index), {.paths = 1 << 19}),
                        far_call, far_call_doubt);
}

BOOST_AUTO_TEST_CASE(the_step_bias_is_measured_on_the_trade) {
    const European option = {"A", call, 100, 1.0};
    const auto on_few_steps = [&](const RoughBergomi& model) {
        return price_on_cpu(option, rough_market(model), {.paths = 1 << 18, .steps_per_year = 64});
    };
    // The hybrid scheme tends to 7.90 ± 0.01.
    const Price rough = on_few_steps(rough_index);
    BOOST_TEST(std::abs(rough.value - 7.9) > 0.04);
    check_within_errors(rough, 7.9, rough.step_bias + 0.01);
    BOOST_TEST(rough.step_bias < 0.4);

    RoughBergomi calm = rough_index;
    calm.eta = 0.2;
    BOOST_TEST(on_few_steps(calm).step_bias < rough.step_bias / 3);
}

BOOST_AUTO_TEST_CASE(short_returns_get_steps_of_their_own) {
    // By the hybrid scheme on up to 512 steps a return, extrapolated: 0.0333 ± 0.0003.
    Cliquet cliquet = {"A", 0.128, EvenlySpaced{32}, -0.01, 0.01};
    const Market market = rough_market(rough_index);
    const Price price = price_on_cpu(cliquet, market, {.paths = 1 << 16});
    check_within_errors(price, 0.0333, price.step_bias);
    BOOST_TEST(4 * price.std_error + price.step_bias < 0.0018);
    BOOST_TEST(price.steps == 32 * 128);

    // Squared returns have their means on any steps, and a barrier compares no return.
    const VarianceSwap swap = {"A", 0, 0.128, EvenlySpaced{32}};
    const Barrier barrier = {
        "A", call, 100, 0.128, 90, BarrierType::down_out, Schedule(EvenlySpaced{32})};
    BOOST_TEST(price_on_cpu(swap, market, {.paths = 32}).steps == 512);
    BOOST_TEST(price_on_cpu(barrier, market, {.paths = 32}).steps == 512);

    cliquet.expiry = 10.0;
    cliquet.resets = EvenlySpaced{2520};
    BOOST_CHECK_EXCEPTION(price_on_cpu(cliquet, market), FieldError,
                          [](const FieldError& error) { return error.field() == "expiry"; });
}

BOOST_AUTO_TEST_CASE(the_variance_has_its_mean_at_any_hurst) {
    // The squared returns add up to the total variance, a third of the way between the pillars.
    for (const double hurst : {0.01, 0.2, 0.5}) {
        const RoughBergomi model = {std::vector<Pillar>{{0.5, 0.03}, {2.0, 0.024}}, hurst, 1, -0.5};
        const VarianceSwap swap = {
            .underlying = "A", .strike = 0, .expiry = 1.0, .fixings = EvenlySpaced{252}};
        const Price price =
            price_on_cpu(swap, rough_market(model), {.paths = 1 << 16, .steps_per_year = 300});
        BOOST_TEST(price.std_error < 2e-6);
        check_within_errors(price, 6.84e-4, 1e-7);
    }
}

BOOST_AUTO_TEST_CASE(correlated_assets_share_their_fastest_volatility_too) {
    // With ρ = −1 and a correlation of 1 all drivers are one, so equal assets never part.
    RoughBergomi model = rough_index;
    model.rho = -1;
    Market market = rough_market(model);
    market.underlyings.push_back({.name = "B", .spot = 100, .model = model});
    market.correlation = {{1, 1}, {1, 1}};
    const Spread spread = {.underlyings = {"A", "B"}, .option = call, .strike = 0, .expiry = 1.0};
    BOOST_TEST(price_on_cpu(spread, market, {.paths = 4096}).value < 0.01);
    market.correlation = {{1, 0.9}, {0.9, 1}};
    BOOST_TEST(price_on_cpu(spread, market, {.paths = 4096}).value > 2);
}

BOOST_AUTO_TEST_CASE(the_adjoint_agrees_with_bumps) {
    const European option = {"A", put, 95, 0.5};
    const Market market = single(0.03, 0.01, rough_index);
    Settings settings = {.paths = 1 << 15, .greeks = Greeks::first};
    const auto adjoint = price_on_cpu(option, market, settings).greeks.value().list;
    settings.greeks_method = GreeksMethod::bump;
    const auto bumped = price_on_cpu(option, market, settings).greeks.value().list;
    BOOST_TEST_REQUIRE(adjoint.size() == bumped.size());
    BOOST_TEST(adjoint.size() >= 7U);
    for (std::size_t i = 0; i < adjoint.size(); ++i) {
        BOOST_TEST(std::abs(adjoint[i].value - bumped[i].value) <=
                       4 * std::hypot(adjoint[i].std_error, bumped[i].std_error) + 1e-6,
                   adjoint[i].key.name << ": " << adjoint[i].value << " for " << bumped[i].value);
    }
}

BOOST_AUTO_TEST_CASE(parameters_out_of_range_are_refused) {
    for (const auto& [member, value, field] : {std::tuple{&RoughBergomi::hurst, 0.0, "hurst"},
                                               {&RoughBergomi::hurst, 0.6, "hurst"},
                                               {&RoughBergomi::eta, -1.0, "eta"},
                                               {&RoughBergomi::rho, 0.1, "rho"}}) {
        RoughBergomi model = rough_index;
        model.*member = value;
        const std::string name = field;
        BOOST_CHECK_EXCEPTION(price_on_cpu(European{"A", call, 100, 1.0}, rough_market(model)),
                              FieldError, [&](const FieldError& error) {
                                  return std::string(error.what()).find(name) != std::string::npos;
                              });
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
