#include <boost/test/unit_test.hpp>

#include "tests/engine/black.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

const Market flat = {.rate = 0.0,
                     .underlyings = {{.name = "A", .spot = 100, .model = BlackScholes{0.2}}}};

/// How often the 95% interval holds `right`, over copies of a trade on independent underlyings.
template <class Product>
double coverage(Product product, double right, const Settings& settings) {
    constexpr int copies = 1000;
    std::vector<Trade> trades;
    for (int i = 0; i < copies; ++i) {
        product.underlying = std::to_string(i);
        trades.push_back({"", product, 1, "", {.spot = {100}, .vol = {0.2}}});
    }
    int covered = 0;
    for (const Outcome& outcome :
         Engine({DeviceChoice::Kind::cpu}).price(trades, flat, settings).valuation.trades) {
        const Price price = price_of(outcome);
        covered += std::abs(price.value - right) <= 2.04 * price.std_error ? 1 : 0;
    }
    return 1.0 * covered / copies;
}

}  // namespace

BOOST_AUTO_TEST_CASE(intervals_cover_as_often_as_they_claim) {
    // Over 1,000 copies the observed share has a deviation of 0.7%.
    const Asian asian{"", OptionType::call, 100, 1.0, Average::geometric, EvenlySpaced{24}};
    const double variance = 0.04 * 25 * 49 / (6 * 24 * 24);
    const double right = black_call(100 * std::exp(-0.02 * 25 / 48 + variance / 2), 100, variance);
    for (const Rng rng : {Rng::sobol, Rng::philox}) {
        BOOST_TEST(std::abs(coverage(asian, right, {.paths = 8192, .rng = rng}) - 0.95) < 0.025);
    }
}

BOOST_AUTO_TEST_CASE(intervals_cover_where_sobol_points_and_early_stopping_would_make_them_lie) {
    const double d2 = std::log(100 / 104.0) / 0.2 - 0.1;
    BOOST_TEST(coverage(Digital{"", OptionType::call, 104, 1.0, DigitalPayment::cash, 1}, phi(d2),
                        {.paths = 8192}) >= 0.93);
    for (const double strike : {100.0, 150.0, 200.0}) {
        BOOST_TEST(coverage(European{"", OptionType::call, strike, 1.0},
                            black_call(100, strike, 0.04), {}) >= 0.90,
                   strike);
    }
}

BOOST_AUTO_TEST_CASE(the_tolerance_is_met_or_a_warning_says_why_not) {
    const Book book = varied_book();
    const Valuation valuation = Engine({DeviceChoice::Kind::cpu})
                                    .price(book.trades, book.market, {.simulate = true})
                                    .valuation;
    for (const Outcome& outcome : valuation.trades) {
        const Price price = price_of(outcome);
        BOOST_TEST(price.std_error <= std::max(1e-3 * std::abs(price.value), 1e-5 * 110));
    }
    const European option{"A", OptionType::call, 100, 1.0};
    BOOST_TEST(price_on_cpu(option, flat, {.tolerance = {1e-4, false}}).std_error <= 1e-4);

    const Price capped = price_on_cpu(
        option, flat, {.tolerance = {1e-4, false}, .max_paths = 1 << 16, .rng = Rng::philox});
    BOOST_TEST(capped.paths == 1 << 16);
    BOOST_TEST(capped.warnings.at(0).find("limit on paths") != std::string::npos);
    BOOST_TEST(
        price_on_cpu(option, flat, {.tolerance = {1e-9, false}}).warnings.at(0).find("rounding") !=
        std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_price_that_no_path_reached_is_not_exact) {
    const Price price =
        price_on_cpu(European{"A", OptionType::call, 400, 1.0}, flat, {.reduce_variance = false});
    BOOST_TEST(price.value == 0);
    BOOST_TEST(price.std_error > black_call(100, 400, 0.04));
    BOOST_TEST(price.warnings.at(0).find("no path") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(intervals_hold_where_the_largest_payments_carry_the_value) {
    // By their spread alone, they would cover 90% and 86%.
    for (const double deviation : {1.5, 2.0}) {
        const European call{"", OptionType::call, 100, deviation * deviation / 0.04};
        BOOST_TEST(coverage(call, black_call(100, 100, deviation * deviation), {.paths = 8192}) >
                   0.93);
    }
    // A put has no such tail, and keeps its narrow interval.
    const Price put =
        price_on_cpu(European{"A", OptionType::put, 100, 100.0}, flat, {.paths = 8192});
    BOOST_TEST(put.std_error < 0.02);
}

BOOST_AUTO_TEST_CASE(intervals_hold_where_nearly_all_spots_end_near_zero) {
    for (const double deviation : {3.0, 5.0, 11.0}) {
        const double variance = deviation * deviation;
        for (const OptionType option : {OptionType::call, OptionType::put}) {
            int covered = 0;
            for (std::uint64_t seed = 1; seed <= 200; ++seed) {
                const Price price =
                    price_on_cpu(European{"A", option, 100, variance / 4},
                                 single(0, 0, BlackScholes{2.0}), {.paths = 4096, .seed = seed});
                covered +=
                    std::abs(price.value - black_call(100, 100, variance)) <= 2.04 * price.std_error
                        ? 1
                        : 0;
            }
            BOOST_TEST(covered >= 180, deviation << ": " << covered);
        }
    }
}

BOOST_AUTO_TEST_CASE(heavy_tails_carry_a_warning_without_the_mixture) {
    const Price price = price_on_cpu(European{"A", OptionType::call, 100, 190.0}, flat,
                                     {.paths = 1024, .reduce_variance = false});
    BOOST_TEST(price.warnings.at(0).find("rare paths") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(stopping_leaves_an_error_close_to_the_one_asked_for) {
    const Lookback lookback = {"A", OptionType::put, std::nullopt, 1.0, EvenlySpaced{64}};
    for (const Rng rng : {Rng::sobol, Rng::philox}) {
        double sum = 0;
        constexpr int runs = 12;
        for (int run = 0; run < runs; ++run) {
            const double asked = (rng == Rng::sobol ? 0.004 : 0.025) * std::pow(1.06, run);
            const Price price = price_on_cpu(
                lookback, flat, {.tolerance = {asked, false}, .seed = run + 1U, .rng = rng});
            BOOST_TEST(price.std_error <= asked);
            sum += asked / price.std_error;
        }
        BOOST_TEST(sum / runs < 1.2);
    }
}

BOOST_AUTO_TEST_CASE(the_default_tolerance_suits_the_trade) {
    const Settings asked = {.tolerance = {Tolerance::usual}, .rng = Rng::philox};
    const Settings unasked = {.rng = Rng::philox};
    const Autocallable note = {.underlyings = {"A"},
                               .notional = 100,
                               .expiry = 2.0,
                               .observations = EvenlySpaced{2},
                               .autocall_level = {1.1},
                               .coupon = 0.04,
                               .knock_in_level = 0.9};
    BOOST_TEST(price_on_cpu(note, flat, asked).std_error > 0.07);
    BOOST_TEST(price_on_cpu(note, flat, unasked).std_error <= 0.05);

    // At the money, a forward's payments are about 16 either way.
    const Price swap = price_on_cpu(Forward{"A", 100, 1.0}, flat, unasked);
    BOOST_TEST(swap.std_error == 0.016, boost::test_tools::tolerance(0.3));
    const Price worth_two = price_on_cpu(Forward{"A", 98, 0.01}, flat, unasked);
    BOOST_TEST(worth_two.std_error <= 1e-3 * worth_two.value);
}

}  // namespace ulam::test
