// Quotes made from a known market must give it back.

#include <boost/test/unit_test.hpp>

#include "engine/calibration/calibrate.hpp"
#include "engine/calibration/implied_vol.hpp"
#include "engine/calibration/svi.hpp"
#include "models/forward_curve.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

using namespace calibration;

/// Bid and ask lie `spread` of the price either side of it.
Chain quoted_on(const Market& market, bool is_american = false, double spread = 0.004) {
    Chain chain = {.name = "A", .quotes = {}, .spot = 100, .is_american = is_american};
    for (const double years : {0.1, 0.3, 1.0, 2.0}) {
        for (int step = -7; step <= 5; ++step) {
            const double strike = 100 * std::exp(0.07 * step * std::sqrt(years));
            for (const OptionType option : {OptionType::call, OptionType::put}) {
                const Terms terms = is_american ? Terms(American{"A", option, strike, years})
                                                : Terms(European{"A", option, strike, years});
                const double price = price_on_cpu(terms, market, {.exact = true}).value;
                chain.quotes.push_back({chain.quotes.size() + 2, years, option, strike,
                                        price * (1 - spread), price * (1 + spread)});
            }
        }
    }
    return chain;
}

const Heston true_heston = {0.03, 1.8, 0.05, 0.6, -0.7};

}  // namespace

BOOST_AUTO_TEST_CASE(volatilities_are_implied_to_full_precision) {
    for (const double deviation : {1e-3, 0.02, 0.3, 3.0}) {
        for (const double z : {-6.0, -1.0, 0.0, 0.5, 6.0}) {
            const double k = z * deviation;
            BOOST_TEST(implied_deviation(k, time_value(k, deviation)).value() == deviation,
                       boost::test_tools::tolerance(1e-11));
        }
    }
    BOOST_TEST((!implied_deviation(0.1, 0) && !implied_deviation(0.1, 1) &&
                !implied_deviation(-1, 0.4) && !implied_deviation(0, NAN)));
}

BOOST_AUTO_TEST_CASE(heston_is_recovered_from_poor_starting_points,
                     *boost::unit_test::tolerance(1e-3)) {
    const Chain chain = quoted_on(single(0.04, 0.015, true_heston));
    for (const Heston& start :
         {Heston{0.9, 0.05, 0.9, 0.05, 0.9}, Heston{0.001, 20, 0.001, 4, 0},
          Heston{0.5, 15, 0.002, 0.02, -0.98}, Heston{0.002, 0.1, 1, 5, 0.6}}) {
        const Calibration result = calibrate({&chain, 1}, {{}, Family::heston, Bates{start}});
        const auto& found = std::get<Heston>(result.market.underlyings[0].model);
        for (const auto member :
             {&Heston::v0, &Heston::kappa, &Heston::theta, &Heston::xi, &Heston::rho})
            BOOST_TEST((found.*member) == (true_heston.*member));
        const ForwardCurve forward(result.market.underlyings[0], result.market);
        BOOST_TEST(forward.rate.at(2) == 0.08);
        BOOST_TEST(forward.yield.at(1) == 0.015);
    }
}

BOOST_AUTO_TEST_CASE(bates_is_recovered, *boost::unit_test::tolerance(1e-2)) {
    const Bates right = {true_heston, 0.4, -0.15, 0.1};
    const Chain chain = quoted_on(single(0.04, 0, right));
    const auto found =
        std::get<Bates>(calibrate({&chain, 1}, {{}, Family::bates}).market.underlyings[0].model);
    for (const auto member : std::initializer_list<double Bates::*>{
             &Bates::v0, &Bates::xi, &Bates::jump_intensity, &Bates::jump_mean, &Bates::jump_vol})
        BOOST_TEST((found.*member) == (right.*member));
}

BOOST_AUTO_TEST_CASE(american_quotes_lose_their_premium) {
    Market market = single(0.05, 0.02, BlackScholes{0.3});
    for (const bool pays : {false, true}) {
        if (pays) market.underlyings[0].dividends = {{0.2, {}, 0.02}};
        Chain chain = quoted_on(market, true);
        Request request;
        if (pays) {
            chain.dividends = {{0.2, 2.0}};
            request.market.rate = 0.05;
        }
        const Calibration result = calibrate({&chain, 1}, request);
        for (const Slice& slice : result.fits[0].slices) {
            BOOST_TEST(std::abs(std::log(slice.discount) / slice.years + 0.05) < 1e-3);
            BOOST_TEST(std::abs(slice.forward /
                                    ForwardCurve(market.underlyings[0], market).at(slice.years) -
                                1) < 5e-4);
            for (const VolQuote& quote : slice.smile)
                BOOST_TEST(std::abs(quote.model - 0.3) < 5e-4);
        }
    }
}

BOOST_AUTO_TEST_CASE(local_volatility_reprices_the_quotes) {
    const Chain chain = quoted_on(single(0.04, 0.015, true_heston), false, 0.02);
    const Calibration result = calibrate({&chain, 1}, {});
    BOOST_TEST(result.warnings.empty());
    BOOST_TEST(result.fits[0].score().inside == result.fits[0].score().quotes);
    for (const Slice& slice : result.fits[0].slices) {
        for (const VolQuote& quote : slice.smile) {
            if (quote.delta < 0.1) continue;
            const Quote& own = chain.quotes[quote.quote];
            const Price price = price_on_cpu(European{"A", own.option, own.strike, slice.years},
                                             result.market, {.paths = 1 << 17});
            const double deviation =
                implied_deviation(quote.k, price.value / slice.discount / slice.forward).value();
            BOOST_TEST(std::abs(deviation / std::sqrt(slice.years) - quote.model) < 0.002);
            BOOST_TEST(price.warnings.empty());
        }
    }
}

BOOST_AUTO_TEST_CASE(quotes_with_arbitrage_give_a_surface_without) {
    // The second expiry is quoted below the first, and the third with a kink.
    Chain chain = {.name = "A", .quotes = {}, .spot = 100};
    for (const auto& [years, vol, kink] :
         {std::tuple{0.5, 0.3, 0.0}, {0.6, 0.25, 0.0}, {1.0, 0.25, 1.5}}) {
        for (int strike = 60; strike <= 150; strike += 5) {
            const double k = std::log(strike / 100.0);
            const double value = 100 * time_value(k, (vol + kink * std::abs(k)) * std::sqrt(years));
            chain.quotes.push_back({2, years, k < 0 ? OptionType::put : OptionType::call,
                                    1.0 * strike, 0.99 * value, 1.01 * value});
        }
    }
    const Market market = calibrate({&chain, 1}, {{.rate = 0.0}}).market;
    const auto call_at = [&](double strike, double years) {
        return price_on_cpu(European{"A", OptionType::call, strike, years}, market, {.exact = true})
            .value;
    };
    for (int strike = 50; strike < 180; strike += 2) {
        double earlier = 0;
        for (const double years : {0.25, 0.5, 0.55, 0.6, 0.8, 1.0}) {
            BOOST_TEST(call_at(strike - 1, years) + call_at(strike + 1, years) >
                       2 * call_at(strike, years));
            BOOST_TEST(std::exchange(earlier, call_at(strike, years)) < call_at(strike, years));
        }
    }
}

BOOST_AUTO_TEST_CASE(a_wing_that_turns_up_late_leaves_calls_falling_with_the_strike) {
    const Svi steep = {0.004, 0.2, 0.22, 0.35, 0.03};
    Slice slice = {0.25, 0.25};
    for (int step = -8; step <= 9; ++step) {
        const double vol = std::sqrt(steep.at(0.05 * step).value / slice.years);
        slice.smile.push_back({0, 0.05 * step, vol - 0.002, vol, vol + 0.002, 0.3});
    }
    const Svi fitted = fit_svi({&slice, 1}, -1, 1.5).at(0);
    const auto call_at = [&](double k) { return time_value(k, std::sqrt(fitted.at(k).value)); };
    for (int step = 0; step < 150; ++step)
        BOOST_TEST(call_at(0.01 * (step + 1)) < call_at(0.01 * step));
}

BOOST_AUTO_TEST_CASE(each_bad_quote_is_dropped_for_its_cause) {
    Chain chain = quoted_on(single(0.04, 0, true_heston));
    std::vector<Quote>& quotes = chain.quotes;
    // Puts out of the money, of the third expiry.
    quotes[53].bid = 0;
    quotes[55].ask = 0;
    quotes[57].bid = 2 * quotes[57].ask;
    quotes[59].bid = quotes[59].ask = 9;
    quotes[61].bid = quotes[61].ask = 500;
    quotes[63].expiry = -0.1;
    quotes[1].expiry = 5.0;
    quotes.push_back(quotes[65]);
    const Calibration result = calibrate({&chain, 1}, {});
    for (const auto& [place, use] : {std::pair{53, Use::no_bid},
                                     {55, Use::no_ask},
                                     {57, Use::crossed},
                                     {59, Use::stale},
                                     {61, Use::no_volatility},
                                     {63, Use::expired},
                                     {1, Use::too_few},
                                     {104, Use::repeated},
                                     {65, Use::fitted},
                                     {64, Use::in_the_money}})
        BOOST_TEST(word_of(result.fits[0].uses.at(place)) == word_of(use));
    BOOST_TEST(std::abs(result.fits[0].slices[2].forward / 100 / std::exp(0.04) - 1) < 1e-4);
}

}  // namespace ulam::test
