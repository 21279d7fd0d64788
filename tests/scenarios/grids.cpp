#include <boost/test/unit_test.hpp>

#include "api/scenarios.hpp"
#include "cpu_ref/reference.hpp"
#include "engine/exact/exact_price.hpp"
#include "tests/support/books.hpp"
#include "tests/support/with_quantlib.hpp"

namespace ulam::test {
namespace {

const Heston skewed_heston = {0.05, 1.5, 0.06, 0.5, -0.7};

ExactValue grid_value(const Terms& terms, const Market& market) {
    const ExactValue value = exact_value(MarketIndex(market).resolve(trade_of(terms))).value();
    BOOST_TEST(value.method == "finite_differences");
    return value;
}

Market paying(Market market) {
    market.underlyings[0].dividends = {{0.3, 2.0}, {0.7, {}, 0.015}};
    return market;
}

/// Barriers of each kind, all watched alike.
std::vector<Terms> barriers_watched(const Monitoring& when) {
    using enum BarrierType;
    return {Barrier{"A", OptionType::call, 100, 1.0, 125, up_out, when, 1.5},
            Barrier{"A", OptionType::put, 100, 1.0, 80, down_in, when, 1.5},
            DoubleBarrier{"A", OptionType::call, 95, 1.0, 75, 135, KnockType::out, when},
            Touch{"A", 1.0, 85, down_in, when, 10, Paid::at_hit},
            Touch{"A", 1.0, 115, up_out, when, 10}};
}

void check_against_quantlib(const Terms& terms, const Market& market, double share) {
    const ExactValue ours = grid_value(terms, market);
    const cpu_ref::Reference theirs =
        cpu_ref::reference(terms, market, {.target_error = share * ours.value / 4});
    BOOST_TEST_INFO_SCOPE(type_name(terms) << ", " << theirs.method << ": " << theirs.value.value()
                                           << " ± " << theirs.std_error + theirs.bias << ", ours "
                                           << ours.value << " ± " << ours.error_bound);
    const double gap = std::abs(ours.value - *theirs.value) - theirs.bias - 4 * theirs.std_error;
    BOOST_TEST(gap <= ours.error_bound);
    BOOST_TEST(gap <= share * ours.value);
}

void check_alike(const TradeGreeks& grid, const TradeGreeks& paths) {
    BOOST_TEST(grid.paths == 0);
    BOOST_TEST_REQUIRE(grid.list.size() == paths.list.size());
    for (const Sensitivity& greek : grid.list) {
        const Sensitivity& other = *std::ranges::find(paths.list, greek.key, &Sensitivity::key);
        BOOST_TEST_INFO(greek.key.name << " " << greek.value << " for " << other.value);
        BOOST_TEST(std::abs(greek.value - other.value) <=
                   4 * std::hypot(greek.std_error, other.std_error));
    }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(grids)

BOOST_AUTO_TEST_CASE(give_barriers_as_quantlib_does,
                     *boost::unit_test::precondition(with_quantlib)) {
    for (const Monitoring& when : {Monitoring(Continuous{}), Monitoring(EvenlySpaced{52})}) {
        for (const Terms& terms : barriers_watched(when))
            check_against_quantlib(terms, single(0.04, 0.01, BlackScholes{0.25}), 5e-4);
    }
}

BOOST_AUTO_TEST_CASE(give_early_exercise_as_quantlib_does,
                     *boost::unit_test::precondition(with_quantlib)) {
    for (const Model& model :
         {Model(BlackScholes{0.25}), Model(LocalVol{skewed_surface(0.25)}), Model(skewed_heston),
          Model(Merton{{0.2}, 1, -0.1, 0.15}), Model(Bates{skewed_heston, 0.5, -0.1, 0.15})}) {
        check_against_quantlib(Bermudan{"A", OptionType::put, 105, 1.0, EvenlySpaced{6}},
                               single(0.06, 0, model), 1e-3);
        check_against_quantlib(American{"A", OptionType::call, 95, 1.0},
                               paying(single(0.02, 0.02, model)), 1e-3);
    }
}

BOOST_AUTO_TEST_CASE(give_barriers_as_paths_do) {
    for (const Model& model : {Model(LocalVol{skewed_surface(0.25)}), Model(skewed_heston)}) {
        const Market market = paying(single(0.04, 0, model));
        for (const Terms& terms : barriers_watched(Schedule(EvenlySpaced{26}))) {
            const ExactValue ours = grid_value(terms, market);
            const Price price = price_on_cpu(terms, market, {.paths = 1 << 18});
            BOOST_TEST_INFO(type_name(terms) << " " << ours.value << " for " << price.value);
            BOOST_TEST(std::abs(ours.value - price.value) <= 4 * price.std_error + price.step_bias);
        }
    }
}

BOOST_AUTO_TEST_CASE(are_the_default_unless_a_setting_asks_for_paths) {
    const Market market = single(0.04, 0, LocalVol{skewed_surface(0.25)});
    const std::vector trades = {
        trade_of(European{"A", OptionType::put, 100, 0.5}),
        trade_of(
            Barrier{"A", OptionType::put, 100, 0.5, 85, BarrierType::down_in, EvenlySpaced{6}}),
        trade_of(Asian{"A", OptionType::put, 100.0, 0.5, Average::arithmetic, EvenlySpaced{6}})};
    Engine engine({DeviceChoice::Kind::cpu});
    const auto methods = [&](Settings settings) {
        settings.max_paths = 8192;
        std::string letters;
        for (const Outcome& outcome : engine.price(trades, market, settings).valuation.trades)
            letters += price_of(outcome).method().substr(0, 2);
        return letters;
    };
    BOOST_TEST(methods({}) == "fofimo");
    BOOST_TEST(methods({.paths = 64, .exact = true}) == "fofimo");
    BOOST_TEST(methods({.simulate = true}) == "momomo");
    BOOST_TEST(methods({.paths = 64}) == "momomo");
    BOOST_TEST(methods({.steps_per_year = 50}) == "momomo");
    BOOST_TEST(methods({.rng = Rng::philox}) == "momomo");
    BOOST_TEST(methods({.upper_bound = true}) == "momomo");
    BOOST_TEST(methods({.reduce_variance = false}) == "momomo");
}

BOOST_AUTO_TEST_CASE(give_way_to_paths_where_those_can_reach_a_tighter_tolerance) {
    const Trade trade = trade_of(
        Barrier{"A", OptionType::call, 100, 1.0, 120, BarrierType::up_out, EvenlySpaced{52}});
    const auto price_to = [&](double share) {
        return price_of(Engine({DeviceChoice::Kind::cpu})
                            .price({&trade, 1}, single(0.04, 0, BlackScholes{0.25}),
                                   {.tolerance = {share}, .max_paths = 8192})
                            .valuation.trades[0]);
    };
    BOOST_TEST(price_to(1e-3).method() == "finite_differences");
    BOOST_TEST(price_to(1e-6).method() == "monte_carlo");
}

BOOST_AUTO_TEST_CASE(have_the_greeks_of_paths_at_a_barrier) {
    const Barrier terms = {
        "A", OptionType::put, 100, 1.0, 80, BarrierType::down_in, EvenlySpaced{12}};
    for (const Model& model : {Model(LocalVol{skewed_surface(0.25)}), Model(skewed_heston)}) {
        const Market market = single(0.04, 0.01, model);
        const TradeGreeks ours =
            price_on_cpu(terms, market, {.greeks = Greeks::usual, .exact = true}).greeks.value();
        const TradeGreeks theirs =
            price_on_cpu(terms, market, {.paths = 1 << 19, .greeks = Greeks::usual}).greeks.value();
        check_alike(ours, theirs);
    }
}

BOOST_AUTO_TEST_CASE(see_a_barrier_that_is_watched_in_five_minutes) {
    constexpr double soon = 5.0 / (365 * 24 * 60);
    std::vector<Time> closes;
    for (int day = 0; day <= 20; ++day) closes.emplace_back(soon + day / 365.0);
    const Barrier terms = {
        "A", OptionType::call, 90, closes.back(), 99.9, BarrierType::down_out, Schedule(closes)};
    const Market market = single(0.04, 0, BlackScholes{0.2});
    const Price ours = price_on_cpu(terms, market, {.greeks = Greeks::usual, .exact = true});
    const Price theirs = price_on_cpu(terms, market, {.paths = 1 << 21, .greeks = Greeks::first});
    BOOST_TEST(ours.method() == "finite_differences");
    BOOST_TEST(std::abs(ours.value - theirs.value) <= 4 * theirs.std_error);
    const Sensitivity& delta = theirs.greeks.value().list.front();
    BOOST_TEST(delta.key.name == "delta");
    BOOST_TEST(std::abs(ours.greeks.value().list.front().value - delta.value) <=
               4 * delta.std_error);
}

BOOST_AUTO_TEST_CASE(give_way_to_paths_in_a_scenario_whose_drift_outruns_its_variance) {
    const Touch terms = {"A", 1.0, 103.5, BarrierType::up_in, Continuous{}, 100, Paid::at_expiry};
    const std::vector trades = {trade_of(terms)};
    const Market today = single(0.03, 0, BlackScholes{0.05});
    const Market later = single(0.03, 0, BlackScholes{0.002}, 101);
    const Price right = price_on_cpu(terms, later, {.paths = 1 << 16});
    Engine engine({DeviceChoice::Kind::cpu});
    const Revaluation stressed =
        stress(engine, trades, today, {{0.01}, {-0.048}, {0}}, {}).test.book;
    BOOST_TEST(price_of(stressed.base.trades[0]).method() == "finite_differences");
    BOOST_TEST(stressed.paths == 65'536);
    BOOST_TEST(std::abs(stressed.base.total + stressed.pnl[0] - right.value) <=
               4 * (stressed.pnl_error[0] + right.std_error));
    const PnlParts explained = attribute_pnl(engine, trades, today, later, 0, {}).attribution.total;
    BOOST_TEST(std::abs(explained.to_value - right.value) <=
               4 * (explained.pnl_error + right.std_error));
}

BOOST_AUTO_TEST_CASE(have_bumps_that_suit_low_rates_and_volatilities) {
    const auto check = [](const Terms& terms, double rate, double vol, std::string_view name) {
        const auto price_at = [&](double step, Greeks greeks) {
            const bool is_rho = name == "rho";
            return price_on_cpu(
                terms,
                single(rate + (is_rho ? step : 0), 0, BlackScholes{vol + (is_rho ? 0 : step)}),
                {.greeks = greeks, .exact = true});
        };
        const double slope =
            (price_at(2e-5, Greeks::none).value - price_at(-2e-5, Greeks::none).value) / 4e-5;
        const std::vector<Sensitivity> greeks = price_at(0, Greeks::usual).greeks.value().list;
        const auto is_wanted = [&](const Sensitivity& one) { return one.key.name == name; };
        BOOST_CHECK_CLOSE(std::ranges::find_if(greeks, is_wanted)->value, slope, 0.5);
    };
    check(American{"A", OptionType::put, 102, 1.0}, 0.00025, 0.2, "rho");
    check(Touch{"A", 1.0, 94, BarrierType::down_in, Continuous{}, 100, Paid::at_expiry}, 0, 0.02,
          "vega");
}

BOOST_AUTO_TEST_CASE(have_the_greeks_of_paths_where_weekends_have_no_variance) {
    const Date today = std::chrono::year(2027) / 1 / 4;
    std::vector<Pillar> pillars;
    Surface flat;
    flat.strikes = {80, 100, 120};
    for (int day = 1, weekdays = 0; day <= 63; ++day) {
        weekdays += day % 7 == 5 || day % 7 == 6 ? 0 : 1;
        // Rounded, as a spreadsheet would save it.
        const double vol = std::round(0.25e8 * std::sqrt(weekdays / 252.0 * 365 / day)) / 1e8;
        pillars.push_back({today + std::chrono::days(day), vol});
        flat.times.emplace_back(today + std::chrono::days(day));
        flat.vols.emplace_back(3, vol);
    }
    const Barrier terms = {"A",
                           OptionType::call,
                           100,
                           today + std::chrono::days(60),
                           112,
                           BarrierType::up_out,
                           Periodic{Periodic::Unit::business_day}};
    const auto greeks_under = [&](const Model& model, const Settings& settings) {
        Market market = single(0.03, 0.01, model);
        market.date = today;
        return price_on_cpu(terms, market, settings).greeks.value();
    };
    const TradeGreeks paths =
        greeks_under(BlackScholes{pillars}, {.paths = 1 << 20, .greeks = Greeks::usual});
    for (const Model& model : {Model(BlackScholes{pillars}), Model(LocalVol{flat})})
        check_alike(greeks_under(model, {.greeks = Greeks::usual, .exact = true}), paths);
}

BOOST_AUTO_TEST_CASE(have_the_rho_of_paths_at_a_near_barrier_under_a_skew) {
    const Barrier terms = {
        "A", OptionType::call, 100, 0.25, 112, BarrierType::up_out, EvenlySpaced{13}};
    const Market market = single(0.03, 0.01, LocalVol{skewed_surface(0.25)});
    const auto rho_by = [&](const Settings& settings) {
        const TradeGreeks greeks = price_on_cpu(terms, market, settings).greeks.value();
        return *std::ranges::find(greeks.list, SensitivityKey{"rho"}, &Sensitivity::key);
    };
    const Sensitivity grid = rho_by({.greeks = Greeks::first, .exact = true});
    const Sensitivity paths = rho_by({.paths = 1 << 20, .greeks = Greeks::first});
    BOOST_TEST(
        std::abs(grid.value - paths.value) <= 4 * std::hypot(grid.std_error, paths.std_error),
        grid.value << " for " << paths.value);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
