#include "tests/exposure/desk.hpp"

namespace {

using Desk = ulam::test::ExposureDesk;

constexpr double normal_95 = 1.6448536269514722;
const std::string call_terms = R"("option": "call", "strike": 100)";
const std::string call_script = R"("script": "on expiry: pay max(spot - 100, 0) end")";
const double discounted_strike = 100 * std::exp(-Desk::rate);
const double call_price = Desk::black_call(100, discounted_strike, 0.04);

/// Of A's spot, discounted.
double spot_quantile(double time) {
    return 100 * std::exp(0.2 * std::sqrt(time) * normal_95 - 0.02 * time);
}

double call_pfe(double time) {
    return std::exp(Desk::rate * time) *
           Desk::black_call(spot_quantile(time), discounted_strike, 0.04 * (1 - time));
}

/// The highest mean size of a set's value, which for trades that offset is the regressions' error.
double largest_miss(const Desk::Json& set) {
    double largest = 0;
    for (const auto& point : set["profile"].GetArray())
        largest = std::max(largest, Desk::number(point, "ee") + Desk::number(point, "ene"));
    return largest;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(exposure_closed_forms, Desk)

BOOST_AUTO_TEST_CASE(a_long_european_is_flat_at_its_price_by_formula_and_by_regression) {
    for (const bool by_script : {false, true}) {
        const Json& set = set_of(by_script ? trade("script", "A", 1, call_script)
                                           : trade("european", "A", 1, call_terms));
        BOOST_TEST(document["trades"][0]["method"].GetString() ==
                   std::string(by_script ? "regression" : "formula"));
        BOOST_TEST(set["profile"].Size() == 49U);
        double squares = 0;
        for (const auto& point : set["profile"].GetArray()) {
            const double time = number(point, "time");
            check(point, "discounted_ee", call_price, 0.002);
            check(point, "ee", call_price * std::exp(rate * time), 0.002);
            check(point, "pfe", call_pfe(time), 0.008);
            BOOST_TEST(number(point, "ene") < 1e-9);
            squares += std::pow(number(point, "pfe") / call_pfe(time) - 1, 2);
        }
        BOOST_TEST(std::sqrt(squares / 49) < 0.005);
        check(set, "epe", call_price * std::expm1(rate) / rate, 0.001);
    }
}

BOOST_AUTO_TEST_CASE(and_under_heston) {
    const std::string call = trade("european", "H", 1, call_terms);
    const auto exact = ulam("price --exact --format json " + book(call)).json();
    for (const auto& point : set_of(call, "--dates 12")["profile"].GetArray())
        check(point, "discounted_ee", number(exact["trades"][0], "price"), 0.004, 0.001);
}

BOOST_AUTO_TEST_CASE(a_forward_has_the_black_call_and_the_lognormal_quantile) {
    const Json& set = set_of(trade("forward", "A", 1, R"("strike": 100)"), "--dates 8");
    for (const auto& point : set["profile"].GetArray()) {
        const double time = number(point, "time");
        const double call = black_call(100, discounted_strike, 0.04 * time);
        check(point, "discounted_ee", call, 0.001);
        check(point, "pfe", std::exp(rate * time) * (spot_quantile(time) - discounted_strike),
              0.005);
        if (time > 0) check(point, "discounted_ene", call - (100 - discounted_strike), 0.002);
    }
}

BOOST_AUTO_TEST_CASE(two_correlated_forwards_are_an_exchange_option) {
    const std::string short_b = trade("forward", "B", -1, R"("strike": 0)");
    const std::string spread = R"({"type": "spread", "underlyings": ["B", "A"], "option": "call",
                                   "strike": -10000, "expiry": 1, "quantity": -1}, )";
    const std::string cash =
        trade("digital", "A", 1, R"("option": "call", "strike": 0, "cash": 10000)");
    for (const std::string& trades :
         {trade("forward", "A", 1, R"("strike": 0)") + "," + short_b,
          trade("script", "A", 1, R"("script": "on expiry: pay spot end")") + "," + short_b,
          spread + cash}) {
        for (const char* rng : {"sobol", "philox"}) {
            const Json& profile =
                set_of(trades, std::string("--paths 16384 --dates 0.25,1 --rng ") + rng)["profile"];
            for (const auto* point : {&profile[1], &profile[2]}) {
                const double variance = (0.04 + 0.09 - 2 * 0.6 * 0.06) * number(*point, "time");
                check(*point, "discounted_ee", black_call(100, 100, variance), 0.02);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(offsetting_trades_net_to_zero) {
    const std::string asian = call_terms + R"(, "average": "arithmetic", "fixings": 7)";
    BOOST_TEST(
        largest_miss(set_of(trade("asian", "H", 3, asian) + "," + trade("asian", "H", -3, asian),
                            "--paths 4096 --dates 4")) == 0);
    BOOST_TEST(largest_miss(set_of(trade("european", "A", 1, call_terms) + "," +
                                   trade("european", "A", -1, R"("option": "put", "strike": 100)") +
                                   "," + trade("forward", "A", -1, R"("strike": 100)"))) < 1e-5);
}

BOOST_AUTO_TEST_CASE(regressions_of_unlike_trades_that_offset_miss_by_little) {
    const std::string short_call = ',' + trade("european", "A", -1, call_terms);
    BOOST_TEST(largest_miss(set_of(trade("script", "A", 1, call_script) + short_call)) <
               0.0015 * call_price);
    const auto knocked = [](const char* type) {
        return trade(
            "barrier", "A", 1,
            call_terms +
                fmt::format(R"(, "barrier": 130, "barrier_type": "{}", "monitoring": "continuous")",
                            type));
    };
    BOOST_TEST(largest_miss(set_of(knocked("up_in") + "," + knocked("up_out") + short_call)) <
               0.009 * call_price);
    const auto rainbow = [](const char* type) {
        return fmt::format(R"({{"type": "{}", "underlyings": ["A", "B"], "expiry": 1, {}}},)", type,
                           call_terms);
    };
    BOOST_TEST(largest_miss(set_of(rainbow("best_of") + rainbow("worst_of") +
                                   trade("european", "B", -1, call_terms) + short_call)) <
               0.025 * call_price);
}

BOOST_AUTO_TEST_CASE(exercise_and_knock_out_end_the_exposure) {
    // It is exercised today, so only today has any.
    const Json& deep = set_of(trade("american", "A", 1, R"("option": "put", "strike": 200)"),
                              "--paths 4096 --dates 4")["profile"];
    check(deep[0], "ee", 100, 1e-6);
    for (unsigned i = 1; i < deep.Size(); ++i) BOOST_TEST(number(deep[i], "pfe") == 0);

    // Exercised at half a year where the spot is under its boundary, and otherwise a European.
    const auto put = [](double spot, double variance, double strike) {
        return black_call(spot, strike, variance) - spot + strike;
    };
    double before = 0;
    double after = 0;
    for (int i = -6000; i < 6000; ++i) {
        const double z = (i + 0.5) / 1000;
        const double spot = 100 * std::exp(std::sqrt(0.02) * z - 0.01);
        const double held = put(spot, 0.02, discounted_strike);
        const double exercised = 100 * std::exp(-rate / 2) - spot;
        const double chance = phi(z + 0.0005) - phi(z - 0.0005);
        before += chance * std::max(held, exercised);
        after += held > exercised ? chance * held : 0;
    }
    const Json& profile =
        set_of(trade("bermudan", "A", 1, R"("option": "put", "strike": 100, "exercises": [0.5])"),
               "--dates 4")["profile"];
    for (const unsigned i : {0, 1, 2}) check(profile[i], "discounted_ee", before, 0.003);
    // A boundary that is a little off costs the price nothing, but moves this in proportion.
    for (const unsigned i : {3, 4}) check(profile[i], "discounted_ee", after, 0.01, 0.03);

    const Json& touch =
        set_of(trade("touch", "A", 1,
                     R"("barrier": 101, "barrier_type": "up_out", "monitoring": 12, "cash": 1)"),
               "--paths 4096 --dates 0.9, --confidence 60%")["profile"][1];
    BOOST_TEST(number(touch, "ee") > 0.1);
    BOOST_TEST(number(touch, "pfe") == 0);
}

BOOST_AUTO_TEST_CASE(a_payment_counts_until_it_is_made) {
    const double price = call_price * std::exp(-rate * 21 / 252);
    for (const std::string& call :
         {trade("european", "A", 1, call_terms + R"(, "payment_lag": 21)"),
          trade("script", "A", 1, call_script + R"(, "payment_lag": 21)")}) {
        const Json& profile = set_of(call, "--paths 8192 --dates 0.5,1,1.08,1.09")["profile"];
        for (const unsigned i : {0, 1, 2, 3}) check(profile[i], "discounted_ee", price, 0.005);
        BOOST_TEST(number(profile[4], "ee") == 0);
    }
}

BOOST_AUTO_TEST_CASE(collateral_leaves_the_move_over_the_margin_period) {
    const auto with = [&](const std::string& terms) {
        return "--dates 0.02,0.5,1,1.02 --credit " +
               write("terms.csv",
                     "netting_set,threshold,margin_period,minimum_transfer,independent_amount,own_"
                     "threshold\nX," +
                         terms);
    };
    for (const std::string& forward :
         {trade("forward", "A", 1, R"("strike": 100)"),
          trade("script", "A", 1, R"("script": "on expiry: pay spot - 100 end")")}) {
        const Json& profile = set_of(forward, with("0,10,,,"))["profile"];
        BOOST_TEST(number(profile[0], "ee") == 0);
        for (const unsigned i : {1, 2, 3, 4}) {
            const double time = number(profile[i], "time");
            const double period = std::min(time, 1.0) - std::max(time - 10.0 / 252, 0.0);
            check(profile[i], "discounted_ee", black_call(100, 100, 0.04 * period), 0.01);
        }
    }

    // With no margin period, what is owed is capped at the threshold and the minimum transfer.
    const std::string forward = trade("forward", "A", 1, R"("strike": 100)");
    const auto call = [](double strike) { return black_call(100, strike * std::exp(-rate), 0.04); };
    const Json& capped = set_of(forward, with("8,0,2,3,none"))["profile"][3];
    check(capped, "discounted_ee", call(103) - call(110), 0.003);
    check(capped, "pfe", 7, 1e-9);
    check(capped, "discounted_ene", call(100) - 100 + discounted_strike, 0.003);
    check(capped, "uncollateralised_ee", call(100) * std::exp(rate), 0.003);
}

BOOST_AUTO_TEST_CASE(cva_and_dva_are_the_integrals) {
    const std::string credit = write("credit.csv",
                                     "netting_set,time,hazard_rate,recovery\n"
                                     "X,6M,2%,40%\nX,2Y,6%,\nown,,2%,0.25\n");
    double cva = 0;
    double dva = 0;
    constexpr int pieces = 20'000;
    for (int i = 0; i < pieces; ++i) {
        const double time = (i + 0.5) / pieces;
        const double call = black_call(100, discounted_strike, 0.04 * time);
        const double density = time < 0.5 ? 0.02 * std::exp(-0.02 * time)
                                          : 0.06 * std::exp(-0.01 - 0.06 * (time - 0.5));
        cva += 0.6 * call * density / pieces;
        dva += 0.75 * (call - 100 + discounted_strike) * 0.02 * std::exp(-0.02 * time) / pieces;
    }
    const Json& set = set_of(trade("forward", "A", 1, R"("strike": 100)"), "--credit " + credit);
    check(set, "cva", cva, 0.001);
    check(set, "dva", dva, 0.002);
    check(set, "cva_less_dva", cva - dva, 0.001);

    // Exposure that ends on a date is not smeared over the next interval.
    const Json& ended =
        set_of(trade("european", "A", 1, call_terms), "--dates 1,3 --credit " + credit);
    check(ended, "cva", 0.6 * call_price * -std::expm1(-0.04), 0.001);
}

BOOST_AUTO_TEST_CASE(rows_keep_their_own_quotes_and_currencies) {
    const Json& own = results(write("own.csv",
                                    "type,underlying,option,strike,expiry,spot,vol,rate\n"
                                    "european,Y,call,100,1,100,0.2,0.05\n"
                                    "european,Z,call,100,1,100,0.4,0.05\n") +
                              " --dates 4 --correlation 0");
    for (const auto& point : own["netting_sets"][0]["profile"].GetArray())
        check(point, "discounted_ee", call_price + black_call(100, discounted_strike, 0.16), 0.003);

    const Json& foreign = results(write("foreign.json", R"({"market": {
        "currency": "USD", "rate": 0.01, "currencies": [{"name": "EUR", "rate": 0.05, "fx": 1.25}],
        "underlyings": [{"name": "A", "spot": 100, "vol": 0.2, "currency": "EUR"}]},
        "trades": [)" + trade("european", "A", 1, call_terms) +
                                                            "]}") +
                                  " --dates 4");
    for (const auto& point : foreign["netting_sets"][0]["profile"].GetArray())
        check(point, "ee", 1.25 * call_price * std::exp(0.01 * number(point, "time")), 0.003);
}

BOOST_AUTO_TEST_CASE(a_set_may_have_more_underlyings_than_a_trade) {
    constexpr int names = 120;
    std::string rows = "type,underlying,strike,expiry,quantity,spot,vol,rate\n";
    for (int i = 0; i < names; ++i)
        rows += fmt::format("forward,N{},100,1,{},100,0.01,0\n", i, i % 3 == 0 ? -1 : 1);
    const Json& point =
        results(write("wide.csv", rows) +
                " --dates 1 --paths 16384 --correlation 0.1")["netting_sets"][0]["profile"][1];
    // At so low a volatility the sum is all but normal.
    const double deviation = std::sqrt(0.9 * names + 0.1 * std::pow(names / 3, 2));
    check(point, "ee", deviation / std::sqrt(2 * std::numbers::pi), 0.02);
}

BOOST_AUTO_TEST_SUITE_END()
