#include <boost/test/unit_test.hpp>
#include <numeric>

#include "engine/risk/assess.hpp"
#include "tests/risk/fixtures.hpp"

namespace ulam::test {
namespace {

using namespace risk;
using boost::test_tools::tolerance;

/// Entry by entry, from the definitions.
Dense covariance_by_hand(const Dense& x, Estimator estimator) {
    const auto n = static_cast<double>(x.columns);
    std::vector<double> mean(x.rows);
    std::vector<double> weight(x.columns, 1 / (estimator == Estimator::sample ? n - 1 : n));
    for (std::size_t t = 0; t < x.columns; ++t) {
        if (estimator == Estimator::ewma)
            weight[t] = 0.06 * std::pow(0.94, n - 1 - t) / (1 - std::pow(0.94, n));
        for (std::size_t i = 0; i < x.rows && estimator != Estimator::ewma; ++i)
            mean[i] += x(i, t) / n;
    }
    const auto outer = [&](std::size_t i, std::size_t j, std::size_t t) {
        return (x(i, t) - mean[i]) * (x(j, t) - mean[j]);
    };
    const auto each = [&](const auto& work) {
        for (std::size_t k = 0; k < x.rows * x.rows; ++k) work(k % x.rows, k / x.rows);
    };
    Dense s(x.rows, x.rows);
    double mu = 0;
    each([&](std::size_t i, std::size_t j) {
        for (std::size_t t = 0; t < x.columns; ++t) s(i, j) += weight[t] * outer(i, j, t);
        if (i == j) mu += s(i, i) / static_cast<double>(x.rows);
    });
    if (estimator != Estimator::ledoit_wolf) return s;
    double d2 = 0;
    double b2 = 0;
    each([&](std::size_t i, std::size_t j) {
        d2 += std::pow(s(i, j) - (i == j ? mu : 0), 2);
        for (std::size_t t = 0; t < x.columns; ++t)
            b2 += std::pow((outer(i, j, t) - s(i, j)) / n, 2);
    });
    each([&](std::size_t i, std::size_t j) {
        s(i, j) += std::min(b2 / d2, 1.0) * ((i == j ? mu : 0) - s(i, j));
    });
    return s;
}

Date day_of_2026(int day) { return Date(std::chrono::year(2026) / 1 / 1) + std::chrono::days(day); }

Series series_on(const std::vector<int>& days, std::vector<double> levels) {
    Series series{{}, std::move(levels)};
    for (const int day : days) series.dates.push_back(day_of_2026(day));
    return series;
}

}  // namespace

BOOST_AUTO_TEST_CASE(covariances_and_components_follow_their_definitions) {
    const auto cpu = make_cpu_matrices(2);
    for (const auto& [factors, days] : {std::pair{7, 60}, {30, 11}}) {
        for (const auto& [name, estimator] : words(Estimator{})) {
            BOOST_TEST_INFO_SCOPE(name << ", " << factors << " factors");
            const Dense moves = synthetic_moves(factors, days);
            const Covariance found =
                estimate_covariance(moves, std::vector<int>(factors), {estimator}, *cpu);
            const Dense right = covariance_by_hand(moves, estimator);
            BOOST_TEST(largest_gap(found.matrix(*cpu).values, right.values) < 1e-12);
            double trace = 0;
            for (int i = 0; i < factors; ++i) trace += right(i, i);
            BOOST_TEST_REQUIRE(found.components.size() == 3);
            BOOST_TEST(found.components[0].share > found.components[1].share);
            for (const auto& [share, loadings] : found.components) {
                std::vector<double> image(factors);
                for (int k = 0; k < factors * factors; ++k)
                    image[k % factors] += right.values[k] * loadings[k / factors] / (share * trace);
                BOOST_TEST(largest_gap(image, loadings) < 1e-10);
                BOOST_TEST(std::ranges::max(loadings) > -std::ranges::min(loadings));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(shrinkage_does_not_give_a_rate_the_variance_of_a_share) {
    const auto cpu = make_cpu_matrices(1);
    Dense moves = synthetic_moves(6, 20);
    for (std::size_t day = 0; day < 20; ++day) moves(5, day) /= 1000;
    const Covariance found =
        estimate_covariance(moves, std::vector{0, 0, 0, 0, 0, 1}, {Estimator::ledoit_wolf}, *cpu);
    BOOST_TEST(found.shrinkage > 0.05);
    BOOST_TEST(
        found.matrix(*cpu)(5, 5) / covariance_by_hand(moves, Estimator::sample)(5, 5) == 0.95,
        tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(a_linear_book_matches_the_normal_and_t_formulas) {
    const auto cpu = make_cpu_matrices(2);
    struct Law {
        std::optional<double> degrees;
        /// At 99%, for a variance of 1.
        double var;
        double es;
    };
    for (const Law& law : {Law{{}, 2.326348, 2.665214}, Law{5, 2.606464, 3.448837}}) {
        for (const int days : {60, 8}) {
            const Covariance covariance = estimate_covariance(
                synthetic_moves(13, days), std::vector<int>(13), {Estimator::ledoit_wolf}, *cpu);
            const Dense matrix = covariance.matrix(*cpu);
            Quadratic book;
            double variance = 0;
            for (std::uint32_t i = 0; i < 13; ++i) {
                book.terms.push_back({i, {}, i - 4.0});
                for (int j = 0; j < 13; ++j) variance += (i - 4.0) * (j - 4.0) * matrix(i, j);
            }
            Sampler sampler(covariance, {.degrees = law.degrees}, *cpu);
            const Tail tail = measure_tail(
                join_parts(sampler.profits({book, 13, Arithmetic::fp32, *cpu}, 400'000)), 0.99,
                Quantile::ceiling);
            BOOST_TEST(std::abs(tail.var - law.var * std::sqrt(variance)) < 4 * tail.var_error);
            BOOST_TEST(std::abs(tail.es - law.es * std::sqrt(variance)) < 4 * tail.es_error);
            BOOST_TEST(tail.es_error < 0.01 * tail.es);
            BOOST_TEST(tail.var_error < 0.01 * tail.var);
        }
    }
}

BOOST_AUTO_TEST_CASE(profits_are_the_polynomial_of_the_moves_in_any_tile_on_any_threads) {
    constexpr std::size_t factors = 601;
    const auto one = make_cpu_matrices(1);
    const auto three = make_cpu_matrices(3);
    const Covariance covariance = estimate_covariance(
        synthetic_moves(factors, 9), std::vector<int>(factors), {Estimator::ledoit_wolf}, *one);
    for (const bool is_dense : {false, true}) {
        const Quadratic book = synthetic_quadratic(factors, is_dense);
        Sampler sampler(covariance, {.degrees = 4}, *three);
        const DeviceQuadratic loaded(book, factors, Arithmetic::fp32, *three);
        BOOST_TEST((loaded.gamma.rows > 0) == is_dense);
        const std::size_t count = is_dense ? 1100 : sampler.tile() + 5;
        const std::vector<double> pnl = join_parts(sampler.profits(loaded, count));
        BOOST_TEST(pnl == join_parts(Sampler(covariance, {.degrees = 4}, *one)
                                         .profits({book, factors, Arithmetic::fp32, *one}, count)));

        const std::vector<std::size_t> some = {0, 1, 700, count - 6, count - 1};
        const Dense moves = drawn(sampler, some);
        std::vector<double> found;
        std::vector<double> right(some.size());
        for (std::size_t s = 0; s < some.size(); ++s) {
            found.push_back(pnl[some[s]]);
            for (const auto& [i, j, coefficient] : book.terms)
                right[s] += coefficient * moves(i, s) * (j ? moves(*j, s) : 1);
        }
        BOOST_TEST(largest_gap(found, right) < 2e-5);
    }
}

BOOST_AUTO_TEST_CASE(each_quantile_rule_takes_its_loss, *boost::unit_test::tolerance(1e-12)) {
    const auto losses_up_to = [](int count) {
        std::vector<double> pnl(count);
        for (int i = 0; i < count; ++i) pnl[i] = -1 - i * 7 % count;
        return pnl;
    };
    BOOST_TEST(measure_tail(losses_up_to(500), 0.99, Quantile::ceiling).var == 496.0);
    BOOST_TEST(measure_tail(losses_up_to(500), 0.99, Quantile::floor).var == 496.0);
    BOOST_TEST(measure_tail(losses_up_to(500), 0.99, Quantile::numpy).var == 495.01);
    BOOST_TEST(measure_tail(losses_up_to(250), 0.99, Quantile::ceiling).var == 248.0);
    BOOST_TEST(measure_tail(losses_up_to(250), 0.99, Quantile::floor).var == 249.0);
    BOOST_TEST(measure_tail(losses_up_to(250), 0.99, Quantile::interpolated).var == 248.5);
    BOOST_TEST(measure_tail(losses_up_to(250), 0.99, Quantile::ceiling).es ==
               (250 + 249 + 124) / 2.5);
    BOOST_TEST(measure_tail(losses_up_to(10), 0.99, Quantile::floor).es == 10.0);
}

BOOST_AUTO_TEST_CASE(sampling_errors_are_the_spread_of_repeats) {
    std::mt19937 random(3);
    std::normal_distribution<double> normal;
    for (const std::size_t days : {1, 10}) {
        constexpr int repeats = 300;
        std::array<double, 2> squares = {};
        std::array<double, 2> claimed = {};
        for (int repeat = 0; repeat < repeats; ++repeat) {
            std::vector<double> pnl(2000 + days);
            for (double& profit : pnl) profit = normal(random) / std::sqrt(days);
            for (std::size_t i = 0; i < 2000; ++i) pnl[i] = std::reduce(&pnl[i], &pnl[i + days]);
            const Tail tail =
                measure_tail(std::span(pnl).first(2000), 0.975, Quantile::ceiling, days - 1);
            squares = {squares[0] + std::pow(tail.var - 1.959964, 2),
                       squares[1] + std::pow(tail.es - 2.337803, 2)};
            claimed = {claimed[0] + std::pow(tail.var_error, 2),
                       claimed[1] + std::pow(tail.es_error, 2)};
        }
        for (const int i : {0, 1})
            BOOST_TEST(std::sqrt(claimed[i] / squares[i]) == 1.0, tolerance(0.2));
    }
}

BOOST_AUTO_TEST_CASE(backtests_give_the_known_statistics_and_zones) {
    const auto with = [](std::size_t exceptions, std::size_t apart) {
        std::vector<bool> exceeded(250);
        for (std::size_t i = 0; i < exceptions; ++i) exceeded[10 + i * apart] = true;
        return test_coverage(exceeded, 0.99);
    };
    for (std::size_t count = 0; count < 13; ++count)
        BOOST_TEST((with(count, 9).zone == (count < 5    ? Zone::green
                                            : count < 10 ? Zone::amber
                                                         : Zone::red)));
    BOOST_TEST(with(0, 1).kupiec.statistic == -500 * std::log(0.99), tolerance(1e-12));
    BOOST_TEST(with(0, 1).kupiec.p_value == 0.0249815, tolerance(1e-5));
    BOOST_TEST(with(5, 9).kupiec.statistic == 1.956810, tolerance(1e-6));
    // Five in a row: 243 quiet pairs, one in, one out, and four within.
    const double together =
        243 * std::log(243 / 244.0) + std::log(1 / 244.0) + std::log(0.2) + 4 * std::log(0.8);
    const double apart = 244 * std::log(244 / 249.0) + 5 * std::log(5 / 249.0);
    BOOST_TEST(with(5, 1).independence.statistic == 2 * (together - apart), tolerance(1e-12));
    BOOST_TEST(with(5, 1).conditional.p_value == std::exp(apart - together - 1.956810 / 2),
               tolerance(1e-6));
    BOOST_TEST(with(5, 9).independence.p_value > 0.5);
}

BOOST_AUTO_TEST_CASE(gaps_are_skipped_or_carried_and_proxies_fill_them) {
    const FactorHistory a = {{Factor::Kind::spot, "A"},
                             series_on({0, 1, 2, 3, 20, 30, 31}, {10, 11, 12, 15, 16, 17, 18})};
    const FactorHistory b = {{Factor::Kind::rate, ""}, series_on({1, 3, 30}, {0.02, 0.03, 0.01})};
    const std::array both = {&a, &b};
    BOOST_TEST(largest_gap(Panel(both, Gaps::common).moves(0, 2).values,
                           {4 / 11.0, 0.01, 2 / 15.0, -0.02}) < 1e-14);
    const Panel carried(both, Gaps::carry);
    BOOST_TEST((carried.dates == series_on({1, 2, 3, 30}, {}).dates));
    BOOST_TEST(largest_gap(carried.moves(0, 2).values, {1 / 11.0, 0, 0.25, 0.01}) < 1e-14);

    const Series proxy = series_on({0, 1, 2, 3, 4}, {100, 110, 121, 121, 60.5});
    const Series filled = filled_from(series_on({1, 3}, {60, 50}), proxy, 1.5, Factor::Kind::spot);
    BOOST_TEST(largest_gap(filled.levels, {60 / 1.15, 60, 69, 50, 12.5}) < 1e-14);
    BOOST_TEST(
        filled_from(series_on({8, 9}, {60, 50}), proxy, 1, Factor::Kind::spot).dates.size() == 2);
}

}  // namespace ulam::test
