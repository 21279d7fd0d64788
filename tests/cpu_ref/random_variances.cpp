#include "cpu_ref/closed_forms.hpp"
#include "cpu_ref/finite_differences.hpp"
#include "cpu_ref/methods.hpp"
#include "cpu_ref/paths.hpp"
#include "cpu_ref/rough_variance.hpp"
#include "tests/cpu_ref/fixtures.hpp"

// The references under rough Bergomi and stochastic local volatility.
namespace ulam::cpu_ref::test {
namespace {

/// Gatheral and Jacquier's SSVI, at 20% on a forward that grows at 2%, with ρ = −0.6 and φ = 3.
Market slv_market(double xi, double mixing = 1) {
    Surface surface;
    surface.times = {0.25, 0.5, 1.0, 1.5};
    for (int i = -46; i <= 28; ++i) surface.strikes.push_back(100 * std::exp(0.05 * i));
    for (const Time& time : surface.times) {
        std::vector<double>& vols = surface.vols.emplace_back();
        for (const double strike : surface.strikes) {
            const double x = 3 * (std::log(strike / 100) - 0.02 * std::get<double>(time));
            vols.push_back(std::sqrt(0.02 * (1 - 0.6 * x + std::hypot(x - 0.6, 0.8))));
        }
    }
    return market_with(
        0.03, {stock(100, 0.01, StochasticLocalVol{surface, 0.04, 1.6, 0.05, xi, -0.3, mixing})});
}

const Barrier knock_out_at_130 = {"A", call, 100, 1.0, 130, BarrierType::up_out, Continuous{}};

}  // namespace

BOOST_AUTO_TEST_SUITE(random_variances)

BOOST_AUTO_TEST_CASE(a_rough_variance_has_the_models_covariances) {
    const double hurst = 0.1;
    const std::vector<double> times = {0, 0.1, 0.15, 0.15 + 1e-7, 0.5, 0.6, 1};
    const std::size_t steps = times.size() - 1;
    // With η = 2, a vol factor's logarithm is Y less its variance, so each normal shows its
    // weights.
    RoughVariance variance({.hurst = hurst, .eta = 2}, times);
    Matrix covariances(steps, std::vector<double>(steps));
    for (std::size_t one = 0; one < 2 * steps; ++one) {
        std::vector<double> normals(2 * steps);
        std::vector<double> y(steps);
        normals[one] = 1;
        variance(std::span(normals).first(steps), std::span(normals).last(steps), y);
        for (std::size_t i = 0; i < steps; ++i) {
            y[i] = std::log(y[i]) + std::pow(times[i], 2 * hurst);
            for (std::size_t j = 0; j <= i; ++j) covariances[i][j] += y[i] * y[j];
        }
    }
    for (std::size_t i = 1; i < steps; ++i) {
        BOOST_TEST(std::abs(covariances[i][i] - std::pow(times[i], 2 * hurst)) < 1e-6);
        for (std::size_t j = 1; j < i; ++j) {
            // The integral of the two kernels, over u = s·x¹⁰, which takes their poles away.
            constexpr int nodes = 4000;
            double integral = 0;
            for (int node = 0; node < nodes; ++node) {
                const double x = (node + 0.5) / nodes;
                const double u = times[j] * std::pow(x, 10);
                integral += std::pow(u * (u + times[i] - times[j]), hurst - 0.5) * 10 * u / x;
            }
            BOOST_TEST(std::abs(covariances[i][j] - 2 * hurst * integral / nodes) < 1e-5);
        }
    }
}

BOOST_AUTO_TEST_CASE(rough_paths_are_extrapolated_in_the_step) {
    // Their own 256 steps give 1.01. The hybrid scheme on up to 2,048 steps tends to 0.93.
    const Market market = market_with(0.0, {stock(100, 0.0, RoughBergomi{0.235, 0.07, 1.9, -0.9})});
    const auto value = [](Spots spots) { return intrinsic(call, spots[0], 120); };
    const Reference paths =
        simulate({{1}, value, 100, false}, QuantLibMarket(market), {.budget = 0.5});
    BOOST_TEST(used(paths, "rough"));
    BOOST_TEST(std::abs(value_of(paths) - 0.93) < 4 * paths.std_error + 0.01);
    BOOST_TEST(paths.std_error < 0.015);
    // It owns to a part of the 0.08 that it took off.
    BOOST_TEST((paths.bias > 0.01 && paths.bias < 0.08), paths.bias);
}

BOOST_AUTO_TEST_CASE(without_eta_a_rough_variance_is_sure) {
    const TermStructure vol = curve({{0.5, 0.3}, {2.0, 0.24}});
    const European option = {"A", call, 110, 1.0};
    check_agree(reference(option, usual_market(RoughBergomi{vol, 0.07, 0, -0.9}), {}),
                reference(option, usual_market(BlackScholes{vol}), {}), 1e-9);
}

BOOST_AUTO_TEST_CASE(a_knock_out_has_the_value_of_other_finite_differences) {
    // By the forward and backward equations, extrapolated from two grids.
    const Reference mixed = reference(knock_out_at_130, slv_market(0.8, 0.5), {});
    BOOST_TEST(used(mixed, "leverage"));
    check_value(mixed, 5.156, 0.002, 0.01);
    check_value(reference(knock_out_at_130, slv_market(0.4, 0), {}), 4.8559, 5e-4, 0.002);
}

BOOST_AUTO_TEST_CASE(the_leverage_reprices_the_surface_under_cash_dividends) {
    Market market = slv_market(0.4);
    market.underlyings[0].dividends = {{.time = 0.3, .amount = 1.5}, {.time = 0.8, .amount = 1.5}};
    const QuantLibMarket quantlib_market(market);
    const double forward = quantlib_market.forward(1);
    const double discount = quantlib_market.discount(1);
    const double variance =
        quantlib_market.local_vol()->implied_variance(1, std::log(90 / forward)).value();
    const double black = black_option(put, {forward, variance}, 90, discount).value.value_or(NAN);
    const auto payoff = [](double spot) { return intrinsic(put, spot, 90); };
    // A tenth of a volatility point.
    constexpr double fit = 0.03;
    check_value(finite_differences({1, payoff, 90}, quantlib_market, {.budget = 0.1}), black, fit,
                0.005);
    const auto value = [&](Spots spots) { return discount * payoff(spots[0]); };
    check_value(simulate({{1}, value, 100, true}, quantlib_market, {.budget = 0.5}), black, fit,
                0.03);
}

BOOST_AUTO_TEST_CASE(surfaces_that_differ_only_in_their_strikes_by_time_share_no_leverage) {
    const auto leverage_with_strikes = [](double factor) {
        Market market = slv_market(0.2);
        Surface& surface = std::get<StochasticLocalVol>(market.underlyings[0].model).surface;
        for (double& strike : surface.strikes) strike *= factor;
        surface.strikes_by_time.assign(surface.times.size(), std::exchange(surface.strikes, {}));
        market.dates.expiry = 0.05;
        return (*QuantLibMarket(market, Unquoted::changed).leverage())(0.01, 0);
    };
    // At first the leverage is the local volatility over √v0. With the strikes a fifth higher, the
    // forward is where the smile has 23.5%, and not 20%.
    BOOST_TEST(std::abs(leverage_with_strikes(1) - 1) < 0.03);
    BOOST_TEST(leverage_with_strikes(1.2) > 1.1);
}

BOOST_AUTO_TEST_CASE(only_a_leverage_is_timed) {
    BOOST_TEST(time_particle_fit(slv_market(0.4), 512, 16, 1).has_value());
    BOOST_TEST(!time_particle_fit(usual_market(skewed), 512, 16, 1).has_value());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
