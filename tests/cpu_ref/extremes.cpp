#include "cpu_ref/differences.hpp"
#include "tests/cpu_ref/fixtures.hpp"

// Trades on which a plain use of QuantLib's methods is wrong, with too small an error.
namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_SUITE(extremes)

BOOST_AUTO_TEST_CASE(bates_is_integrated_far_enough_for_an_hours_option) {
    // By Lewis's integral, with the midpoint rule up to 2,000.
    const Bates wild = {{1.52396943, 4.15000344, 2.91009986, 1.4588311, 0.0121893589},
                        4.82818701,
                        -0.203970703,
                        0.0492551556};
    const Market market = market_with(0.0305081934, {stock(9375.38386, 0.00569396686, wild)});
    const Reference result = reference(European{"A", put, 9287.31792, 0.000136772049}, market, {});
    BOOST_TEST(used(result, "BatesEngine"));
    check_value(result, 21.575373, 1e-6, 1e-5);
}

BOOST_AUTO_TEST_CASE(a_put_that_nearly_always_pays_its_strike_owns_to_the_paths_that_it_missed) {
    // By quadrature over the first fixing, of Black's formula for the second.
    const Market market =
        market_with(-0.00745670277, {stock(5729.1324, 0.070742124, BlackScholes{2.63446972})});
    const Asian asian = {"A", put, 13816.1994, 23.5303154, Average::arithmetic, EvenlySpaced{2}};
    for (std::uint64_t seed = 9400; seed < 9420; ++seed)
        check_value(reference(asian, market, {.budget = 0.01, .seed = seed}), 16466.016, 1e-3);
}

BOOST_AUTO_TEST_CASE(a_control_that_hardly_any_path_moves_is_not_used) {
    // By quadrature over each fixing in turn.
    const Market market =
        market_with(0.0423145199, {stock(15176.676, -0.00294601449, BlackScholes{1.6563477})});
    const Asian asian = {"A", put, 15455.8313, 47.8301489, Average::arithmetic, EvenlySpaced{4}};
    for (std::uint64_t seed = 2170; seed < 2180; ++seed)
        check_value(reference(asian, market, {.budget = 0.01, .seed = seed}), 2036.755, 1e-3);
}

BOOST_AUTO_TEST_CASE(a_level_a_tick_away_is_watched_with_the_variance_of_the_first_moments) {
    // With ρ = 1 the spot is a function of the variance and its integral. This is by 200,000 paths
    // of the variance's exact law, on 300 steps that are even in the cube root of time, ± 7e-5.
    const Heston tiny = {3.73668674e-05, 0.217321673, 5.8069215e-05, 0.0956923792, 1};
    const Market market = market_with(0.141960779, {stock(16.0972706, -0.0152864893, tiny)});
    const Barrier barrier = {
        "A", call, 16.2624913, 0.078377584, 16.095661, BarrierType::down_out, Continuous{}};
    const Reference result = reference(barrier, market, {.budget = 0.1});
    BOOST_TEST(std::abs(value_of(result) - 0.02367) <= 4 * std::hypot(result.std_error, 7e-5));
    BOOST_TEST(result.std_error < 2e-4);
}

BOOST_AUTO_TEST_CASE(an_americans_rho_is_right_where_the_rate_is_near_the_yield) {
    // By Ulam's own grid. A bump of half a point gives −87.8.
    const Market market = market_with(0.0076, {stock(100, 0.0064, Merton{{0.2}, 0.5, -0.1, 0.15})});
    const American american = {"A", put, 123.757801, 420.0 / 365};
    const Effort brief = {.budget = 0.05};
    check_value(
        greek_reference("rho", "", american, market, reference(american, market, brief), brief),
        -82.89, 0.17, 0.01);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
