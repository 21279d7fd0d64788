// The kinds of fault that `ulam study sweep` looks for, with values known by other means.

#include <boost/test/unit_test.hpp>

#include "tests/engine/black.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {

BOOST_AUTO_TEST_SUITE(hostile_trades)

BOOST_AUTO_TEST_CASE(an_american_call_is_right_where_the_forward_grows_forty_times) {
    // With a negative yield it is never exercised early.
    const double years = 36;
    const Market market = single(0.0827, -0.0192, BlackScholes{0.1565});
    for (const double strike : {100.0, 3000.0, 15'400.0, 30'000.0}) {
        const Price price = price_on_cpu(American{"A", OptionType::call, strike, years}, market,
                                         {.paths = 1 << 16, .steps_per_year = 8});
        const double european =
            std::exp(-0.0827 * years) *
            black_call(100 * std::exp(0.1019 * years), strike, 0.1565 * 0.1565 * years);
        BOOST_TEST_INFO_SCOPE("strike " << strike << ": " << price.value << " for " << european);
        BOOST_TEST(std::abs(price.value - european) <= 4 * price.std_error + price.exercise_bias);
        BOOST_TEST(price.std_error < 0.1 * european);
    }
}

BOOST_AUTO_TEST_CASE(an_american_that_needs_more_dates_than_it_gets_says_what_it_may_lose) {
    // Forty years at this rate are as good as for ever, where there is a formula.
    const double power = 2 * 0.1 / (0.05 * 0.05);
    const double perpetual = 100 / (1 + power) * std::pow(power / (1 + power), power);
    const Price price = price_on_cpu(American{"A", OptionType::put, 100, 40.0},
                                     single(0.1, 0, BlackScholes{0.05}), {.paths = 1 << 15});
    BOOST_TEST(std::abs(price.value - perpetual) <= 3 * price.std_error + price.exercise_bias);
    BOOST_TEST(price.exercise_bias < 0.1 * perpetual);
}

BOOST_AUTO_TEST_CASE(heston_steps_follow_a_variance_that_is_small_beside_its_volatility) {
    const auto digital = [](double variance) {
        const double strike = 100 * std::exp(-0.1 * std::sqrt(0.1 * variance));
        return price_on_cpu(Digital{"A", OptionType::put, strike, 0.1, DigitalPayment::cash, 100},
                            single(0, 0, Heston{variance, 2, variance, 3, 0}), {.paths = 1 << 17});
    };
    // The values are QuantLib's AnalyticHestonEngine, differenced in the strike, to three digits.
    const Price within_reach = digital(0.01);
    BOOST_TEST(within_reach.warnings.empty());
    BOOST_TEST(std::abs(within_reach.value - 28.9) <=
               4 * within_reach.std_error + within_reach.step_bias + 0.05);
    BOOST_TEST(within_reach.step_bias < 0.1);

    const Price tiny = digital(1e-5);
    BOOST_TEST(tiny.warnings.empty());
    BOOST_TEST(tiny.steps <= 256);
    BOOST_TEST(std::abs(tiny.value - 1.27) <= 4 * tiny.std_error + tiny.step_bias + 0.005);
    BOOST_TEST(tiny.std_error + tiny.step_bias < 0.05);
}

BOOST_AUTO_TEST_CASE(a_variance_that_dies_at_once_seldom_carries_the_spot_to_a_level) {
    // On the clock of its own variance, this is a Brownian motion in a wedge whose walls are the
    // level and a variance of zero. The chance of meeting the first is a ratio of angles.
    for (const double rho : {0.22, 0.9, -0.9}) {
        const Heston model = {5.5e-5, 0.1, 1e-9, 3, rho};
        const double to_zero = model.v0 / model.xi;
        const double wedge = std::acos(rho);
        // The first level is within one step's blur, and the second some steps away.
        for (const double level : {100.01, 100.1}) {
            const double chance =
                std::atan2(to_zero * std::sin(wedge), std::log(level / 100) + to_zero * rho) /
                wedge;
            const Price price = price_on_cpu(
                Touch{"A", 0.01, level, BarrierType::up_in, Continuous{}, 1, Paid::at_expiry},
                single(0, 0, model), {.paths = 1 << 17, .steps_per_year = 20'000});
            BOOST_TEST_INFO(rho << ": " << price.value << " ± " << price.std_error << " for "
                                << chance);
            BOOST_TEST(std::abs(price.value - chance) <= 4 * price.std_error + price.step_bias);
        }
    }
}

BOOST_AUTO_TEST_CASE(an_exercise_rule_holds_on_jumps_alone) {
    // Few of the training's dates see a jump, and between jumps the spot hardly moves.
    for (const double vol : {0.0, 0.004, 0.05}) {
        const American put = {"A", OptionType::put, 101, 0.7};
        const Market market = single(0.07, 0, Merton{{vol}, 0.12, -0.29, 0.03});
        const Price price = price_on_cpu(put, market, {.paths = 1 << 15});
        const Price grid = price_on_cpu(put, market, {.exact = true});
        BOOST_TEST_INFO_SCOPE(vol << ": " << price.value << " for " << grid.value);
        BOOST_TEST(grid.method() == "finite_differences");
        BOOST_TEST(price.warnings.empty());
        BOOST_TEST(std::abs(price.value - grid.value) <=
                   3 * price.std_error + price.exercise_bias + grid.step_bias);
        BOOST_TEST(3 * price.std_error + price.exercise_bias < 0.03 * grid.value);
    }
    // By QuantLib's finite differences.
    const Price price =
        price_on_cpu(American{"A", OptionType::put, 101, 0.5},
                     single(0.05, 0, Merton{{0.05}, 0.2, -0.05, 0.2}), {.paths = 1 << 16});
    BOOST_TEST(std::abs(price.value - 1.7146) <= 3 * price.std_error + price.exercise_bias);
}

BOOST_AUTO_TEST_CASE(a_level_a_tick_away_is_hit_before_any_jump) {
    // Were 1/128 of the paths to jump clear first, it would be worth about 0.3.
    const Price price = price_on_cpu(
        Barrier{"A", OptionType::call, 50, 1.0, 99.999, BarrierType::down_out, Continuous{}},
        single(0, 0, Merton{{0.3}, 1, 0.2, 0.05}), {.paths = 1 << 18});
    BOOST_TEST(price.value < 0.03);
}

BOOST_AUTO_TEST_CASE(heston_without_variance_hits_no_level) {
    const Price price = price_on_cpu(
        Barrier{"A", OptionType::call, 90, 1.0, 99.99, BarrierType::down_out, Continuous{}},
        single(0.05, 0, Heston{0, 1, 0, 1.5, -0.8}));
    BOOST_TEST(std::abs(price.value - (100 - 90 * std::exp(-0.05))) < 1e-6);
}

BOOST_AUTO_TEST_CASE(a_volatility_that_rises_with_the_spot_is_followed_or_warned_of) {
    const Market market = single(0, 0, Heston{0.1, 0.5, 0.1, 1, 0.9});
    const Price forward = price_on_cpu(Forward{"A", 70, 10.0}, market, {.paths = 2048});
    BOOST_TEST(forward.warnings.empty());
    BOOST_TEST(std::abs(forward.value - 30) <= 4 * forward.std_error);
    BOOST_TEST(forward.std_error < 0.2);

    const Price plain =
        price_on_cpu(Forward{"A", 70, 10.0}, market, {.paths = 256, .reduce_variance = false});
    BOOST_TEST(plain.warnings.at(0).starts_with("its volatility rises"));
    // Each level that the spot can reach adds to a maximum's value, beyond any that a double holds.
    const Price lookback = price_on_cpu(
        Lookback{"A", OptionType::call, 100.0, 25.0, EvenlySpaced{25}}, market, {.paths = 256});
    BOOST_TEST(lookback.warnings.at(0).starts_with("its volatility rises"));
}

BOOST_AUTO_TEST_CASE(a_tail_that_random_variance_makes_heavy_widens_the_error_bar) {
    const Market market =
        single(0.06, 0, Heston{5.50286703, 3.22571476, 1.97478723, 3, 0.148606342});
    int far_off = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        const Price price = price_on_cpu(European{"A", OptionType::call, 146, 0.8385}, market,
                                         {.paths = 16'384, .seed = seed});
        // By QuantLib's AnalyticHestonEngine. By their spread alone, eight runs in 100 are so far.
        far_off += std::abs(price.value - 51.43957) > 3 * price.std_error;
    }
    BOOST_TEST(far_off <= 2);
}

BOOST_AUTO_TEST_CASE(a_riskless_digital_pays_by_which_side_of_the_forward_it_is_struck) {
    const double forward = 100 * std::exp(-0.1 * 30);
    for (const double away : {-1e-9, 1e-9}) {
        const Price price = price_on_cpu(
            Digital{"A", OptionType::put, forward * (1 + away), 30.0, DigitalPayment::cash, 1},
            single(0, 0.1, BlackScholes{0.0}));
        BOOST_TEST(std::abs(price.value - (away > 0 ? 1 : 0)) < 1e-12);
    }
}

BOOST_AUTO_TEST_CASE(a_corridor_two_ticks_wide_is_left_at_once) {
    const auto with = [](KnockType knock) {
        return price_on_cpu(
            DoubleBarrier{"A", OptionType::call, 90, 2.0, 99.99, 100.01, knock, Continuous{}},
            single(0, 0, BlackScholes{0.3}), {.paths = 2048});
    };
    BOOST_TEST(with(KnockType::out).value == 0);
    const Price in = with(KnockType::in);
    BOOST_TEST(std::abs(in.value - black_call(100, 90, 0.18)) <= 4 * in.std_error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
