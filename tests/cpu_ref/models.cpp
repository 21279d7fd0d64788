#include "cpu_ref/finite_differences.hpp"
#include "cpu_ref/methods.hpp"
#include "cpu_ref/paths.hpp"
#include "tests/cpu_ref/fixtures.hpp"

// Formulas, grids and paths share only the market, so each checks the others under every model.
namespace ulam::cpu_ref::test {
namespace {

constexpr Effort brief{.budget = 0.1};
/// What paths reach on that budget.
constexpr double rough = 0.02;

const Merton merton{{0.15}, 1.5, -0.1, 0.15};
const Bates bates{skewed, 0.8, -0.1, 0.1};

/// Gatheral and Jacquier's SSVI, which has no arbitrage.
LocalVol smile() {
    Surface surface;
    surface.times = {0.25, 0.5, 1.0, 2.0};
    for (int i = -16; i <= 12; ++i) surface.strikes.push_back(100 * std::exp(0.1 * i));
    for (const Time& time : surface.times) {
        const double years = std::get<double>(time);
        std::vector<double>& vols = surface.vols.emplace_back();
        for (const double strike : surface.strikes) {
            const double x =
                (std::log(strike / 100) - 0.03 * years) * 0.6 / std::sqrt(0.04 * years);
            vols.push_back(std::sqrt(0.02 * (1 - 0.5 * x + std::hypot(x - 0.5, std::sqrt(0.75)))));
        }
    }
    return {surface};
}

std::vector<Model> every_model() { return {BlackScholes{0.2}, skewed, merton, bates, smile()}; }

Market with_carry(const Model& model) {
    Market market = usual_market(model);
    market.underlyings[0].dividends = {
        {.time = 0.0, .amount = 50}, {.time = 0.5, .amount = 4}, {.time = 1.0, .fraction = 0.03}};
    market.underlyings[0].quanto = Quanto{curve({{0.4, 0.01}, {1.0, 0.03}}), 0.2, 0.6};
    return market;
}

double put_at_100(double spot) { return intrinsic(put, spot, 100); }

Reference put_on_grid(const Market& market) {
    return finite_differences({1, put_at_100, 100}, QuantLibMarket(market), brief);
}

Reference put_on_paths(const Market& market) {
    const QuantLibMarket quantlib_market(market);
    const double discount = quantlib_market.discount(1);
    const auto value = [&](Spots spots) { return discount * put_at_100(spots[0]); };
    return simulate({{1}, value, 100, true}, quantlib_market, brief);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(models)

BOOST_AUTO_TEST_CASE(grids_and_paths_give_each_models_formula) {
    for (const Model& model : every_model()) {
        Market market = usual_market(model);
        market.underlyings[0].dividends = {{.time = 0.5, .fraction = 0.04}};
        const Reference formula = reference(European{"A", put, 100, 1.0}, market, {});
        BOOST_TEST((!used(formula, "Fdm") && !used(formula, "paths")), formula.method);
        check_agree(put_on_grid(market), formula);
        check_agree(put_on_paths(market), formula, rough);
    }
}

BOOST_AUTO_TEST_CASE(grids_and_paths_on_cash_dividends_and_quantos) {
    for (const Model& model : every_model()) {
        const Market market = with_carry(model);
        check_agree(put_on_paths(market), put_on_grid(market), rough);
    }
}

BOOST_AUTO_TEST_CASE(digitals_make_a_european) {
    for (const Model& model : {Model{merton}, Model{bates}, Model{smile()}}) {
        const Market market = usual_market(model);
        const Reference asset =
            reference(Digital{"A", call, 105, 1.0, DigitalPayment::asset}, market, {});
        const Reference cash =
            reference(Digital{"A", call, 105, 1.0, DigitalPayment::cash, 105}, market, {});
        check_value(reference(European{"A", call, 105, 1.0}, market, {}),
                    value_of(asset) - value_of(cash), asset.bias + cash.bias);
        const auto paid = [](double spot) { return spot > 105 ? 105.0 : 0.0; };
        check_agree(finite_differences({1, paid, 105}, QuantLibMarket(market), brief), cash);
    }
}

// A double barrier goes by paths, and a single one by a grid.
BOOST_AUTO_TEST_CASE(bridges_and_grids_on_barriers) {
    for (const Model& model : every_model()) {
        const Market market = with_carry(model);
        for (const Monitoring& monitoring :
             {Monitoring{Continuous{}}, Monitoring{EvenlySpaced{4}}}) {
            const Reference grid = reference(
                Barrier{"A", put, 105, 1.0, 80, BarrierType::down_in, monitoring}, market, brief);
            const Reference paths =
                reference(DoubleBarrier{"A", put, 105, 1.0, 80, 1e4, KnockType::in, monitoring},
                          market, brief);
            BOOST_TEST((used(grid, "Fdm") && used(paths, "paths")));
            check_agree(paths, grid, rough);
        }
    }
}

BOOST_AUTO_TEST_CASE(bridges_and_formula_on_a_lookback) {
    const Market flat = usual_market(BlackScholes{0.25});
    Market pillared = flat;
    pillared.rate = curve({{0.3, 0.05}, {0.6, 0.05}});
    for (const OptionType option : {call, put}) {
        const Lookback terms{"A", option, std::nullopt, 1.0, Continuous{}};
        const Reference paths = reference(terms, pillared, brief);
        BOOST_TEST(used(paths, "paths"));
        check_agree(paths, reference(terms, flat, {}));
    }
}

BOOST_AUTO_TEST_CASE(a_thousand_jumps) {
    // Merton's series over 900 to 1,899 jumps, with SciPy's Poisson weights.
    const Market market = market_with(0.03, {stock(80, 0.01, Merton{{0.1}, 1100, -0.002, 0.008})});
    check_value(reference(European{"A", call, 85, 1.25}, market, {}), 9.014544, 1e-6);
}

BOOST_AUTO_TEST_CASE(a_dividend_leaves_no_less_than_nothing) {
    // By quadrature of Black's formula over the spot on the ex-date.
    Market market = market_with(0.04, {stock(12, 0.0, BlackScholes{0.55})});
    market.underlyings[0].dividends = {{.time = 0.5, .amount = 13}};
    check_value(reference(European{"A", put, 5, 1.0}, market, {}), 3.779571, 1e-6);
}

BOOST_AUTO_TEST_CASE(each_asset_of_a_mixed_basket_keeps_its_law) {
    std::vector<Underlying> assets;
    for (const Model& model : {Model{skewed}, Model{merton}, Model{bates}}) {
        assets.push_back(stock(100, 0.02, model));
    }
    const Market market = market_with(0.05, assets, 0.7);
    for (std::size_t asset = 0; asset < assets.size(); ++asset) {
        Basket terms{{}, put, 90, 1.0, {0, 0, 0}};
        terms.weights[asset] = 1;
        check_agree(reference(terms, market, brief),
                    reference(European{"A", put, 90, 1.0}, usual_market(assets[asset].model), {}),
                    rough);
    }
}

BOOST_AUTO_TEST_CASE(the_correlation_is_of_the_spots_drivers_under_heston) {
    // With next to no ξ this is Margrabe's value, whatever ρ. A correlation of QE's residuals
    // would give far more.
    const auto spread = [](const Model& model) {
        return reference(Spread{{"A", "B"}, call, 0, 1.0},
                         market_with(0.05, std::vector(2, stock(100, 0.0, model)), 0.8), brief);
    };
    check_agree(spread(Heston{0.04, 1, 0.04, 1e-4, -0.7}), spread(BlackScholes{0.2}), 2e-3);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(early_exercise)

BOOST_AUTO_TEST_CASE(grid_and_fixed_point_on_americans) {
    for (const OptionType option : {call, put}) {
        Market market = market_with(0.06, {stock(100, 0.05, BlackScholes{0.3})});
        const American terms{"A", option, 105, 2.0};
        const Reference fixed_point = reference(terms, market, {});
        market.rate = curve({{0.3, 0.06}, {0.6, 0.06}});
        const Reference grid = reference(terms, market, {});
        BOOST_TEST((used(fixed_point, "QdFp") && used(grid, "Fdm")));
        check_agree(grid, fixed_point);
    }
}

BOOST_AUTO_TEST_CASE(a_call_is_exercised_just_before_a_dividend) {
    // Haug, Haug and Lewis's inputs (2003), by QuantLib's FdBlackScholesVanillaEngine.
    Market market = market_with(0.06, {stock(100, 0.0, BlackScholes{0.3})});
    market.underlyings[0].dividends = {{.time = 0.5, .amount = 7}};
    check_value(reference(American{"A", call, 100, 1.0}, market, {}), 11.65645, 2e-5);
    // On the ex-date it is too late, and at expiry there is no need to wait.
    check_agree(reference(Bermudan{"A", call, 100, 1.0, at_times({0.5})}, market, {}),
                reference(European{"A", call, 100, 1.0}, market, {}));
    check_agree(reference(American{"A", call, 100, 0.5}, market, {}),
                reference(European{"A", call, 100, 0.5},
                          market_with(0.06, {stock(100, 0.0, BlackScholes{0.3})}), {}));
}

BOOST_AUTO_TEST_CASE(today_counts_and_the_past_does_not) {
    const Market market = market_with(0.1, {stock(50, 0.0, BlackScholes{0.2})});
    check_value(reference(Bermudan{"A", put, 100, 1.0, at_times({0.0})}, market, {}), 50);
    check_agree(reference(Bermudan{"A", put, 100, 1.0, at_times({-0.1})}, market, {}),
                reference(European{"A", put, 100, 1.0}, market, {}));
    check_value(reference(American{"A", put, 100, 0.0}, market, {}), 50);
}

BOOST_AUTO_TEST_CASE(without_volatility_the_best_time_can_be_midway) {
    const double best = std::log(0.16 * 90 / (0.1 * 100)) / 0.06;
    check_value(reference(American{"A", put, 100, 10.0},
                          market_with(0.1, {stock(90, 0.16, BlackScholes{0.0})}), {}),
                100 * std::exp(-0.1 * best) - 90 * std::exp(-0.16 * best));
}

BOOST_AUTO_TEST_CASE(three_grids_are_not_believed_where_spot_and_variance_move_as_one) {
    // They give 4.776 ± 0.020, and a fourth gives 4.733.
    const Market market =
        market_with(0.1479, {stock(123.91, 0.0472, Heston{0.0639, 0.4568, 0.1323, 2.184, -1})});
    BOOST_TEST(!reference(American{"A", put, 128.61, 0.448}, market, {.budget = 0.01}).value);
}

BOOST_AUTO_TEST_CASE(paths_are_not_believed_on_steps_that_miss_the_variance_reaching_zero) {
    // Both 14 steps and 28 give about 350, and it is worth about 130.
    const Bates model = {{5.5e-5, 5.9, 7.5e-5, 3, 0.22}, 0.77, 0.05, 0.21};
    const Market market = market_with(0.015, {stock(37'704, 0.089, model)});
    const Barrier trade = {"A", put, 36'864, 0.295, 37'707.8, BarrierType::up_in, Continuous{}};
    BOOST_TEST(!reference(trade, market, {.target_error = 9, .budget = 0.01}).value);
}

BOOST_AUTO_TEST_CASE(regression_loses_no_more_than_it_says) {
    // A basket of one asset goes by regression, and a Bermudan by a grid.
    for (const Model& model : {Model{BlackScholes{0.2}}, Model{skewed}, Model{merton}}) {
        const Market market = market_with(0.1, {stock(100, 0.0, model)});
        const Reference regression =
            reference(Basket{{"A"}, put, 105, 1.0, {1}, EvenlySpaced{6}}, market, {.budget = 0.4});
        BOOST_TEST(used(regression, "Longstaff"));
        check_agree(regression,
                    reference(Bermudan{"A", put, 105, 1.0, EvenlySpaced{6}}, market, brief), rough);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
