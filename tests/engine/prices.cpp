// Prices against formulas and published figures, without QuantLib.

#include <boost/test/unit_test.hpp>

#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

using Pillars = std::vector<Pillar>;

/// `rounding` is that of the published figure.
void check_price(const Terms& terms, const Market& market, double right, double rounding = 0) {
    for (const Settings& settings :
         {Settings{.tolerance = {.value = 5e-4}},
          Settings{
              .tolerance = {.value = 4e-3}, .rng = Rng::philox, .precision = Precision::full}}) {
        const Price price = price_on_cpu(terms, market, settings);
        BOOST_TEST(
            std::abs(price.value - right) <= 4.5 * price.std_error + price.step_bias + rounding,
            type_name(terms) << ": " << price.value << " ± " << price.std_error << " for "
                             << right);
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(what_is_known_today_is_exact) {
    const Market market = single(0.05, 0.02, Heston{0.04, 1, 0.04, 0.5, 0}, 123.45);
    const auto check_exact = [&](const Terms& terms, double right) {
        const Price price = price_on_cpu(terms, market);
        BOOST_TEST(std::abs(price.value - right) < 1e-13);
        BOOST_TEST(price.std_error == 0);
    };
    check_exact(Stock{"A"}, 123.45);
    check_exact(European{"A", put, 130, 0.0}, 130 - 123.45);
    check_exact(Digital{"A", call, 123.45, 0.0, DigitalPayment::cash, 1}, 0);
    check_exact(Barrier{"A", call, 100, 0.0, 120, BarrierType::up_out, Continuous{}, 3}, 3);
    check_exact(Barrier{"A", call, 100, 1.0, 130, BarrierType::up_out, Continuous{}, 3, true}, 0);
}

BOOST_AUTO_TEST_CASE(vanillas_on_term_structures) {
    Market market = single(0, 0, BlackScholes{Pillars{{0.5, 0.35}, {2.0, 0.25}}});
    market.rate = Pillars{{1.0, 0.02}, {2.0, 0.04}};
    market.underlyings[0].dividend_yield = Pillars{{0.25, 0.05}, {1.5, 0.01}};
    const double discount = std::exp(-0.05);
    const double forward = 100 * std::exp(0.05 - 0.015);
    const double variance = 0.06125 + (0.125 - 0.06125) * 2 / 3;
    const double d2 = std::log(forward / 105) / std::sqrt(variance) - std::sqrt(variance) / 2;
    check_price(Forward{"A", 90, 1.5}, market, discount * (forward - 90));
    check_price(European{"A", call, 105, 1.5}, market,
                discount * black_call(forward, 105, variance));
    check_price(European{"A", call, 0, 1.5}, market, discount * forward);
    check_price(Digital{"A", put, 105, 1.5, DigitalPayment::cash, 10}, market,
                10 * discount * phi(-d2));
    check_price(Digital{"A", call, 105, 1.5, DigitalPayment::asset}, market,
                discount * forward * phi(d2 + std::sqrt(variance)));
}

BOOST_AUTO_TEST_CASE(barriers) {
    // Haug, The Complete Guide to Option Pricing Formulas, table of standard barriers.
    const Market haug = single(0.08, 0.04, BlackScholes{0.25});
    check_price(Barrier{"A", call, 90, 0.5, 95, BarrierType::down_out, Continuous{}, 3}, haug,
                9.0246, 5e-5);
    check_price(Barrier{"A", call, 100, 0.5, 95, BarrierType::down_in, Continuous{}, 3}, haug,
                4.0109, 5e-5);
    check_price(Barrier{"A", put, 100, 0.5, 105, BarrierType::up_out, Continuous{}, 3}, haug,
                5.4932, 5e-5);
    check_price(Barrier{"A", put, 110, 0.5, 105, BarrierType::up_in, Continuous{}, 3}, haug, 7.0846,
                5e-5);
    // Broadie, Glasserman and Kou (1997), 50 monitoring dates.
    check_price(Barrier{"A", call, 100, 0.2, 95, BarrierType::down_out, EvenlySpaced{50}},
                single(0.1, 0, BlackScholes{0.3}), 4.907, 5e-4);
}

BOOST_AUTO_TEST_CASE(a_rebate_is_discounted_from_the_hit) {
    // With no volatility the drift reaches the level at a known time, between two steps.
    const double hit = std::log(54.0 / 50) / 0.08;
    check_price(Barrier{"A", call, 48, 3.0, 54, BarrierType::up_out, Continuous{}, 6},
                single(0.09, 0.01, BlackScholes{0.0}, 50), 6 * std::exp(-0.09 * hit), 1e-6);
}

BOOST_AUTO_TEST_CASE(asians) {
    const Market market = single(0.06, 0.03, BlackScholes{0.2});
    constexpr double n = 10;
    const double variance = 0.04 * (n + 1) * (2 * n + 1) / (6 * n * n);
    const double forward = 100 * std::exp(0.01 * (n + 1) / (2 * n) + variance / 2);
    check_price(Asian{"A", call, 100, 1.0, Average::geometric, EvenlySpaced{10}}, market,
                std::exp(-0.06) * black_call(forward, 100, variance));
    // One fixing to come and one past: half a call, paid half a year after the fixing.
    check_price(Asian{"A", call, 100, 1.0, Average::arithmetic, std::vector<Time>{0.5}, {90}},
                market, std::exp(-0.06) * black_call(100 * std::exp(0.015), 110, 0.02) / 2);
}

BOOST_AUTO_TEST_CASE(touches_double_barriers_and_lookbacks) {
    // Haug, The Complete Guide to Option Pricing Formulas.
    check_price(Touch{"A", 0.5, 100, BarrierType::up_in, Continuous{}, 15, Paid::at_hit},
                single(0.1, 0, BlackScholes{0.2}, 95), 11.6553, 5e-5);
    check_price(DoubleBarrier{"A", call, 100, 0.5, 50, 150, KnockType::out, Continuous{}},
                single(0.1, 0, BlackScholes{0.35}), 6.5088, 5e-5);
    check_price(Lookback{"A", call, std::nullopt, 0.5, Continuous{}, 100},
                single(0.1, 0.06, BlackScholes{0.3}, 120), 25.3533, 1e-4);
    check_price(Lookback{"A", call, 95, 0.5, Continuous{}}, single(0.1, 0, BlackScholes{0.2}),
                18.9263, 5e-5);
}

BOOST_AUTO_TEST_CASE(products_on_returns) {
    const Market market = single(0.04, 0.01, BlackScholes{0.25});
    const double growth = std::exp(0.03 / 4);
    check_price(ForwardStart{"A", call, 0.75, 1.0, 1.1}, market,
                std::exp(-0.04) * 100 * std::pow(growth, 3) * black_call(growth, 1.1, 0.0625 / 4));
    check_price(Cliquet{"A", 3.0, EvenlySpaced{12}, 0.0, 0.05}, market,
                std::exp(-0.12) * 12 *
                    (black_call(growth, 1, 0.0625 / 4) - black_call(growth, 1.05, 0.0625 / 4)));
    const double drift = 0.03 - 0.0625 / 2;
    check_price(VarianceSwap{"A", 0.03, 1.0, EvenlySpaced{4}}, market,
                std::exp(-0.04) * (0.0625 + drift * drift / 4 - 0.03));
}

BOOST_AUTO_TEST_CASE(an_autocallable_follows_its_term_sheet_on_a_known_path) {
    // With no volatility the spot is 100·exp(0.05·t): 105.1, 110.5, 116.2, 122.1.
    const Market market = single(0.05, 0, BlackScholes{0.0});
    const auto discount = [](double time) { return std::exp(-0.05 * time); };
    const auto check_note = [&](const Autocallable& note, double right) {
        BOOST_TEST(price_on_cpu(note, market, {.paths = 32}).value == right,
                   boost::test_tools::tolerance(1e-6));
    };
    Autocallable note{{"A"}, 100,  4.0, EvenlySpaced{4}, {1.2, 1.2, 1.15, 1.1}, 0.02,
                      1.08,  true, 0.6};
    note.missed_coupons = 2;
    check_note(note, 8 * discount(2) + 102 * discount(3));
    note.memory = false;
    note.first_call = 4;
    check_note(note, 2 * discount(2) + 2 * discount(3) + 102 * discount(4));
    // Struck at 200, it is below 0.6 in the first three years alone.
    note.initial = {200};
    check_note(note, 100 * discount(4));
    note.monitoring = EvenlySpaced{4};
    note.put_strike = 0.8;
    check_note(note, 100 * 0.5 / 0.8);
    // A spot exactly at a level today is at or above it.
    check_note({{"A"}, 100, 1.0, std::vector<Time>{0.0, 1.0}, {1, 5}, 0.02, 1, false, 0.6}, 102);
}

BOOST_AUTO_TEST_CASE(float_keeps_its_digits_over_thousands_of_steps) {
    constexpr int count = 12'600;
    double average = 0;
    for (int i = 1; i <= count; ++i) average += 100 * std::exp(0.05 * 50 * i / count) / count;
    const Price price =
        price_on_cpu(Asian{"A", call, 0, 50.0, Average::arithmetic, EvenlySpaced{count}},
                     single(0.05, 0, BlackScholes{0.0}), {.paths = 32});
    BOOST_TEST(price.value == std::exp(-2.5) * average, boost::test_tools::tolerance(5e-7));
}

BOOST_AUTO_TEST_CASE(heston) {
    // Andersen (2008), case I, where the Feller condition fails badly.
    check_price(European{"A", call, 70, 10.0}, single(0, 0, Heston{0.04, 0.5, 0.04, 1, -0.9}),
                35.84977, 5e-6);
    // With no volatility of variance it is Black–Scholes, and float must not mind coming close.
    const double variance = 0.03 * 1.5 + 0.13 * (1 - std::exp(-3.75)) / 2.5;
    for (const double xi : {0.0, 1e-6}) {
        check_price(European{"A", call, 100, 1.5}, single(0, 0, Heston{0.16, 2.5, 0.03, xi, -0.7}),
                    black_call(100, 100, variance));
    }
    check_price(European{"A", call, 90, 1.0}, single(0, 0, Heston{0, 0, 0, 0.5, 1}), 10);
}

BOOST_AUTO_TEST_CASE(heston_is_a_martingale_even_on_long_steps) {
    for (const double rho : {-1.0, -0.6, 0.4}) {
        const Price price =
            price_on_cpu(Forward{"A", 0, 1.0}, single(0.03, 0, Heston{0.04, 2, 0.05, 1, rho}),
                         {.paths = 1 << 22, .steps_per_year = 1});
        BOOST_TEST(std::abs(price.value - 100) < 4.5 * price.std_error);
        BOOST_TEST(price.warnings.at(0).starts_with("it has fewer steps"));
    }
}

BOOST_AUTO_TEST_CASE(a_continuous_barrier_under_heston_allows_for_the_skew) {
    // By finite differences. A bridge at the step's own variance is 2.4% low on these 64 steps.
    const Price price =
        price_on_cpu(Barrier{"A", call, 100, 1.0, 115, BarrierType::up_out, Continuous{}},
                     single(0.03, 0, Heston{0.04, 1.5, 0.04, 0.5, -0.7}),
                     {.paths = 1 << 21, .steps_per_year = 64});
    BOOST_TEST(price.value == 1.7244, boost::test_tools::tolerance(0.005));
}

BOOST_AUTO_TEST_CASE(correlation_acts_on_each_period_of_the_volatility_curves) {
    // One is quiet while the other moves, so most of the correlation never acts.
    Market market{.rate = 0.03, .correlation = {{1, 0.9}, {0.9, 1}}};
    const auto curve = [](double first, double second) {
        return BlackScholes{
            Pillars{{1.0, first}, {2.0, std::sqrt((first * first + second * second) / 2)}}};
    };
    market.underlyings = {{.name = "B", .spot = 105, .model = curve(0.4, 0.1)},
                          {.name = "A", .spot = 100, .model = curve(0.1, 0.4)}};
    const double exchange = black_call(105, 100, 2 * (0.17 - 2 * 0.9 * 0.04));
    check_price(Spread{{"B", "A"}, call, 0, 2.0}, market, exchange);
    check_price(Basket{{"A", "B"}, call, 0, 2.0, {-1, 1}}, market, exchange);
    check_price(BestOf{{"A", "B"}, call, 0, 2.0}, market, 100 + exchange);
    check_price(WorstOf{{"A", "B"}, call, 0, 2.0}, market, 105 - exchange);
}

BOOST_AUTO_TEST_CASE(heston_spots_keep_their_correlation_with_other_models) {
    Market market{.rate = 0.0, .correlation = {{1, 0.8}, {0.8, 1}}};
    market.underlyings = {{.name = "A", .spot = 100, .model = Heston{0.09, 1, 0.09, 0, -0.7}},
                          {.name = "B", .spot = 100, .model = BlackScholes{0.2}}};
    check_price(Spread{{"A", "B"}, call, 0, 1.0}, market,
                black_call(100, 100, 0.13 - 2 * 0.8 * 0.06));
}

BOOST_AUTO_TEST_CASE(perfectly_correlated_assets_are_one) {
    Market market{.rate = 0.0};
    std::vector<std::string> names;
    for (int i = 0; i < 30; ++i) {
        names.push_back(std::to_string(i));
        market.underlyings.push_back(
            {.name = names.back(), .spot = 100, .model = BlackScholes{0.3}});
    }
    market.correlation.assign(30, std::vector(30, 1.0));
    check_price(WorstOf{names, call, 100, 1.0}, market, black_call(100, 100, 0.09));
}

}  // namespace ulam::test
