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

// Haug (1998) again, as QuantLib's tests quote it. The quanto's is 5.3280 at an exchange rate
// of 1.5.
BOOST_AUTO_TEST_CASE(haug_on_jumps_and_quantos) {
    const Merton model{{std::sqrt(0.75) * 0.25}, 1, -0.0078125, 0.125};
    check_value(
        reference(European{"A", call, 80, 0.5}, market_with(0.08, {stock(100, 0.0, model)}), {}),
        23.63, 5e-3);

    Market market = market_with(0.08, {stock(100, 0.04, BlackScholes{0.2})});
    market.underlyings[0].quanto = Quanto{0.05, 0.1, 0.3};
    check_value(reference(European{"A", call, 105, 0.5}, market, {}), 5.3280 / 1.5, 5e-5);
}

// Broadie and Kaya, Operations Research 54(2), 2006, whose mean jump is a factor of 0.88.
BOOST_AUTO_TEST_CASE(bates) {
    const Bates model{
        {0.008836, 3.99, 0.014, 0.27, -0.79}, 0.11, std::log(0.88) - 0.15 * 0.15 / 2, 0.15};
    const Reference result =
        reference(European{"A", call, 100, 5.0}, market_with(0.0319, {stock(100, 0.0, model)}), {});
    BOOST_TEST(result.method == "BatesEngine");
    check_value(result, 20.1642, 5e-5);
}

// The seven dividends of Vellekoop and Nieuwenhuis, Applied Mathematical Finance 13(3), 2006, with
// the figure of a fine mesh.
BOOST_AUTO_TEST_CASE(cash_dividends) {
    Market market = market_with(0.06, {stock(100, 0.0, BlackScholes{0.25})});
    double time = 0.9;
    for (const double amount : {6.0, 6.5, 7.0, 7.5, 8.0, 8.0, 8.0}) {
        market.underlyings[0].dividends.push_back({time++, amount});
    }
    check_value(reference(European{"A", call, 100, 7.0}, market, {}), 19.48229, 1e-4);
}

// Fang and Oosterlee, Numerische Mathematik 114, 2009, test 1.
BOOST_AUTO_TEST_CASE(bermudan) {
    check_value(reference(Bermudan{"A", put, 110, 1.0, EvenlySpaced{10}},
                          market_with(0.1, {stock(100, 0.0, BlackScholes{0.2})}), {}),
                10.479520, 5e-7);
}

// Ikonen and Toivanen's benchmark, as Fang and Oosterlee (2011) quote it.
BOOST_AUTO_TEST_CASE(american_under_heston) {
    const Market market = market_with(0.1, {stock(9, 0.0, Heston{0.0625, 5, 0.16, 0.9, 0.1})});
    check_value(reference(American{"A", put, 10, 0.25}, market, {.target_error = 1e-3}), 1.107621,
                5e-5);
}

// V. Surkov's thesis (2009), table C.5.
BOOST_AUTO_TEST_CASE(american_under_merton) {
    const Market market = market_with(0.05, {stock(100, 0.0, Merton{{0.15}, 0.1, -0.9, 0.45})});
    check_value(reference(American{"A", put, 100, 0.25}, market, {.target_error = 3e-3}), 3.2412435,
                5e-5);
}

// Andersen and Broadie, Management Science 50(9), 2004, table 2: [13.892, 13.934] on two assets at
// 100, and [16.602, 16.655] on five at 90.
BOOST_AUTO_TEST_CASE(max_calls) {
    const auto on = [](std::size_t assets, double spot) {
        return reference(
            BestOf{{}, call, 100, 3.0, EvenlySpaced{9}},
            market_with(0.05, std::vector(assets, stock(spot, 0.1, BlackScholes{0.2}))),
            {.budget = 0.25});
    };
    const Reference grid = on(2, 100);
    BOOST_TEST(used(grid, "Fdm2dBlackScholesOp"));
    check_value(grid, 13.913, 0.021);
    const Reference regression = on(5, 90);
    BOOST_TEST(used(regression, "Longstaff"));
    check_value(regression, 16.6285, 0.0265, 0.015);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
