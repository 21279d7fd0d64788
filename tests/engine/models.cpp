// Jumps, dividends, quanto and surfaces, against formulas.

#include <boost/test/unit_test.hpp>

#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

void check_model_price(const Terms& terms, const Market& market, double right, double rounding = 0,
                       std::uint64_t paths = 1 << 18) {
    const Price price = price_on_cpu(terms, market, {.paths = paths});
    BOOST_TEST(std::abs(price.value - right) <= 4.5 * price.std_error + price.step_bias + rounding,
               price.value << " ± " << price.std_error << " for " << right);
}

/// Merton's sum over the number of jumps, for a spot of 100, a rate of 3% and one year.
double merton_call(double strike, double vol, double intensity, double mean, double jump_vol) {
    const double log_growth = mean + jump_vol * jump_vol / 2;
    double sum = 0;
    for (int n = 0; n < 2000; ++n) {
        const double chance = std::exp(n * std::log(intensity) - intensity - std::lgamma(n + 1.0));
        const double forward =
            100 * std::exp(0.03 - intensity * std::expm1(log_growth) + n * log_growth);
        if (chance > 1e-30)
            sum += chance * black_call(forward, strike, vol * vol + n * jump_vol * jump_vol);
    }
    return std::exp(-0.03) * sum;
}

std::string refusal_of(const Market& market) {
    try {
        price_on_cpu(European{"A", call, 100, 1.0}, market, {.paths = 32});
    } catch (const FieldError& error) {
        return error.what();
    }
    return "";
}

}  // namespace

BOOST_AUTO_TEST_CASE(merton_with_rare_jumps_and_with_many) {
    check_model_price(European{"A", call, 80, 1.0},
                      single(0.03, 0, Merton{{0.15}, 0.1, -0.9, 0.45}),
                      merton_call(80, 0.15, 0.1, -0.9, 0.45));
    check_model_price(European{"A", call, 130, 1.0}, single(0.03, 0, Merton{{0.1}, 1, 0.2, 0.1}),
                      merton_call(130, 0.1, 1, 0.2, 0.1));
    check_model_price(European{"A", call, 105, 1.0},
                      single(0.03, 0, Merton{{0.1}, 900, -0.002, 0.008}),
                      merton_call(105, 0.1, 900, -0.002, 0.008), 0, 1 << 16);
}

BOOST_AUTO_TEST_CASE(bates_matches_its_published_price) {
    // Broadie and Kaya (2006), Operations Research 54(2): jumps have a mean factor of 0.88.
    const Bates model = {
        {0.008836, 3.99, 0.014, 0.27, -0.79}, 0.11, std::log(0.88) - 0.01125, 0.15};
    check_model_price(European{"A", call, 100, 5.0}, single(0.0319, 0, model), 20.1642, 5e-5);
}

BOOST_AUTO_TEST_CASE(a_jump_across_a_continuous_barrier_hits_it) {
    // Every jump crosses the barrier, and nothing else comes near it.
    check_model_price(Touch{"A", 1.0, 50, BarrierType::down_out, Continuous{}, 1},
                      single(0, 0, Merton{{0.01}, 0.7, -3, 0}), std::exp(-0.7));
}

BOOST_AUTO_TEST_CASE(cash_dividends_drop_the_spot) {
    // Vellekoop and Nieuwenhuis (2006), Applied Mathematical Finance 13(3), with seven dividends.
    Market market = single(0.06, 0, BlackScholes{0.25});
    for (double time = 0.9; const double amount : {6.0, 6.5, 7.0, 7.5, 8.0, 8.0, 8.0}) {
        market.underlyings[0].dividends.push_back({time++, amount});
    }
    check_model_price(European{"A", call, 100, 7.0}, market, 19.48, 0.005);
}

BOOST_AUTO_TEST_CASE(a_dividend_cannot_take_the_spot_below_zero) {
    // What is left is a call struck at the dividend.
    Market market = single(0, 0, BlackScholes{0.5});
    market.underlyings[0].dividends = {{0.5, 110.0}};
    check_model_price(Forward{"A", 0, 1.0}, market, black_call(100, 110, 0.125));
}

BOOST_AUTO_TEST_CASE(the_ex_date_sees_the_drop_and_today_has_seen_it) {
    Market market = single(0, 0, BlackScholes{0.0});
    market.underlyings[0].dividends = {
        {-0.1, 50.0}, {0.0, 50.0}, {1.0, 4.0}, {1.0, 6.0}, {1.1, 50.0}};
    check_model_price(Forward{"A", 0, 1.0}, market, 90);
    check_model_price(Forward{"A", 0, 0.999}, market, 100);
    check_model_price(Touch{"A", 1.0, 95, BarrierType::down_in, Continuous{}, 1, Paid::at_expiry},
                      market, 1);
    check_model_price(Lookback{"A", put, 100, 1.0, Continuous{}}, market, 10);
}

BOOST_AUTO_TEST_CASE(a_quanto_drifts_by_the_volatility_of_each_period) {
    Market market =
        single(0.08, 0.04, BlackScholes{std::vector<Pillar>{{1.0, 0.1}, {2.0, std::sqrt(0.13)}}});
    market.underlyings[0].quanto = Quanto{0.05, 0.2, 0.6};
    const double forward = 100 * std::exp(2 * 0.01 - 0.6 * 0.2 * (0.1 + 0.5));
    check_model_price(European{"A", call, 105, 2.0}, market,
                      std::exp(-0.16) * black_call(forward, 105, 0.26));
}

BOOST_AUTO_TEST_CASE(black_scholes_reads_a_surface_at_the_trades_strike_and_expiry) {
    const Surface surface = skewed_surface(0.2);
    const Market market = single(0, 0, BlackScholes{.surface = surface});
    const double strike = surface.strikes[11];
    const double early = std::pow(surface.vols[2][11], 2) * 0.5;
    const double late = std::pow(surface.vols[3][11], 2);
    check_model_price(European{"A", call, strike, 1.0}, market, black_call(100, strike, late));
    check_model_price(European{"A", call, strike, 0.75}, market,
                      black_call(100, strike, (early + late) / 2));
    const Price lookback = price_on_cpu(Lookback{"A", call, 100, 1.0, Continuous{}}, market);
    BOOST_TEST(lookback.warnings.at(0).find("smile") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_flat_surface_is_black_scholes_beyond_its_edges_too) {
    const Market market = single(0, 0, LocalVol{{{0.5, 1.0}, {95, 105}, {{0.2, 0.2}, {0.3, 0.3}}}});
    check_model_price(European{"A", call, 150, 2.0}, market, black_call(100, 150, 0.18), 0,
                      1 << 16);
    check_model_price(European{"A", call, 100, 0.1}, market, black_call(100, 100, 0.004), 0,
                      1 << 16);
}

BOOST_AUTO_TEST_CASE(a_surface_with_arbitrage_is_refused_or_doubted) {
    const std::vector<double> strikes = {90, 100, 110};
    const Surface falling = {{0.5, 1.0}, strikes, {{0.4, 0.4, 0.4}, {0.2, 0.2, 0.2}}};
    BOOST_TEST(refusal_of(single(0, 0, LocalVol{falling})).find("calendar") != std::string::npos);
    const Surface peaked = {{1.0}, strikes, {{0.2, 0.3, 0.2}}};
    const Price price = price_on_cpu(European{"A", call, 100, 1.0}, single(0, 0, LocalVol{peaked}),
                                     {.paths = 1024});
    BOOST_TEST(price.warnings.at(0).find("butterfly") != std::string::npos);
    BOOST_TEST(refusal_of(single(0, 0, LocalVol{{{1.0}, strikes, {{0.2, 0.3}}}})) ==
               "surface: row 1 has 2 vols for 3 strikes");
}

}  // namespace ulam::test
