// Sensitivities against formulas, and the adjoint against bumping.

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <functional>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/greeks/sensitivity_plan.hpp"
#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"
#include "tests/support/device_checks.hpp"
#include "tests/support/random_programs.hpp"

namespace ulam::test {
namespace {

template <class Item>
Item find(const std::vector<Item>& greeks, const SensitivityKey& key) {
    for (const Item& greek : greeks) {
        if (greek.key == key) return greek;
    }
    throw std::out_of_range(std::string(key.name));
}

std::vector<Sensitivity> greeks_of(const Terms& terms, const Market& market,
                                   Greeks which = Greeks::usual, std::uint64_t paths = 1 << 18) {
    return price_on_cpu(terms, market, {.paths = paths, .greeks = which}).greeks.value().list;
}

/// `bias` is that of smoothing and of bumps, in the Greek's own unit.
void check(const std::vector<Sensitivity>& greeks, const SensitivityKey& key, double right,
           double bias) {
    const Sensitivity greek = find(greeks, key);
    BOOST_TEST(std::abs(greek.value - right) <= 4.5 * greek.std_error + bias,
               key.name << ": " << greek.value << " ± " << greek.std_error << " for " << right);
}

double slope(const std::function<double(double)>& f, double step = 1e-4) {
    return (f(step) - f(-step)) / (2 * step);
}

/// Delta and gamma at 41 spots around `centre`.
std::vector<std::array<Sensitivity, 2>> ladder(const Terms& terms, double centre, double rung,
                                               std::uint64_t paths) {
    std::vector<std::array<Sensitivity, 2>> rungs;
    for (int i = -20; i <= 20; ++i) {
        const auto greeks = greeks_of(terms, single(0.03, 0, BlackScholes{0.2}, centre + i * rung),
                                      Greeks::usual, paths);
        rungs.push_back({find(greeks, {"delta", "A"}), find(greeks, {"gamma", "A"})});
    }
    return rungs;
}

/// No rung stands off the cubic through its neighbours, and gamma adds up to the change in delta.
void check_smooth(const std::vector<std::array<Sensitivity, 2>>& rungs, double rung) {
    std::array<double, 2> largest = {};
    for (const auto& greeks : rungs) {
        for (const int order : {0, 1})
            largest[order] = std::max(largest[order], std::abs(greeks[order].value));
    }
    double integral = 0;
    for (std::size_t i = 2; i + 2 < rungs.size(); ++i) {
        for (const int order : {0, 1}) {
            const auto at = [&](std::size_t j) { return rungs[j][order].value; };
            const double cubic = (4 * (at(i - 1) + at(i + 1)) - at(i - 2) - at(i + 2)) / 6;
            BOOST_TEST(std::abs(at(i) - cubic) < (order == 0 ? 0.02 : 0.1) * largest[order],
                       "rung " << i << ", order " << order);
        }
        integral += rung * (rungs[i - 1][1].value + rungs[i][1].value) / 2;
        BOOST_TEST(std::abs(integral - (rungs[i][0].value - rungs[1][0].value)) < 0.05 * largest[0],
                   "rung " << i);
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(adjoints_of_random_programs_match_finite_differences) {
    check_random_adjoints(*make_cpu_device(1), 400);
}

BOOST_AUTO_TEST_CASE(every_greek_of_a_european) {
    const auto value = [](double spot, double vol, double rate, double yield, double years) {
        const double t = 0.75 + years;
        const double r = 0.05 + rate;
        return std::exp(-r * t) * black_call((100 + spot) * std::exp((r - 0.02 - yield) * t), 115,
                                             std::pow(0.25 + vol, 2) * t);
    };
    const auto delta = [&](double spot, double vol) {
        return slope([&](double h) { return value(spot + h, vol, 0, 0, 0); });
    };
    const auto vega = [&](double vol) {
        return slope([&](double h) { return value(0, vol + h, 0, 0, 0); });
    };
    const auto greeks = greeks_of(European{"A", call, 115, 0.75},
                                  single(0.05, 0.02, BlackScholes{0.25}), Greeks::all);
    check(greeks, {"delta", "A"}, delta(0, 0), 0);
    check(greeks, {"vega", "A"}, vega(0), 0);
    check(greeks, {"rho"}, slope([&](double h) { return value(0, 0, h, 0, 0); }), 0);
    check(greeks, {"dividend_yield", "A"}, slope([&](double h) { return value(0, 0, 0, h, 0); }),
          0);
    check(greeks, {"theta"}, slope([&](double h) { return value(0, 0, 0, 0, -h); }), 0);
    check(greeks, {"gamma", "A"}, slope([&](double h) { return delta(h, 0); }, 0.01), 1e-4);
    check(greeks, {"vanna", "A"}, slope([&](double h) { return delta(0, h); }), 5e-3);
    check(greeks, {"volga", "A"}, slope(vega), 0.05);
}

BOOST_AUTO_TEST_CASE(vega_takes_in_steps_without_variance) {
    constexpr int days = 21;
    const BlackScholes model = on_weekdays(0.4, days);
    const auto value = [&](double shift) {
        double mean = 0;
        double variance = 0;
        for (int later = days; const Pillar& pillar : std::get<std::vector<Pillar>>(model.vol)) {
            const double total = std::pow(pillar.value + shift, 2) * std::get<double>(pillar.time);
            mean -= total / 2 / days;
            variance += total * (2 * later-- - 1) / days / days;
        }
        return black_call(100 * std::exp(mean + variance / 2), 100, variance);
    };
    const Asian asian = {"A", call, 100, days / 365.0, Average::geometric, EvenlySpaced{days}};
    const auto greeks = greeks_of(asian, single(0, 0, model));
    check(greeks, {"vega", "A"}, slope(value), 0.003 * slope(value));
    BOOST_TEST(find(greeks, {"vega", "A"}).std_error < 0.01 * slope(value));
}

BOOST_AUTO_TEST_CASE(an_exchange_option_feels_its_correlation) {
    const auto value = [](double first, double second, double correlation) {
        return black_call(100 + first, 95 + second, 0.04 + 0.09 - 0.12 * (0.4 + correlation));
    };
    Market market = single(0.03, 0, BlackScholes{0.2});
    market.underlyings.insert(market.underlyings.begin(),
                              {.name = "B", .spot = 95, .model = BlackScholes{0.3}});
    market.correlation = {{1, 0.4}, {0.4, 1}};
    const auto greeks = greeks_of(Spread{{"A", "B"}, call, 0, 1.0}, market, Greeks::all);
    check(greeks, {"correlation", "A", "B"}, slope([&](double h) { return value(0, 0, h); }), 0);
    check(greeks, {"delta", "B"}, slope([&](double h) { return value(0, h, 0); }), 0);
    const auto delta = [&](double second) {
        return slope([&](double h) { return value(h, second, 0); });
    };
    check(greeks, {"cross_gamma", "A", "B"}, slope(delta, 0.01), 1e-4);

    market.correlation = {{1, 1}, {1, 1}};
    const Price singular = price_on_cpu(Spread{{"A", "B"}, call, 0, 1.0}, market,
                                        {.paths = 8192, .greeks = Greeks::first});
    BOOST_CHECK_THROW(find(singular.greeks.value().list, {"correlation", "A", "B"}),
                      std::out_of_range);
    BOOST_TEST(singular.warnings.at(0).find("no correlation") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(jump_intensity_and_its_part_in_theta) {
    const auto value = [](double more, double sooner) {
        const double years = 1 - sooner;
        const double jumps = (2 + more) * years;
        double sum = 0;
        for (int n = 0; n < 40; ++n) {
            sum += std::exp(n * std::log(jumps) - jumps - std::lgamma(n + 1.0)) *
                   black_call(100 * std::exp(n * -0.08 - jumps * std::expm1(-0.08)), 100,
                              0.01 * years + 0.04 * n);
        }
        return sum;
    };
    const auto greeks =
        greeks_of(European{"A", call, 100, 1.0}, single(0, 0, Merton{{0.1}, 2, -0.1, 0.2}),
                  Greeks::first, 1 << 20);
    check(greeks, {"jump_intensity", "A"}, slope([&](double h) { return value(h, 0); }), 0);
    check(greeks, {"theta"}, slope([&](double h) { return value(0, h); }), 0);
}

BOOST_AUTO_TEST_CASE(an_american_put_has_its_gamma) {
    // QuantLib 1.29's QdFpAmericanEngine, by differences.
    const auto greeks =
        greeks_of(American{"A", put, 40, 1.0}, single(0.06, 0, BlackScholes{0.2}, 36));
    check(greeks, {"delta", "A"}, -0.69684, 0.007);
    check(greeks, {"gamma", "A"}, 0.08673, 0.0026);
    check(greeks, {"vega", "A"}, 10.9356, 0.11);
}

BOOST_AUTO_TEST_CASE(a_bermudan_with_a_date_today_keeps_the_theta_of_its_later_dates) {
    // At the money, today's right is worth nothing.
    const auto theta = [](const std::vector<Time>& dates) {
        return find(
            greeks_of(Bermudan{"A", put, 100, 1.0, dates}, single(0.1, 0, BlackScholes{0.2})),
            {"theta"});
    };
    const Sensitivity right = theta({0.5, 1.0});
    check({theta({0.0, 0.5, 1.0})}, {"theta"}, right.value,
          4.5 * right.std_error + 0.02 * std::abs(right.value));
}

BOOST_AUTO_TEST_CASE(the_adjoint_agrees_with_bumping_on_every_product_and_model) {
    const Book book = varied_book();
    Engine engine({DeviceChoice::Kind::cpu});
    for (const Trade& trade : book.trades) {
        // One is observed today exactly at its coupon level, where its value has no derivative.
        if (trade.id == "autocallable 40") continue;
        // Bumping each node and pair of these takes minutes; the next test has a smaller surface.
        const std::vector<std::string> names = underlying_names(trade.terms);
        const bool is_wide = names.size() > 3 || names.front() == "L";
        Settings settings = {.paths = 1 << 14, .greeks = is_wide ? Greeks::usual : Greeks::first};
        const Price adjoint =
            price_of(engine.price({&trade, 1}, book.market, settings).valuation.trades[0]);
        settings.greeks_method = GreeksMethod::bump;
        const Price bumped =
            price_of(engine.price({&trade, 1}, book.market, settings).valuation.trades[0]);
        BOOST_TEST_CONTEXT(trade.id) {
            // An American's may be a solver's, which takes no paths.
            BOOST_TEST((adjoint.greeks.value().method == GreeksMethod::adjoint ||
                        adjoint.greeks.value().paths == 0));
            for (const Sensitivity& right : bumped.greeks.value().list) {
                check(adjoint.greeks->list, right.key, right.value,
                      4.5 * right.std_error + 0.02 * std::abs(right.value) + 1e-4);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(under_local_volatility_a_european_feels_its_own_node) {
    const Surface surface = {{0.5, 1.0},
                             {60, 80, 100, 120, 150},
                             {{0.3, 0.25, 0.21, 0.19, 0.185}, {0.28, 0.24, 0.21, 0.195, 0.19}}};
    const auto value = [](double spot, double vol) {
        return black_call(100 + spot, 120, std::pow(0.195 + vol, 2));
    };
    const double vega = slope([&](double h) { return value(0, h); });
    const auto greeks =
        greeks_of(European{"A", call, 120, 1.0}, single(0, 0, LocalVol{surface}), Greeks::first);
    check(greeks, {"delta", "A"}, slope([&](double h) { return value(h, 0); }), 1e-3);
    check(greeks, {"vega", "A"}, vega, 0.005 * vega);
    // Between smiles, the variance at a strike is linear in time.
    const double growth = (0.195 * 0.195 - 0.19 * 0.19 / 2) / 0.5;
    const double theta = -growth * vega / (2 * 0.195);
    check(greeks, {"theta"}, theta, -0.01 * theta);
    for (const double years : {0.5, 1.0}) {
        for (const double strike : surface.strikes) {
            check(greeks, {"vega_by_node", "A", "", years, strike},
                  years == 1 && strike == 120 ? vega : 0, 0.01 * vega);
        }
    }
    check(greeks_of(European{"A", call, 120, 1.0}, single(0, 0, BlackScholes{.surface = surface}),
                    Greeks::first),
          {"vega_by_node", "A", "", 1, 120}, vega, 1e-4);
}

BOOST_AUTO_TEST_CASE(under_local_volatility_theta_feels_a_date_on_a_smiles_time) {
    // The variance grows by 0.09 a year for six months, and then by 0.035.
    const Surface surface = {{0.5, 1.0}, {80, 100, 120}, {{0.3, 0.3, 0.3}, {0.25, 0.25, 0.25}}};
    const double theta =
        slope([](double h) { return black_call(100, 100, 0.0175 + (0.09 - 0.035) * h); });
    const ForwardStart option = {"A", call, 0.5, 1.0, 1.0};
    for (const GreeksMethod method : {GreeksMethod::adjoint, GreeksMethod::bump}) {
        const Price price =
            price_on_cpu(option, single(0, 0, LocalVol{surface}),
                         {.paths = 1 << 18, .greeks = Greeks::usual, .greeks_method = method});
        check(price.greeks.value().list, {"theta"}, theta, 0.01 * theta);
    }
}

BOOST_AUTO_TEST_CASE(a_digital_follows_its_formula_across_the_strike) {
    const auto rungs =
        ladder(Digital{"A", call, 100, 0.25, DigitalPayment::cash, 1}, 100, 1, 1 << 18);
    check_smooth(rungs, 1);
    const auto delta = [](double spot) {
        return slope([&](double h) {
            return std::exp(-0.0075) * phi((std::log((spot + h) / 100) + 0.0025) / 0.1);
        });
    };
    for (int i = 0; i <= 40; ++i) {
        const double spot = 80 + i;
        check({rungs[i][0]}, {"delta", "A"}, delta(spot), 0.002 * delta(100));
        check({rungs[i][1]}, {"gamma", "A"}, slope([&](double h) { return delta(spot + h); }, 0.01),
              0.01 * delta(100) / 10);
    }
}

BOOST_AUTO_TEST_CASE(an_autocallable_is_smooth_across_its_levels) {
    check_smooth(
        ladder(Autocallable{{"A"}, 100, 1.0, EvenlySpaced{4}, {1}, 0.02, 0.8, true, 0.7, {}, {100}},
               85, 1.5, 1 << 18),
        1.5);
}

BOOST_AUTO_TEST_CASE(greeks_leave_the_price_alone_and_net_over_the_book) {
    const Market market = single(0.03, 0, BlackScholes{0.2});
    std::vector<Trade> trades(3, trade_of(Digital{"A", call, 100, 1.0, DigitalPayment::cash, 1}));
    trades[1].quantity = -1;
    trades[2] = {"shares", Stock{"A"}, 7};
    Engine engine({DeviceChoice::Kind::cpu});
    const Valuation valuation =
        engine.price(trades, market, {.greeks = Greeks::usual, .simulate = true}).valuation;
    BOOST_TEST(price_of(valuation.trades[0]).value == price_on_cpu(trades[0].terms, market).value);
    const NetSensitivity delta = find(valuation.greeks, {"delta", "A"});
    BOOST_TEST(std::abs(delta.value - 7) < 1e-12);
    BOOST_TEST(std::abs(delta.desk_value - 700) < 1e-10);
    // Noise and bias cancel. What is left allows for a path that no replicate saw.
    const Sensitivity own = find(price_of(valuation.trades[0]).greeks.value().list, {"delta", "A"});
    BOOST_TEST(delta.std_error < own.std_error / 5);
}

BOOST_AUTO_TEST_CASE(an_asian_needs_a_thousandth_of_the_plain_paths) {
    const Market market = single(0.05, 0, BlackScholes{0.2});
    for (const std::size_t fixings : {12, 252}) {
        const Asian asian = {"A", call, 100, 1.0, Average::arithmetic, EvenlySpaced{fixings}};
        const Price plain = price_on_cpu(asian, market, {.paths = 1 << 20, .rng = Rng::philox});
        const Price price = price_on_cpu(asian, market, {.tolerance = {.value = 1e-4}});
        const Price sobol =
            price_on_cpu(asian, market, {.paths = 1 << 20, .reduce_variance = false});
        BOOST_TEST(!price.variance_reduction.empty());
        BOOST_TEST(price.std_error <= 1e-4 * price.value);
        BOOST_TEST(1000.0 * price.paths <=
                   plain.paths * std::pow(plain.std_error / (1e-4 * price.value), 2));
        BOOST_TEST(std::abs(price.value - sobol.value) <
                   4.5 * std::hypot(price.std_error, sobol.std_error));
    }
}

BOOST_AUTO_TEST_CASE(controls_add_no_bias) {
    const Market market = varied_market();
    std::vector<std::string> names;
    for (int i = 0; i < 20; i += 2) names.push_back(fmt::format("W{}", i));
    for (const Terms& terms :
         {Terms(Basket{names, put, 100, 1.0, std::vector<double>(10, 0.1)}),
          Terms(Asian{"B", put, 92, 1.2, Average::arithmetic, EvenlySpaced{30}, {95, 88, 91}})}) {
        const Price price = price_on_cpu(terms, market, {.paths = 1 << 16});
        const Price plain =
            price_on_cpu(terms, market, {.paths = 1 << 21, .reduce_variance = false});
        BOOST_TEST(price.variance_reduction == "control_variate");
        BOOST_TEST(std::abs(price.value - plain.value) <
                   4.5 * std::hypot(price.std_error, plain.std_error));
    }
}

BOOST_AUTO_TEST_CASE(far_out_of_the_money_paths_are_sent_there) {
    const Market market = single(0, 0, BlackScholes{0.2});
    for (const double strike : {220.0, 350.0}) {
        const Price price = price_on_cpu(European{"A", call, strike, 1.0}, market);
        const double right = black_call(100, strike, 0.04);
        BOOST_TEST(price.variance_reduction == "importance_sampling");
        BOOST_TEST(std::abs(price.value - right) < 4.5 * price.std_error);
        BOOST_TEST(price.std_error < 0.01 * right);
    }
    // A drift towards one level would lose the other.
    const Price both =
        price_on_cpu(DoubleBarrier{"A", call, 0, 1.0, 40, 250, KnockType::in, EvenlySpaced{1}},
                     market, {.paths = 8192});
    BOOST_TEST(both.variance_reduction.empty());
    BOOST_TEST(both.std_error > 0);
}

BOOST_AUTO_TEST_CASE(the_controls_of_greeks_have_no_mean_under_any_model) {
    const Book book = varied_book();
    const MarketIndex index(book.market);
    const Settings settings = {.greeks = Greeks::usual};
    const auto cpu = make_cpu_device(0);
    Planner planner;
    std::set<std::string_view> checked;
    for (const Trade& trade : book.trades) {
        const Position position = index.resolve(trade);
        const Plan plan = planner.plan(position, settings);
        if (plan.exercise || position.market.underlyings.size() > 3) continue;
        const SensitivityPlan study(position, plan, 1 << 24, settings, planner, *cpu);
        std::vector<bool> wanted;
        for (const auto& formula : study.formulas()) wanted.push_back(!formula.control.empty());
        const auto round = study.round(wanted, {Purpose::pricing, 0, 256});
        const auto means = study.means(round, {}, cpu->differentiate(round.adjoints, 1));
        for (std::size_t i = 0; i < wanted.size(); ++i) {
            if (!wanted[i]) continue;
            const ReplicateMeans& control = means[i].value().control;
            checked.insert(study.formulas()[i].key.name);
            BOOST_TEST_INFO(trade.id << ": " << study.formulas()[i].key.name);
            BOOST_TEST(std::abs(mean_of(control)) <= 5 * standard_error_of(control));
        }
    }
    BOOST_TEST((checked == std::set<std::string_view>{"delta", "gamma", "rho", "theta"}));
}

BOOST_AUTO_TEST_CASE(controls_take_most_of_the_noise_from_a_note_that_is_observed_tomorrow) {
    const Market market = varied_market();
    const std::vector<Time> dates = {1.0 / 365, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0};
    const Position position = MarketIndex(market).resolve(trade_of(
        Autocallable{{"A", "C"}, 100, 2.0, dates, {1}, 0.02, 0.7, true, 0.6, {}, {120, 120}, 4}));
    const Settings settings = {.greeks = Greeks::usual};
    const auto cpu = make_cpu_device(0);
    Planner planner;
    const SensitivityPlan study(position, planner.plan(position, settings), 1 << 24, settings,
                                planner, *cpu, 90);
    const auto round =
        study.round(std::vector<bool>(study.formulas().size(), true), {Purpose::pricing, 0, 1024});
    const auto means = study.means(round, {}, cpu->differentiate(round.adjoints, 1));
    for (std::size_t i = 0; i < means.size(); ++i) {
        const std::string_view name = study.formulas()[i].key.name;
        const auto& [own, control] = means[i].value();
        const double gain =
            std::pow(spread_of_mean(own) / spread_of_mean(controlled(own, {&control, 1})), 2);
        BOOST_TEST_INFO(name);
        if (name == "theta") BOOST_TEST(gain > 10);
        if (name == "gamma" || name == "rho") BOOST_TEST(gain > 1.5);
    }
}

BOOST_AUTO_TEST_CASE(gamma_sees_the_turn_between_two_assets_that_move_almost_as_one) {
    const Market market = {
        .rate = 0.03,
        .underlyings =
            {{.name = "A", .spot = 99.5, .dividend_yield = 0.01, .model = BlackScholes{0.25}},
             {.name = "B", .spot = 49.9, .dividend_yield = 0.02, .model = BlackScholes{0.35}}},
        .correlation = {{1, 0.995}, {0.995, 1}}};
    const std::vector<Time> dates = {2 / 365.0, 93 / 365.0, 184 / 365.0};
    const auto greeks = greeks_of(
        Autocallable{
            {"A", "B"}, 100, dates.back(), dates, {1}, 0.025, 0.8, false, 0.65, {}, {100, 50}},
        market, Greeks::usual, 1 << 23);
    // By backward quadrature on a fine grid of both spots.
    check(greeks, {"gamma", "A"}, 0.0576, 0.001);
    check(greeks, {"gamma", "B"}, -0.0531, 0.001);
}

BOOST_AUTO_TEST_CASE(the_delta_kernel_has_the_gammas_of_the_full_one) {
    Book book = adjoint_book();
    book.trades.push_back(
        trade_of(BestOf{{"H", "J"}, OptionType::put, 110, 1.0, EvenlySpaced{64}}));
    check_gammas_of_the_delta_kernel(*make_cpu_device(0), book, Precision::full);
}

}  // namespace ulam::test
