#include <algorithm>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/paths.hpp"
#include "tests/cpu_ref/fixtures.hpp"

// Two unrelated methods must agree within their stated errors.
namespace ulam::cpu_ref::test {
namespace {

Market curved_market(std::size_t assets, double correlation = 0) {
    std::vector underlyings{stock(100, curve({{0.4, 0.03}, {2.0, 0.01}}),
                                  BlackScholes{curve({{0.3, 0.15}, {0.8, 0.3}})}),
                            stock(95, 0.0, BlackScholes{curve({{0.5, 0.35}, {1.0, 0.26}})})};
    underlyings.resize(assets);
    return market_with(curve({{0.25, 0.01}, {0.75, 0.06}}), underlyings, correlation);
}

/// `paid` is paid in a year.
Reference on_paths(std::vector<double> times, const PathValue& paid, const Market& market) {
    const QuantLibMarket quantlib_market(market);
    const double discount = quantlib_market.discount(1);
    return simulate({.times = std::move(times),
                     .value = [&](Spots spots) { return discount * paid(spots); },
                     .size = 100,
                     .bounded = false},
                    quantlib_market, {.budget = 0.25});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(agreement)

BOOST_AUTO_TEST_CASE(grid_and_formula_on_continuous_barriers) {
    const Market flat = usual_market(BlackScholes{0.25});
    Market pillared = flat;
    pillared.rate = curve({{0.3, 0.05}, {0.6, 0.05}});
    for (const auto& [word, type] : words(BarrierType{})) {
        for (const OptionType option : {call, put}) {
            const Barrier terms{"A",  option,       102, 1.0, is_up(type) ? 125.0 : 85.0,
                                type, Continuous{}, 2};
            const Reference grid = reference(terms, pillared, {});
            BOOST_TEST(used(grid, "FdmBlackScholesOp"), word);
            check_agree(grid, reference(terms, flat, {}));
        }
    }
}

BOOST_AUTO_TEST_CASE(grid_and_paths_on_uneven_dates_and_curves) {
    const Market market = curved_market(1);
    const Barrier terms{"A", put, 100, 1.0, 90, BarrierType::down_in, at_times({0.1, 0.15, 0.7}),
                        2};
    const auto paid = [](Spots spots) {
        return std::ranges::min(spots.first(3)) <= 90 ? intrinsic(put, spots[3], 100) : 2;
    };
    check_agree(reference(terms, market, {}), on_paths({0.1, 0.15, 0.7, 1}, paid, market));
}

BOOST_AUTO_TEST_CASE(heston_barrier_watched_at_expiry_is_a_spread_less_a_digital) {
    const Market market = usual_market(skewed);
    const auto value = [&](const Terms& terms) { return value_of(reference(terms, market, {})); };
    const Reference grid =
        reference(Barrier{"A", call, 100, 1.0, 130, BarrierType::up_out, EvenlySpaced{1}}, market,
                  {.target_error = 5e-3});
    BOOST_TEST(used(grid, "FdmHestonOp"));
    check_value(grid,
                value(European{"A", call, 100, 1.0}) - value(European{"A", call, 130, 1.0}) -
                    value(Digital{"A", call, 130, 1.0, DigitalPayment::cash, 30}),
                1e-4);
}

BOOST_AUTO_TEST_CASE(heston_barrier_tends_to_black_scholes) {
    const Barrier terms{"A", call, 100, 1.0, 90, BarrierType::down_out, Continuous{}, 1};
    const Reference grid = reference(terms, usual_market(Heston{0.04, 1, 0.04, 1e-4, 0}), {});
    BOOST_TEST(used(grid, "FdmHestonOp"));
    check_agree(grid, reference(terms, usual_market(BlackScholes{0.2}), {}));
}

BOOST_AUTO_TEST_CASE(heston_digitals_make_a_european) {
    const Market market = usual_market(skewed);
    for (const OptionType option : {call, put}) {
        const Reference asset =
            reference(Digital{"A", option, 105, 1.0, DigitalPayment::asset}, market, {});
        const Reference cash =
            reference(Digital{"A", option, 105, 1.0, DigitalPayment::cash, 105}, market, {});
        check_value(reference(European{"A", option, 105, 1.0}, market, {}),
                    sign(option) * (value_of(asset) - value_of(cash)), asset.bias + cash.bias);
    }
}

BOOST_AUTO_TEST_CASE(heston_asians_and_paths_on_curves) {
    Market market = curved_market(1);
    market.underlyings[0].model = skewed;
    Asian terms{"A", call, 98, 1.0, Average::geometric, at_times({0.4, 0.8})};
    const Reference formula = reference(terms, market, {});
    BOOST_TEST(used(formula, "AsianHestonEngine"));
    const auto geometric = [](Spots s) { return intrinsic(call, std::sqrt(s[0] * s[1]), 98); };
    check_agree(formula, on_paths({0.4, 0.8}, geometric, market));

    terms.average = Average::arithmetic;
    const auto arithmetic = [](Spots s) { return intrinsic(call, (s[0] + s[1]) / 2, 98); };
    check_agree(reference(terms, market, {}), on_paths({0.4, 0.8}, arithmetic, market));
}

BOOST_AUTO_TEST_CASE(seasoned_asians_and_paths_on_curves) {
    const Market market = curved_market(1);
    for (const Average average : {Average::arithmetic, Average::geometric}) {
        const auto mean = [&](Spots s) {
            return average == Average::arithmetic ? (92 + s[0] + s[1] + s[2]) / 4
                                                  : std::pow(92 * s[0] * s[1] * s[2], 0.25);
        };
        const std::vector<double> times{0, 0.5, 0.9, 1};
        Asian terms{"A", put, 101, 1.0, average, at_times({0.0, 0.5, 0.9}), {92}};
        check_agree(reference(terms, market, {}),
                    on_paths(
                        times, [&](Spots s) { return intrinsic(put, mean(s), 101); }, market));
        terms.strike.reset();
        check_agree(reference(terms, market, {}),
                    on_paths(
                        times, [&](Spots s) { return intrinsic(put, s[3], mean(s)); }, market));
    }
}

BOOST_AUTO_TEST_CASE(two_asset_formulas_and_paths_on_curves) {
    for (const double correlation : {-1.0, 0.6, 1.0}) {
        const Market market = curved_market(2, correlation);
        const auto check = [&](const Terms& terms, const PathValue& paid) {
            check_agree(reference(terms, market, {}), on_paths({1}, paid, market));
        };
        check(BestOf{{"A", "B"}, call, 0, 1.0}, [](Spots s) { return std::max(s[0], s[1]); });
        check(WorstOf{{"A", "B"}, put, 100, 1.0},
              [](Spots s) { return intrinsic(put, std::min(s[0], s[1]), 100); });
        check(Spread{{"A", "B"}, put, -3, 1.0},
              [](Spots s) { return intrinsic(put, s[0] - s[1], -3); });
        check(Basket{{"A", "B"}, call, -120, 1.0, {0.5, -2}},
              [](Spots s) { return intrinsic(call, 0.5 * s[0] - 2 * s[1], -120); });
    }
}

BOOST_AUTO_TEST_CASE(standard_error_is_the_spread_over_seeds) {
    // Twins that move as one are a single asset, so the exact value is known.
    const Market twins = market_with(0.05, std::vector(3, stock(100, 0.02, BlackScholes{0.3})), 1);
    const double exact =
        value_of(reference(European{"A", put, 100, 1.0}, usual_market(BlackScholes{0.3}), {}));
    constexpr int seeds = 100;
    double squares = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const Reference result = reference(WorstOf{{"A", "B", "C"}, put, 100, 1.0}, twins,
                                           {.target_error = 1, .seed = seed});
        squares += std::pow((value_of(result) - exact) / result.std_error, 2);
    }
    // Student's t with 31 degrees of freedom has a mean square of 1.07, here ± 0.16.
    BOOST_TEST(std::abs(squares / seeds - 1.07) < 4 * 0.16);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
