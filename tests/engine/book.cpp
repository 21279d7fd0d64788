#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "engine/cpu/cpu_device.hpp"
#include "engine/plan/templates.hpp"
#include "models/trade/template_key.hpp"
#include "tests/support/books.hpp"
#include "tests/support/device_checks.hpp"

namespace ulam::test {
namespace {

constexpr DeviceChoice on_cpu = {DeviceChoice::Kind::cpu};

Trade call_on(const std::string& name, double strike, double quantity) {
    return {"",
            European{name, OptionType::call, strike, 1.0},
            quantity,
            "",
            {.spot = {100}, .vol = {0.2}, .rate = 0.01}};
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_price_ignores_the_rest_of_the_book) {
    Engine engine(on_cpu);
    check_ignores_the_rest_of_the_book(engine, {.tolerance = {.value = 0.003}});
    check_ignores_the_rest_of_the_book(
        engine, {.paths = 5000, .rng = Rng::philox, .precision = Precision::full});
}

BOOST_AUTO_TEST_CASE(a_trade_that_is_bound_to_a_template_has_the_plan_that_it_has_alone) {
    Book book = varied_book();
    // Its first coupon is fixed today and paid later, and the second reads a volatility by strike.
    book.trades.push_back(trade_of(Autocallable{
        {"A"}, 100, 1.0, std::vector<Time>{0.0, 0.5, 1.0}, {1.2}, 0.03, 0.7, false, 0.6}));
    book.trades.back().conventions = {.payment_lag = 2};
    book.market.underlyings.push_back(
        {.name = "S", .spot = 100, .model = BlackScholes{.surface = skewed_surface(0.2)}});
    book.market.correlation = {};
    book.trades.push_back(trade_of(European{"S", OptionType::put, 90, 1.0}));
    std::vector<Trade> trades;
    for (const double scale : {1.0, 0.97, 1.04}) {
        for (Trade trade : book.trades) {
            std::vector<double> numbers = free_terms(trade.terms);
            for (double& number : numbers) number *= scale;
            set_free_terms(numbers, trade.terms);
            if (underlying_names(trade.terms).size() > 1) trade.quotes.correlation = 0.3;
            trades.push_back(trade);
        }
    }
    const MarketIndex index(book.market);
    for (const Settings& settings : {Settings{}, Settings{.rng = Rng::philox}}) {
        Planner planner;
        TemplatePlanner templates(planner, settings);
        for (const Trade& trade : trades) {
            const Position position = index.resolve(trade);
            const Plan bound = templates.plan(trade, position);
            const Plan alone = planner.plan(position, settings);
            BOOST_TEST_CONTEXT(trade.id) {
                BOOST_TEST((bound.simulation == alone.simulation));
                BOOST_TEST(bound.simulation_hash == alone.simulation_hash);
                BOOST_TEST(bound.own == alone.own);
                BOOST_TEST((bound.controls == alone.controls));
                BOOST_TEST(bound.size == alone.size);
                BOOST_TEST(bound.warnings == alone.warnings);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(trades_share_a_template_only_if_they_differ_in_free_terms_alone) {
    const Market market = varied_market();
    const MarketIndex index(market);
    const auto key_of = [&](const Trade& trade) {
        std::string key;
        BOOST_TEST_REQUIRE(set_template_key(trade, index.resolve(trade), key));
        return key;
    };
    const Trade call = trade_of(European{"A", OptionType::call, 100, 1.0});
    BOOST_TEST(key_of(call) == key_of(trade_of(European{"A", OptionType::call, 120, 1.0})));
    std::vector<Trade> others(3, call);
    others[0].quotes.vol = {0.3};
    others[1].conventions.payment_lag = 2;
    others[2].quotes.rate = 0.01;
    others.push_back(trade_of(European{"A", OptionType::put, 100, 1.0}));
    others.push_back(trade_of(European{"B", OptionType::call, 100, 1.0}));
    others.push_back(trade_of(European{"A", OptionType::call, 100, 2.0}));
    for (const Trade& other : others) BOOST_TEST(key_of(other) != key_of(call));
}

BOOST_AUTO_TEST_CASE(prices_and_the_total_ignore_the_threads) {
    const Book book = varied_book();
    const Settings settings = {.tolerance = {.value = 0.003}};
    const Valuation one = Engine(on_cpu, 1).price(book.trades, book.market, settings).valuation;
    const Valuation many = Engine(on_cpu, 7).price(book.trades, book.market, settings).valuation;
    for (std::size_t i = 0; i < book.trades.size(); ++i)
        BOOST_TEST(price_of(one.trades[i]).value == price_of(many.trades[i]).value);
    BOOST_TEST(one.total == many.total);
    BOOST_TEST(one.total_error == many.total_error);
}

BOOST_AUTO_TEST_CASE(a_price_ignores_the_order_of_underlyings_and_depends_on_the_seed) {
    const Market market = varied_market();
    Market reordered = market;
    std::reverse(reordered.underlyings.begin(), reordered.underlyings.end());
    std::reverse(reordered.correlation.begin(), reordered.correlation.end());
    for (auto& row : reordered.correlation) std::reverse(row.begin(), row.end());
    const Basket basket{{"H", "A", "B"}, OptionType::call, 95, 0.5, {0.2, 0.3, 0.5}};
    const double price = price_on_cpu(basket, market, {.paths = 4096}).value;
    BOOST_TEST(price ==
               price_on_cpu(Basket{{"B", "H", "A"}, OptionType::call, 95, 0.5, {0.5, 0.2, 0.3}},
                            reordered, {.paths = 4096})
                   .value);
    BOOST_TEST(price != price_on_cpu(basket, market, {.paths = 4096, .seed = 2}).value);
}

BOOST_AUTO_TEST_CASE(replicates_that_share_a_block_keep_their_own_paths) {
    const Market market = varied_market();
    const Position position = MarketIndex(market).resolve(trade_of(
        Barrier{"H", OptionType::call, 100, 1.0, 125, BarrierType::up_out, EvenlySpaced{70}}));
    const Plan plan = Planner().plan(position, {});
    const auto sums_of = [&](std::uint32_t first, std::uint32_t count) {
        const Job job = {&plan.simulation, {Purpose::pricing, first, count}, {plan.own.data()}};
        return make_cpu_device(2)->run({&job, 1}, 1, nullptr).front().sums;
    };
    const auto whole = sums_of(0, 320);
    const std::array parts = {sums_of(0, 64), sums_of(64, 32), sums_of(96, 96), sums_of(192, 128)};
    for (unsigned r = 0; r < replicates; ++r)
        BOOST_CHECK_CLOSE_FRACTION(parts[0][r] + parts[1][r] + parts[2][r] + parts[3][r], whole[r],
                                   1e-12);
}

BOOST_AUTO_TEST_CASE(trades_on_one_underlying_and_grid_share_their_paths) {
    std::vector<Trade> trades;
    trades.reserve(50);
    for (int i = 0; i < 50; ++i) {
        trades.push_back(
            trade_of(Barrier{"A", i % 2 == 0 ? OptionType::call : OptionType::put, 80.0 + i, 1.0,
                             120.0 + i, BarrierType::up_out, EvenlySpaced{30}}));
    }
    BOOST_TEST(
        Engine(on_cpu).price(trades, varied_market(), {.paths = 1024}).valuation.path_steps ==
        1024 * 30);
}

BOOST_AUTO_TEST_CASE(the_total_error_counts_covariance) {
    const Settings settings = {.paths = 8192, .rng = Rng::philox};
    const auto total_error = [&](const std::vector<Trade>& trades) {
        return Engine(on_cpu).price(trades, {}, settings).valuation.total_error;
    };
    const double one = total_error({call_on("A", 100, 1)});
    BOOST_TEST(total_error({call_on("A", 100, 3), call_on("A", 100, -3)}) == 0);
    BOOST_TEST(total_error({call_on("A", 100, 1), call_on("A", 100, 1)}) == 2 * one,
               boost::test_tools::tolerance(1e-9));

    std::vector<Trade> apart;
    apart.reserve(400);
    for (int i = 0; i < 400; ++i) apart.push_back(call_on(std::to_string(i), 100, 1));
    BOOST_TEST(total_error(apart) < 40 * one, "independent names add as √400, not as 400");
}

BOOST_AUTO_TEST_CASE(a_book_of_several_batches_keeps_its_order_and_its_refusals) {
    std::vector<Trade> trades;
    trades.reserve(20'000);
    for (int i = 0; i < 20'000; ++i)
        trades.push_back(call_on("A", i % 1000 == 7 ? -1 : 0.005 * i, 1));
    std::vector<double> progress;
    const Valuation valuation =
        Engine(on_cpu)
            .price(trades, {}, {.paths = 33}, [&](double share) { progress.push_back(share); })
            .valuation;
    double total = 0;
    double previous = 1e9;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        BOOST_TEST_REQUIRE(std::holds_alternative<FieldError>(valuation.trades[i]) ==
                           (i % 1000 == 7));
        const auto* price = std::get_if<Price>(&valuation.trades[i]);
        if (!price) continue;
        BOOST_TEST_REQUIRE((price->value < previous && price->paths == 64));
        total += previous = price->value;
    }
    BOOST_TEST(valuation.total == total);
    BOOST_TEST(progress.back() == 1);
    BOOST_TEST(std::is_sorted(progress.begin(), progress.end(),
                              [](double a, double b) { return a < b - 1e-12; }));
}

}  // namespace ulam::test
