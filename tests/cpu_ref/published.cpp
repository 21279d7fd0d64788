#include "tests/cpu_ref/fixtures.hpp"

// Each uncertainty is that of the quoted figure.
namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_SUITE(published)

// E. Haug, The Complete Guide to Option Pricing Formulas (1998), as QuantLib's tests quote it.
BOOST_AUTO_TEST_CASE(haug) {
    check_value(reference(European{"A", call, 65, 0.25},
                          market_with(0.08, {stock(60, 0.0, BlackScholes{0.3})}), {}),
                2.1334, 5e-5);
    check_value(reference(Digital{"A", put, 65, 0.5, DigitalPayment::asset},
                          market_with(0.07, {stock(70, 0.05, BlackScholes{0.27})}), {}),
                20.2069, 5e-5);

    const Reference barrier =
        reference(Barrier{"A", call, 90, 0.5, 95, BarrierType::down_out, Continuous{}, 3},
                  market_with(0.08, {stock(100, 0.04, BlackScholes{0.25})}), {});
    BOOST_TEST(barrier.method == "AnalyticBarrierEngine");
    check_value(barrier, 9.0246, 5e-5);

    const Market pair = market_with(
        0.05, {stock(100, 0.06, BlackScholes{0.11}), stock(105, 0.09, BlackScholes{0.16})}, 0.63);
    const Reference best = reference(BestOf{{"A", "B"}, put, 98, 0.5}, pair, {});
    BOOST_TEST(best.method == "StulzEngine");
    check_value(best, 1.2181, 5e-5);
}

// Clewlow and Strickland, Implementing Derivatives Models (1998), as QuantLib's tests quote it.
BOOST_AUTO_TEST_CASE(geometric_asian) {
    const Reference result =
        reference(Asian{"A", call, 100, 1.0, Average::geometric, EvenlySpaced{10}},
                  market_with(0.06, {stock(100, 0.03, BlackScholes{0.2})}), {});
    BOOST_TEST(result.method == "AnalyticDiscreteGeometricAveragePriceAsianEngine");
    check_value(result, 5.3425606635, 5e-11);
}

// The inputs of Broadie, Glasserman and Kou, Mathematical Finance 7(4), 1997.
BOOST_AUTO_TEST_CASE(discrete_barrier) {
    const Reference result =
        reference(Barrier{"A", call, 100, 0.2, 91, BarrierType::down_out, EvenlySpaced{50}},
                  market_with(0.1, {stock(100, 0.0, BlackScholes{0.3})}), {});
    BOOST_TEST(used(result, "FdmBlackScholesOp"));
    check_value(result, 5.977, 5e-4);
}

// Case I of L. Andersen, Journal of Computational Finance 11(3), 2008, which fails Feller.
BOOST_AUTO_TEST_CASE(heston) {
    const Reference result =
        reference(European{"A", call, 100, 10.0},
                  market_with(0.0, {stock(100, 0.0, Heston{0.04, 0.5, 0.04, 1, -0.9})}), {});
    BOOST_TEST(result.method == "AnalyticHestonEngine");
    check_value(result, 13.08467, 5e-7);
}

// The inputs of Krekel, de Kock, Korn and Man (2004), with the figure in QuantLib's tests.
BOOST_AUTO_TEST_CASE(basket) {
    const Market market = market_with(0.0, std::vector(4, stock(100, 0.0, BlackScholes{0.4})), 0.5);
    const Basket terms{{"A", "B", "C", "D"}, call, 100, 5.0, {0.25, 0.25, 0.25, 0.25}};
    check_value(reference(terms, market, {}), 28.00737, 1e-4);
}

// The inputs of Dempster and Hong (2002), with the figure in QuantLib's tests.
BOOST_AUTO_TEST_CASE(spread) {
    const Market market = market_with(
        0.1, {stock(100, 0.05, BlackScholes{0.2}), stock(96, 0.05, BlackScholes{0.1})}, 0.5);
    const Reference result = reference(Spread{{"A", "B"}, call, 2, 1.0}, market, {});
    BOOST_TEST(used(result, "GaussLobattoIntegral"));
    check_value(result, 7.542324, 5e-7);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
