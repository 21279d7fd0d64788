#include "tests/cpu_ref/fixtures.hpp"

namespace ulam::cpu_ref::test {
namespace {

constexpr std::size_t steps = 12;

/// The run is by `engine`, and values `priced`.
void check_run(const Terms& terms, const Market& market, const std::string& engine,
               const Terms& priced) {
    const MonteCarloRun run =
        run_monte_carlo(terms, market, 20'000, steps).value_or(MonteCarloRun{});
    BOOST_TEST_REQUIRE(run.engine == engine);
    const Reference expected = reference(priced, market, {.target_error = run.std_error / 4});
    BOOST_TEST(std::abs(run.value - value_of(expected)) < 4 * run.std_error + allowance(expected),
               engine << " gave " << run.value << " for " << value_of(expected));
    BOOST_TEST(run.std_error < 0.02 * run.value);
}

void check_run(const Terms& terms, const Market& market, const std::string& engine) {
    check_run(terms, market, engine, terms);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(monte_carlo_run)

BOOST_AUTO_TEST_CASE(black_scholes_engines) {
    const Market market = usual_market(BlackScholes{0.2});
    check_run(European{"A", call, 100, 1.0}, market, "MCEuropeanEngine");

    Asian asian{"A", call, 100, 1.0, Average::geometric, EvenlySpaced{steps}, {104}};
    check_run(asian, market, "MCDiscreteGeometricAPEngine");
    asian.average = Average::arithmetic;
    check_run(asian, market, "MCDiscreteArithmeticAPEngine");
    asian.strike.reset();
    check_run(asian, market, "MCDiscreteArithmeticASEngine");

    Barrier barrier{"A", call, 100, 1.0, 130, BarrierType::up_out, Continuous{}};
    check_run(barrier, market, "MCBarrierEngine");
    barrier.monitoring = EvenlySpaced{4};
    check_run(barrier, market, "MCBarrierEngine (4 steps)");
}

BOOST_AUTO_TEST_CASE(basket_engine) {
    const Market market = market_with(
        0.05, {stock(100, 0.0, BlackScholes{0.2}), stock(95, 0.0, BlackScholes{0.3})}, 0.5);
    check_run(Basket{{"A", "B"}, call, 100, 1.0, {0.3, 0.8}}, market, "MCEuropeanBasketEngine");
    check_run(Spread{{"A", "B"}, call, 2, 1.0}, market, "MCEuropeanBasketEngine");
    check_run(BestOf{{"A", "B"}, call, 100, 1.0}, market, "MCEuropeanBasketEngine");
    check_run(WorstOf{{"A", "B"}, put, 100, 1.0}, market, "MCEuropeanBasketEngine");
}

BOOST_AUTO_TEST_CASE(heston_engines) {
    const Market market = usual_market(skewed);
    check_run(Barrier{"A", call, 100, 1.0, 130, BarrierType::up_out, EvenlySpaced{steps}}, market,
              "MCEuropeanHestonEngine (no barrier)", European{"A", call, 100, 1.0});
    Asian asian{"A", call, 100, 1.0, Average::geometric, EvenlySpaced{steps}};
    check_run(asian, market, "MCDiscreteGeometricAPHestonEngine");
    asian.average = Average::arithmetic;
    check_run(asian, market, "MCDiscreteArithmeticAPHestonEngine");
}

BOOST_AUTO_TEST_CASE(early_exercise_engine) {
    const Market market = market_with(0.1, {stock(100, 0.0, BlackScholes{0.2})});
    check_run(American{"A", put, 110, 1.0}, market, "MCAmericanEngine",
              Bermudan{"A", put, 110, 1.0, EvenlySpaced{steps}});
    check_run(Bermudan{"A", put, 110, 1.0, at_times({0.7, 0.8})}, market,
              "MCAmericanEngine (3 steps)");
}

BOOST_AUTO_TEST_CASE(absent_where_the_engine_would_ignore_a_feature) {
    const auto runs = [](const Market& market) {
        return run_monte_carlo(European{"A", call, 100, 1.0}, market, 100, steps).has_value();
    };
    Market market = usual_market(skewed);
    BOOST_TEST(runs(market));
    market.underlyings[0].dividends = {{.time = 1.0, .fraction = 0.02}};
    BOOST_TEST(!runs(market));
    market.underlyings[0].dividends.clear();
    market.underlyings[0].quanto = Quanto{0.05, 0.1, 0.3};
    BOOST_TEST(!runs(market));
    BOOST_TEST(!runs(usual_market(Merton{{0.2}, 1, -0.1, 0.1})));
    BOOST_TEST(!runs(usual_market(LocalVol{{{1.0}, {50, 200}, {{0.3, 0.2}}}})));

    const Market pair = market_with(0.05, std::vector(2, stock(100, 0.0, BlackScholes{0.2})));
    BOOST_TEST(
        !run_monte_carlo(BestOf{{"A", "B"}, call, 100, 1.0, EvenlySpaced{4}}, pair, 100, steps)
             .has_value());
}

BOOST_AUTO_TEST_CASE(absent_without_an_engine) {
    const auto runs = [](const Terms& terms) {
        return run_monte_carlo(terms, usual_market(BlackScholes{0.2}), 100, steps).has_value();
    };
    BOOST_TEST(!runs(Forward{"A", 100, 1.0}));
    BOOST_TEST(!runs(European{"A", call, 90, 0.0}));
    BOOST_TEST(!runs(Barrier{"A", call, 90, 1.0, 95, BarrierType::up_out, Continuous{}}));
    BOOST_TEST(!runs(Barrier{"A", call, 90, 1.0, 130, BarrierType::up_out, at_times({0.1, 1.0})}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
