#include "tests/cpu_ref/fixtures.hpp"

// Values that follow from the terms by hand, most of them where QuantLib's engines fail.
namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_SUITE(conventions)

BOOST_AUTO_TEST_CASE(discounts_are_log_linear_and_the_last_forward_goes_on) {
    const Market market =
        market_with(curve({{1.0, 0.02}, {2.0, 0.04}}), {stock(100, 0.0, BlackScholes{0.2})});
    check_value(reference(Stock{"A"}, market, {}), 100);
    for (const auto& [time, rate_integral] : {std::pair{0.5, 0.01}, {1.5, 0.05}, {3.0, 0.14}}) {
        check_value(reference(Forward{"A", 80, time}, market, {}),
                    100 - 80 * std::exp(-rate_integral));
    }
}

BOOST_AUTO_TEST_CASE(variance_is_linear_and_the_last_volatility_goes_on) {
    const Market market = usual_market(BlackScholes{curve({{1.0, 0.2}, {2.0, 0.3}})});
    for (const auto& [time, vol] :
         {std::pair{0.5, 0.2}, {1.5, std::sqrt(0.11 / 1.5)}, {3.0, 0.3}}) {
        const European terms{"A", call, 100, time};
        check_agree(reference(terms, market, {}),
                    reference(terms, usual_market(BlackScholes{vol}), {}));
    }
}

BOOST_AUTO_TEST_CASE(a_future_has_no_drift_and_dates_are_actual_365) {
    using namespace std::chrono_literals;
    Market market = usual_market(BlackScholes{0.2});
    market.underlyings[0].future = true;
    market.date = Date{2024y / 1 / 1};
    check_value(reference(Forward{"A", 90, Date{2025y / 1 / 1}}, market, {}),
                10 * std::exp(-0.05 * 366 / 365));
}

BOOST_AUTO_TEST_CASE(a_trade_that_expires_today_is_worth_its_intrinsic_value) {
    for (const Model& model : {Model{BlackScholes{0.2}}, Model{skewed}}) {
        const Market market = usual_market(model);
        const auto check = [&](const Terms& terms, double value) {
            check_value(reference(terms, market, {}), value);
        };
        check(European{"A", call, 90, 0.0}, 10);
        check(Digital{"A", call, 100, 0.0, DigitalPayment::cash, 5}, 0);
        check(Digital{"A", put, 101, 0.0, DigitalPayment::asset}, 100);
        check(Asian{"A", call, 90, 0.0, Average::arithmetic, EvenlySpaced{1}, {110}}, 15);
        check(Barrier{"A", call, 90, 0.0, 120, BarrierType::up_out, Continuous{}, 1}, 10);
        check(Barrier{"A", call, 90, 0.0, 120, BarrierType::up_in, EvenlySpaced{1}, 1}, 1);
        const Market pair = market_with(0.05, {stock(100, 0.0, model), stock(70, 0.0, model)});
        check_value(reference(Spread{{"A", "B"}, call, 5, 0.0}, pair, {}), 25);
        check_value(reference(WorstOf{{"A", "B"}, put, 90, 0.0}, pair, {}), 20);
    }
}

BOOST_AUTO_TEST_CASE(zero_strike) {
    for (const Model& model : {Model{BlackScholes{0.2}}, Model{skewed}}) {
        const Market market = usual_market(model);
        check_value(reference(European{"A", call, 0, 1.0}, market, {}), 100 * std::exp(-0.02));
        check_value(reference(Digital{"A", call, 0, 1.0, DigitalPayment::cash, 3}, market, {}),
                    3 * std::exp(-0.05));
    }
}

BOOST_AUTO_TEST_CASE(without_volatility_the_rebate_is_paid_when_the_forward_hits) {
    const Barrier terms{"A", call, 90, 5.0, 110, BarrierType::up_out, Continuous{}, 6};
    const double rebate = 6 * std::exp(-0.05 * std::log(1.1) / 0.03);
    check_value(reference(terms, usual_market(BlackScholes{0.0}), {}), rebate);
    // The closed form overflows here. The volatility itself adds less than 1e-5.
    check_value(reference(terms, usual_market(BlackScholes{1e-4}), {}), rebate, 1e-5);
}

BOOST_AUTO_TEST_CASE(a_barrier_is_hit_at_its_level) {
    const Market market = usual_market(BlackScholes{0.2});
    const Reference european = reference(European{"A", put, 105, 1.0}, market, {});
    Barrier terms{"A", put, 105, 1.0, 100, BarrierType::down_out, Continuous{}, 2};
    check_value(reference(terms, market, {}), 2);
    terms.monitoring = at_times({0.0, 1.0});
    check_value(reference(terms, market, {}), 2);
    terms.barrier_type = BarrierType::down_in;
    check_agree(reference(terms, market, {}), european);

    terms.barrier = 50;
    terms.breached = true;
    check_agree(reference(terms, market, {}), european);
    terms.barrier_type = BarrierType::down_out;
    check_value(reference(terms, market, {}), 0);
}

BOOST_AUTO_TEST_CASE(a_spot_beyond_a_barrier_that_is_not_watched_today_is_no_hit) {
    const Market market = usual_market(BlackScholes{0.2});
    check_agree(reference(Barrier{"A", call, 110, 1.0, 105, BarrierType::down_out, EvenlySpaced{1}},
                          market, {}),
                reference(European{"A", call, 110, 1.0}, market, {}));
}

BOOST_AUTO_TEST_CASE(an_average_that_is_already_fixed) {
    const Asian terms{"A", call, 70, 0.5, Average::arithmetic, at_times({}), {72, 78}};
    check_value(reference(terms, usual_market(skewed), {}), 5 * std::exp(-0.025));
}

BOOST_AUTO_TEST_CASE(heston_without_vol_of_vol_is_black_scholes) {
    const double variance = 0.03 + (0.16 - 0.03) * (1 - std::exp(-2.5)) / 2.5;
    const European terms{"A", call, 100, 1.0};
    check_agree(reference(terms, usual_market(Heston{0.16, 2.5, 0.03, 0, -0.7}), {}),
                reference(terms, usual_market(BlackScholes{std::sqrt(variance)}), {}));
}

BOOST_AUTO_TEST_CASE(a_payment_lag_discounts_every_payment) {
    Market flat = usual_market(BlackScholes{0.2});
    Market pillared = flat;
    pillared.rate = curve({{0.3, 0.05}, {0.6, 0.05}});
    const BarrierType out = BarrierType::down_out;
    const std::vector<Terms> trades{
        Forward{"A", 90, 1.0},
        European{"A", put, 100, 1.0},
        American{"A", put, 100, 1.0},
        Bermudan{"A", put, 100, 1.0, EvenlySpaced{4}},
        Asian{"A", call, 100, 1.0, Average::geometric, EvenlySpaced{4}},
        Barrier{"A", call, 100, 1.0, 90, out, Continuous{}, 8},
        Barrier{"A", call, 100, 1.0, 90, out, EvenlySpaced{4}, 8},
        Barrier{"A", call, 100, 1.0, 110, out, Continuous{}, 8},
        DoubleBarrier{"A", call, 100, 1.0, 80, 140, KnockType::out, Continuous{}},
        Lookback{"A", call, 100, 1.0, Continuous{}}};
    const auto check = [](const Terms& terms, const Market& prompt) {
        Market late = prompt;
        // A quarter of a year.
        late.dates.payment_lag = 63;
        const Reference expected = reference(terms, prompt, {.target_error = 2e-3});
        check_value(reference(terms, late, {.target_error = 2e-3}),
                    value_of(expected) * std::exp(-0.0125), allowance(expected));
    };
    for (const Terms& terms : trades) {
        check(terms, flat);
        check(terms, pillared);
    }
    check(European{"A", put, 100, 1.0}, usual_market(skewed));
    check(BestOf{{"A", "B"}, call, 100, 1.0},
          market_with(0.05, std::vector(2, flat.underlyings[0])));
}

BOOST_AUTO_TEST_CASE(trades_in_mid_life) {
    // With no volatility, the spot grows by 3% a year.
    Market market = usual_market(BlackScholes{0.0});
    market.dates.start = -0.5;
    const double discount = std::exp(-0.05);
    check_value(reference(Settled{{"A"}, {{7, 1.0}}}, market, {}), 7 * discount);
    check_value(
        reference(Cliquet{"A", 1.0, EvenlySpaced{1}, {}, 0.1, {}, {}, {80, 98}}, market, {}),
        discount * (0.1 + 100 * std::exp(0.03) / 98 - 1));
    const double squares = std::pow(std::log(98.0 / 80), 2) + std::pow(0.03 - std::log(0.98), 2);
    check_value(reference(VarianceSwap{"A", 0.01, 1.0, EvenlySpaced{1}, {80, 98}}, market, {}),
                discount * (squares / 1.5 - 0.01));

    // Struck in half a year, it has grown by 1.5% at expiry: enough for the coupon, and no call.
    market.dates.start = 0.5;
    Autocallable note{{"A"}, 100, 1.0, at_times({1.0}), {1.02}, 0.05, 1.01, false, 1.02};
    note.put_strike = 2;
    note.owed = {{3, 0.0}};
    check_value(reference(note, market, {}), 3 + discount * (5 + 50 * std::exp(0.015)));
}

BOOST_AUTO_TEST_CASE(no_reference_says_why) {
    const Market narrow = usual_market(LocalVol{{{1.0}, {95, 105}, {{0.2, 0.2}}}});
    const Reference beyond = reference(European{"A", call, 120, 1.0}, narrow, {});
    BOOST_TEST(!beyond.value.has_value());
    BOOST_TEST(used(beyond, "beyond its quotes"));

    const Reference wild =
        reference(Asian{"A", call, 100, 9.0, Average::arithmetic, EvenlySpaced{4}},
                  usual_market(BlackScholes{2.0}), {});
    BOOST_TEST(!wild.value.has_value());
    BOOST_TEST(used(wild, "tails"));

    const Reference rough =
        reference(Asian{"A", call, 170, 1.0, Average::arithmetic, EvenlySpaced{4}},
                  usual_market(BlackScholes{0.2}), {.budget = 0});
    BOOST_TEST(!rough.value.has_value());
    BOOST_TEST(used(rough, "too uncertain"));
}

BOOST_AUTO_TEST_CASE(paths_that_never_pay_do_not_claim_an_exact_zero) {
    const Reference result =
        reference(Asian{"A", call, 300, 1.0, Average::arithmetic, EvenlySpaced{4}},
                  usual_market(BlackScholes{0.2}), {.budget = 0.01});
    BOOST_TEST(value_of(result) == 0);
    BOOST_TEST(result.bias > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
