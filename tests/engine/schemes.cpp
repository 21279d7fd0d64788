// Conditioning, the mixture and the focus: each must leave the mean alone, and take noise away.

#include <boost/test/unit_test.hpp>

#include "api/scenarios.hpp"
#include "engine/cpu/cpu_device.hpp"
#include "engine/pricing/estimator.hpp"
#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

const Heston usual_heston = {0.04, 1.5, 0.04, 0.5, -0.7};
const Barrier daily_barrier = {"A", call, 100, 1.0, 130, BarrierType::up_out, EvenlySpaced{126}};

Price price_by(const Plan& plan, std::uint64_t paths) {
    const Settings settings = {.paths = paths};
    PriceEstimator estimator(plan, settings);
    JobList jobs;
    estimator.ask(jobs);
    const std::vector<Accumulator> accumulators = jobs.run(*make_cpu_device(2), 1);
    std::span rest = accumulators;
    estimator.take(rest);
    return price_of(estimator.outcome());
}

Price plain_price(const Terms& terms, const Market& market, std::uint64_t paths) {
    return price_on_cpu(terms, market, {.paths = paths, .seed = 2, .reduce_variance = false});
}

void check_agree(const Price& found, const Price& right) {
    BOOST_TEST(
        std::abs(found.value - right.value) <= 4.5 * std::hypot(found.std_error, right.std_error) +
                                                   (right.paths == 0 ? found.step_bias : 0),
        found.value << " ± " << found.std_error << " for " << right.value << " ± "
                    << right.std_error);
}

Price exact_price(const Terms& terms, const Market& market) {
    Price price = price_on_cpu(terms, market, {.exact = true});
    BOOST_TEST_REQUIRE(!price.exact_method.empty());
    price.std_error = price.step_bias / 4.5;
    return price;
}

double variance_a_path(const Price& price) {
    return price.std_error * price.std_error * static_cast<double>(price.paths);
}

Autocallable note_on(std::vector<std::string> names) {
    return {.underlyings = std::move(names),
            .notional = 100,
            .expiry = 1.0,
            .observations = EvenlySpaced{4},
            .autocall_level = {1},
            .coupon = 0.02,
            .coupon_level = 0.8,
            .memory = true,
            .knock_in_level = 0.7,
            .monitoring = EvenlySpaced{64}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(schemes)

BOOST_AUTO_TEST_CASE(no_scheme_moves_the_mean_of_any_product_under_any_model) {
    const Book book = varied_book();
    const MarketIndex index(book.market);
    Planner planner;
    int conditioned = 0;
    for (const Trade& trade : book.trades) {
        const Position position = index.resolve(trade);
        const Plan plain = planner.plan(position, {.reduce_variance = false});
        const int steps = plain.simulation.steps;
        if (steps == 0 || plain.exercise) continue;
        const Price right = price_by(plain, 1 << 15);
        const Plan with_copies = planner.plan_conditioned(position, {}, 1000);
        conditioned += with_copies.scheme.is_conditioned ? 1 : 0;
        using enum MeasureChange::Kind;
        for (const Plan& plan :
             {with_copies,
              planner.plan_under({.kind = focus, .focus = {-0.6, 0.7}, .steps = steps}, position,
                                 {}),
              planner.plan_under({.kind = share_mixture, .steps = steps, .ceiling = 30}, position,
                                 {})}) {
            BOOST_TEST_INFO(trade.id << ", measure " << static_cast<int>(plan.scheme.measure.kind));
            check_agree(price_by(plan, 1 << 13), right);
        }
    }
    BOOST_TEST(conditioned > 15);
}

BOOST_AUTO_TEST_CASE(conditioning_takes_most_of_a_jumps_noise) {
    const Market heston = single(0.05, 0, usual_heston);
    const DoubleBarrier corridor = {"A", call, 90, 1.0, 80, 125, KnockType::out, EvenlySpaced{52}};
    for (const auto& [terms, market] :
         std::vector<std::pair<Terms, Market>>{{daily_barrier, heston},
                                               {corridor, heston},
                                               {note_on({"A", "B", "C"}), varied_market()}}) {
        const Price price = price_on_cpu(terms, market, {.paths = 1 << 16});
        const Price plain = plain_price(terms, market, 1 << 18);
        BOOST_TEST(price.variance_reduction == "conditioning");
        BOOST_TEST(3 * variance_a_path(price) < variance_a_path(plain));
        check_agree(price, plain);
    }
}

BOOST_AUTO_TEST_CASE(a_conditioned_level_at_a_resting_spot_is_hit_or_not_as_its_terms_say) {
    // With no rate, and no variance until the first date, the spots are then exactly today's.
    const BlackScholes resting = {std::vector<Pillar>{{0.02, 0.0}, {1.0, 0.2}}};
    Market market = single(0, 0, resting);
    market.underlyings.push_back({.name = "B", .spot = 50, .model = resting});
    market.correlation = {{1, 0.9}, {0.9, 1}};
    // A barrier is hit at its level, but a note is knocked in only below its own.
    const Barrier barrier = {"A", call, 90, 1.0, 100, BarrierType::down_out, EvenlySpaced{52}};
    Autocallable note = note_on({"A", "B"});
    note.knock_in_level = 1;
    note.monitoring = EvenlySpaced{52};
    Planner planner;
    for (const Terms& terms : {Terms(barrier), Terms(note)}) {
        const Plan plan =
            planner.plan_conditioned(MarketIndex(market).resolve(trade_of(terms)), {}, 1000);
        BOOST_TEST(plan.scheme.is_conditioned);
        check_agree(price_by(plan, 1 << 15), plain_price(terms, market, 1 << 17));
    }
}

BOOST_AUTO_TEST_CASE(conditioning_holds_at_the_edges_of_a_correlation) {
    for (const double correlation : {1.0, 0.999, -0.5, -1.0}) {
        Market market = single(0.03, 0, BlackScholes{0.2});
        market.underlyings.push_back({.name = "B", .spot = 50, .model = BlackScholes{0.35}});
        market.correlation = {{1, correlation}, {correlation, 1}};
        const Terms note = note_on({"A", "B"});
        BOOST_TEST_INFO(correlation);
        check_agree(price_on_cpu(note, market, {.paths = 1 << 15}),
                    plain_price(note, market, 1 << 17));
    }
}

BOOST_AUTO_TEST_CASE(a_focus_is_found_for_a_barrier_under_local_volatility) {
    const Market market = single(0.05, 0, LocalVol{skewed_surface(0.2)});
    const Price price = price_on_cpu(daily_barrier, market);
    BOOST_TEST(price.variance_reduction == "importance_sampling");
    BOOST_TEST(variance_a_path(price) <
               variance_a_path(plain_price(daily_barrier, market, price.paths)));
    check_agree(price, exact_price(daily_barrier, market));
}

BOOST_AUTO_TEST_CASE(heavy_tails_have_small_and_true_errors) {
    for (const auto& [model, years] : std::vector<std::pair<Model, double>>{
             {BlackScholes{1.5}, 4.0},
             {BlackScholes{1.5}, 16.0},
             {Merton{{0.1}, 5, 0.1, 0.3}, 30.0},
             {Heston{0.25, 0.5, 0.25, 1.2, 0.6}, 4.0},
             // Under the share measure this variance explodes, and takes the spot to the ceiling.
             {Heston{2, 0.4, 1.4, 1.9, 0.9}, 5.0}}) {
        const Market market = single(0.02, 0.01, model);
        for (const Terms& terms :
             {Terms(European{"A", call, 130, years}), Terms(European{"A", put, 80, years})}) {
            const Price price = price_on_cpu(terms, market, {.paths = 1 << 15});
            BOOST_TEST_INFO_SCOPE(model.index() << ", " << years);
            BOOST_TEST(price.warnings.empty());
            BOOST_TEST(price.std_error < 0.01 * price.value);
            BOOST_TEST((price.variance_reduction == "share_mixture") ==
                       (std::get<European>(terms).option == call));
            check_agree(price, exact_price(terms, market));
        }
    }
}

BOOST_AUTO_TEST_CASE(what_is_fixed_early_has_no_heavy_tail_either) {
    const Market market = single(0, 0, BlackScholes{2.5});
    // Struck at zero, an average of martingales is worth the spot.
    const Price asian =
        price_on_cpu(Asian{"A", call, 0, 4.0, Average::arithmetic, EvenlySpaced{12}}, market,
                     {.paths = 1 << 15});
    check_agree(asian, {.value = 100});
    BOOST_TEST(asian.std_error < 0.5);
    // By reflection, a martingale's mean maximum is (2 + s²/2)·Φ(s/2) + s·φ(s/2) of its start.
    const Price lookback =
        price_on_cpu(Lookback{"A", call, 0.0, 4.0, Continuous{}}, market, {.paths = 1 << 16});
    check_agree(lookback, {.value = 100 * (14.5 * phi(2.5) + 5 * std::exp(-3.125) /
                                                                 std::sqrt(2 * std::numbers::pi))});
    BOOST_TEST(lookback.warnings.empty());
    BOOST_TEST(lookback.std_error < 0.02 * lookback.value);
}

BOOST_AUTO_TEST_CASE(a_rule_is_trained_under_the_mixture) {
    const Market market = single(0.03, 0.06, BlackScholes{2.0});
    for (const OptionType option : {call, put}) {
        const Bermudan bermudan = {"A", option, 100, 4.0, EvenlySpaced{16}};
        const Price price = price_on_cpu(bermudan, market, {.paths = 1 << 15});
        const Price right = exact_price(bermudan, market);
        BOOST_TEST(price.warnings.empty());
        BOOST_TEST(price.std_error < 0.003 * price.value);
        BOOST_TEST(std::abs(price.value - right.value) <=
                   4 * price.std_error + price.exercise_bias + right.step_bias);
    }
}

BOOST_AUTO_TEST_CASE(a_rule_sees_through_the_mixtures_weight) {
    // Under a negative rate it is never exercised early.
    const Market market = single(-0.026, 0, BlackScholes{0.79});
    const Price price =
        price_on_cpu(Bermudan{"A", put, 1900, 14.0, EvenlySpaced{12}}, market, {.paths = 1 << 15});
    const Price european = exact_price(European{"A", put, 1900, 14.0}, market);
    BOOST_TEST(std::abs(price.value - european.value) <= 4 * price.std_error + price.exercise_bias);
}

BOOST_AUTO_TEST_CASE(a_rule_finds_a_boundary_among_spots_near_zero) {
    const Market market = single(0.023, 0.093, BlackScholes{1.2});
    const American american = {"A", put, 15, 8.0};
    const Price price = price_on_cpu(american, market, {.paths = 1 << 15});
    BOOST_TEST(std::abs(price.value - exact_price(american, market).value) <=
               4 * price.std_error + price.exercise_bias);
}

BOOST_AUTO_TEST_CASE(greeks_and_scenarios_follow_the_mixture) {
    const Market market = single(0.02, 0, BlackScholes{2.0});
    // An average of one fixing is a European that has no formula here.
    const Asian asian = {"A", call, 150, 4.0, Average::arithmetic, EvenlySpaced{1}};
    const European european = {"A", call, 150, 4.0};
    const auto found = price_on_cpu(asian, market, {.greeks = Greeks::usual}).greeks.value().list;
    const auto right = price_on_cpu(european, market, {.greeks = Greeks::usual, .exact = true})
                           .greeks.value()
                           .list;
    BOOST_TEST(found.size() == right.size());
    for (const Sensitivity& greek : found) {
        const double exact = std::ranges::find(right, greek.key, &Sensitivity::key)->value;
        BOOST_TEST(std::abs(greek.value - exact) <= 4.5 * greek.std_error, greek.key.name);
        BOOST_TEST(greek.std_error < 0.05 * std::abs(exact), greek.key.name);
    }
    Engine({DeviceChoice::Kind::cpu}).run(nullptr, [&](const ExecutionContext& context) {
        std::vector<Trade> trades = {trade_of(asian), trade_of(european)};
        trades.back().quantity = -1;
        const ScenarioSet set = {
            {{Factor::Kind::spot}, {Factor::Kind::vol}}, {0.2, 0, -0.1, 0.5}, {0, 30}};
        const Revaluation netted = revalue(trades, market, set, {.paths = 1 << 16}, context);
        for (std::size_t i = 0; i < set.size(); ++i) {
            BOOST_TEST(std::abs(netted.pnl[i]) <= 4.5 * netted.pnl_error[i]);
            BOOST_TEST(netted.pnl_error[i] < 0.05);
        }
    });
}

BOOST_AUTO_TEST_CASE(a_scenario_that_makes_the_tail_heavy_brings_the_mixture_in) {
    const Market market = single(0.02, 0, BlackScholes{0.7});
    std::vector<Trade> trades = {
        trade_of(Asian{"A", call, 110, 4.0, Average::arithmetic, EvenlySpaced{1}}),
        trade_of(European{"A", call, 110, 4.0})};
    trades.back().quantity = -1;
    const ScenarioSet set = {{{Factor::Kind::vol}}, {0.35, 1.4}};
    Engine({DeviceChoice::Kind::cpu}).run(nullptr, [&](const ExecutionContext& context) {
        const Revaluation netted = revalue(trades, market, set, {}, context);
        for (std::size_t i = 0; i < set.size(); ++i) {
            BOOST_TEST(std::abs(netted.pnl[i]) <= 4.5 * netted.pnl_error[i]);
            BOOST_TEST(netted.pnl_error[i] < 0.2);
        }
    });
}

BOOST_AUTO_TEST_CASE(a_bounded_payoff_does_without_the_mixture) {
    const Market market = single(0, 0, BlackScholes{1.0});
    const Digital digital = {"A", call, 120, 4.0, DigitalPayment::cash, 10};
    const Price price = price_on_cpu(digital, market, {.paths = 1 << 14});
    BOOST_TEST(price.variance_reduction != "share_mixture");
    check_agree(price, exact_price(digital, market));
}

BOOST_AUTO_TEST_CASE(scenarios_and_bumps_follow_conditioning) {
    const Market market = varied_market();
    const std::vector<Trade> trades = {trade_of(note_on({"A", "B", "C"}))};
    const ScenarioSet set = {{{Factor::Kind::spot}, {Factor::Kind::correlation}},
                             {-0.1, 0, 0, 0.1, 0.02, 0},
                             {0, 0, 10}};
    std::vector<Revaluation> runs;
    std::vector<std::vector<Sensitivity>> greeks;
    for (const bool reduces : {true, false}) {
        Settings settings = {.paths = 1 << 15, .reduce_variance = reduces};
        Engine({DeviceChoice::Kind::cpu}).run(nullptr, [&](const ExecutionContext& context) {
            runs.push_back(revalue(trades, market, set, settings, context));
        });
        settings.greeks = Greeks::usual;
        settings.greeks_method = GreeksMethod::bump;
        greeks.push_back(price_on_cpu(trades[0].terms, market, settings).greeks.value().list);
    }
    for (std::size_t i = 0; i < set.size(); ++i) {
        check_agree({runs[0].pnl[i], runs[0].pnl_error[i]}, {runs[1].pnl[i], runs[1].pnl_error[i]});
        BOOST_TEST(runs[0].pnl_error[i] < 0.7 * runs[1].pnl_error[i]);
    }
    for (std::size_t i = 0; i < greeks[0].size(); ++i) {
        check_agree({greeks[0][i].value, greeks[0][i].std_error},
                    {greeks[1][i].value, greeks[1][i].std_error});
        BOOST_TEST(greeks[0][i].std_error < greeks[1][i].std_error);
    }
}

BOOST_AUTO_TEST_CASE(the_forward_is_a_control_that_allows_for_what_it_hides) {
    const Market market = single(0, 0, LocalVol{skewed_surface(0.2)});
    const European in_the_money = {"A", call, 85, 0.5};
    const Price price = price_on_cpu(in_the_money, market, {.paths = 1 << 15});
    BOOST_TEST(price.variance_reduction == "control_variate");
    BOOST_TEST(price.std_error < plain_price(in_the_money, market, 1 << 15).std_error);
    check_agree(price, exact_price(in_the_money, market));
    // No path ends below this strike, so the control leaves no spread at all.
    const Market jumpy = single(0, 0, Merton{{0.2}, 1e-3, -0.01, 0.01});
    const European deep = {"A", call, 42, 1.0};
    check_agree(price_on_cpu(deep, jumpy, {.paths = 4096}), exact_price(deep, jumpy));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
