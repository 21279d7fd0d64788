#include "tests/support/device_checks.hpp"

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <map>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/greeks/sensitivity_plan.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {

void check_functions(Device& device) {
    using ir::Op;
    const Market market{.underlyings = {{.name = "unused", .spot = 1, .model = BlackScholes{0.0}}}};
    Planner planner;
    // Each argument is a product, so that it can be infinite.
    std::vector<std::array<double, 2>> arguments = {
        {0, 1}, {1, 1}, {1e200, 1e200}, {-1e200, 1e200}};
    for (int i = -40; i <= 40; ++i) {
        arguments.push_back({0.2137 * i, 1});
        arguments.push_back({std::pow(1.7e7, i), 1});
    }
    for (const Op op : {Op::divide, Op::sqrt, Op::log2, Op::normal_cdf}) {
        for (const auto& factors : arguments) {
            Recorder recorder;
            const Value terms = recorder.terms(factors);
            State x = recorder.state(0, 1);
            // The draw keeps the work on the device.
            recorder.program.step = recorder.section([&] {
                x = select(recorder.leaf(Op::draw) < 100, slice(terms, 0, 1), 0) *
                    slice(terms, 1, 1);
            });
            recorder.program.events.push_back(recorder.section([] {}));
            recorder.program.result =
                recorder.id(op == Op::divide ? 3 / Value(x) : Value::apply({op}, {x}));
            Recording recording;
            recording.streams = {1};
            recording.events.emplace_back().times = {1};
            recording.program = recorder.program;
            recording.inputs = recorder.inputs;
            const Plan plan =
                planner.plan(recording, market, {.rng = Rng::philox, .precision = Precision::full});
            const Job job = {&plan.simulation, {Purpose::pricing, 0, 1}, {plan.own.data()}};
            const double found = device.run({&job, 1}, 1, nullptr).front().sums[0];
            const double at = factors[0] * factors[1];
            const double right = op == Op::divide ? 3 / at : ir::evaluate(op, at, 0, 0);
            const bool is_close =
                std::isfinite(right) && std::abs(found - right) <= 2e-14 * std::abs(right);
            BOOST_TEST((is_close || found == right || (std::isnan(found) && std::isnan(right))),
                       "operation " << static_cast<int>(op) << " of " << at << ": " << found
                                    << " for " << right);
        }
    }
}

void check_agrees_with_cpu(Engine& engine, const Settings& settings) {
    const Book book = varied_book();
    const Valuation found = engine.price(book.trades, book.market, settings).valuation;
    const Valuation expected =
        Engine({DeviceChoice::Kind::cpu}).price(book.trades, book.market, settings).valuation;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const Price price = price_of(found.trades[i]);
        const Price right = price_of(expected.trades[i]);
        // In float, one rounding can send a path to the other side of a barrier, or down the other
        // arm of Heston's scheme. In either precision it can change an exercise rule a little.
        const Terms& terms = book.trades[i].terms;
        const bool can_flip = right.step_bias > 0 || std::holds_alternative<Barrier>(terms) ||
                              std::holds_alternative<Digital>(terms) ||
                              std::holds_alternative<Touch>(terms) ||
                              std::holds_alternative<DoubleBarrier>(terms) ||
                              std::holds_alternative<Autocallable>(terms);
        const double rounding = settings.precision == Precision::full ? 1e-9 : 1e-4;
        const bool flipped =
            (settings.precision == Precision::mixed && can_flip) || right.exercise_bias > 0;
        const double flips = flipped ? right.std_error / 4 : 0;
        BOOST_TEST_CONTEXT(book.trades[i].id << ", " << word_of(settings.rng) << ", "
                                             << word_of(settings.precision)) {
            BOOST_TEST(price.paths == right.paths);
            BOOST_TEST(std::abs(price.value - right.value) <= rounding + flips);
            BOOST_TEST(std::abs(price.std_error - right.std_error) <= rounding + flips);
        }
    }
}

void check_schemes_agree_with_cpu(Engine& engine) {
    using enum OptionType;
    const Market wild = single(0.03, 0.05, Merton{{1.2}, 2, -0.1, 0.2});
    const Asian asian = {"A", call, 100, 5.0, Average::arithmetic, EvenlySpaced{20}};
    const Barrier barrier = {"A", call, 100, 1.0, 130, BarrierType::up_out, EvenlySpaced{64}};
    struct Case {
        Terms terms;
        Market market;
        Settings settings;
        std::string_view scheme;
    };
    for (const auto& [terms, market, settings, scheme] :
         std::vector<Case>{{asian, wild, {.paths = 8192, .greeks = Greeks::first}, "share_mixture"},
                           {Bermudan{"A", call, 100, 5.0, EvenlySpaced{5}},
                            wild,
                            {.paths = 8192},
                            "share_mixture"},
                           {barrier,
                            single(0.05, 0, LocalVol{skewed_surface(0.2)}),
                            {.tolerance = {0.002}},
                            "importance_sampling"},
                           {European{"A", call, 100, 0.5},
                            single(0, 0, Heston{1e-3, 1, 1e-3, 2, -0.5}),
                            {.tolerance = {0.01}},
                            "conditioning"}}) {
        Settings simulated = settings;
        simulated.simulate = true;
        const Trade trade = trade_of(terms);
        const Price price =
            price_of(engine.price({&trade, 1}, market, simulated).valuation.trades[0]);
        const Price right = price_on_cpu(terms, market, settings);
        BOOST_TEST_INFO_SCOPE(scheme << ": " << price.value << " for " << right.value);
        BOOST_TEST(price.variance_reduction == scheme);
        BOOST_TEST(std::abs(price.value - right.value) <= right.std_error / 2);
        for (std::size_t i = 0; right.greeks && i < right.greeks->list.size(); ++i) {
            const Sensitivity& greek = right.greeks->list[i];
            BOOST_TEST(std::abs(price.greeks.value().list.at(i).value - greek.value) <=
                           greek.std_error / 2,
                       greek.key.name);
        }
    }
}

void check_grids_agree_with_cpu(Engine& engine, Greeks greeks) {
    const Market market = varied_market();
    std::vector<Trade> trades;
    for (const char* name : {"B", "L", "P", "H", "M"}) {
        trades.push_back(trade_of(American{name, OptionType::put, 105, 0.8}));
        trades.push_back(trade_of(Bermudan{name, OptionType::put, 105, 0.8, EvenlySpaced{4}}));
        if (name == std::string_view("M")) continue;
        for (const Monitoring& when : {Monitoring(Continuous{}), Monitoring(EvenlySpaced{40})})
            trades.push_back(trade_of(
                Barrier{name, OptionType::put, 100, 0.8, 80, BarrierType::down_in, when, 1}));
    }
    const Valuation found = engine.price(trades, market, {.greeks = greeks}).valuation;
    const Valuation expected =
        Engine({DeviceChoice::Kind::cpu}).price(trades, market, {.greeks = greeks}).valuation;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        const Price price = price_of(found.trades[i]);
        const Price right = price_of(expected.trades[i]);
        BOOST_TEST_INFO_SCOPE("trade " << i);
        BOOST_TEST(price.method() == "finite_differences");
        BOOST_CHECK_CLOSE_FRACTION(price.value, right.value, 1e-9);
        for (std::size_t j = 0; right.greeks && j < right.greeks->list.size(); ++j)
            BOOST_CHECK_CLOSE_FRACTION(price.greeks.value().list.at(j).value,
                                       right.greeks->list[j].value, 1e-5);
    }
}

void check_dual_bound_agrees_with_cpu(Engine& engine) {
    // The fork falls inside one of Philox's groups of four steps.
    const Trade trade = trade_of(Bermudan{"A", OptionType::put, 110, 1.0, EvenlySpaced{3}});
    const Market market = single(0.08, 0, BlackScholes{0.25});
    const Settings settings = {.paths = 8192, .upper_bound = true};
    const Price price = price_of(engine.price({&trade, 1}, market, settings).valuation.trades[0]);
    const Price right = price_on_cpu(trade.terms, market, settings);
    const double gap = right.bound.value().value - right.value;
    BOOST_TEST(std::abs(price.bound.value().value - price.value - gap) < gap / 10);
}

void check_greeks_agree_with_cpu(Engine& engine, Settings settings) {
    settings.greeks = Greeks::first;
    const Book book = adjoint_book();
    const Valuation found = engine.price(book.trades, book.market, settings).valuation;
    const Valuation expected =
        Engine({DeviceChoice::Kind::cpu}).price(book.trades, book.market, settings).valuation;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const std::vector<Sensitivity> greeks = price_of(found.trades[i]).greeks.value().list;
        const std::vector<Sensitivity> right = price_of(expected.trades[i]).greeks.value().list;
        BOOST_TEST_REQUIRE(greeks.size() == right.size());
        for (std::size_t j = 0; j < right.size(); ++j) {
            // One rounding can send a path down another arm.
            const double allowed = right[j].std_error / 2 + 1e-4 * (std::abs(right[j].value) + 0.1);
            BOOST_TEST(std::abs(greeks[j].value - right[j].value) <= allowed,
                       book.trades[i].id << ", " << right[j].key.name << " "
                                         << right[j].key.underlying << ": " << greeks[j].value
                                         << " for " << right[j].value << " ± "
                                         << right[j].std_error);
        }
    }
}

void check_gammas_of_the_delta_kernel(Device& device, const Book& book, Precision precision) {
    const MarketIndex index(book.market);
    const auto cpu = make_cpu_device(1);
    Planner planner;
    for (const Trade& trade : book.trades) {
        const Position position = index.resolve(trade);
        Plan plan = planner.plan(position, {.precision = precision});
        if (plan.simulation.steps == 0) continue;
        if (plan.exercise) {
            const Training training = plan.exercise->training();
            plan.simulation.rule = plan.exercise->by_step(device.train({&training, 1}, 1).at(0));
        }
        const auto gammas_of = [&](Greeks greeks, std::size_t kernels) {
            // It is planned for so many paths that a second kernel repays, and run on a few.
            const SensitivityPlan study(position, plan, 1 << 24,
                                        {.precision = precision, .greeks = greeks}, planner, *cpu);
            const std::vector<SensitivityPlan::Formula>& formulas = study.formulas();
            const SensitivityPlan::Round round =
                study.round(std::vector<bool>(formulas.size(), true), {Purpose::pricing, 0, 40});
            std::set<const Kernel*> used;
            for (const Job& job : round.adjoints) used.insert(job.simulation->kernel.get());
            // Some trades take their gammas from prices.
            if (round.prices.empty()) BOOST_TEST_REQUIRE(used.size() == kernels, trade.id);
            const auto accumulators = round.prices.empty() ? std::vector<Accumulator>()
                                                           : device.run(round.prices, 1, nullptr);
            const auto sums =
                used.empty() ? std::vector<AdjointSums>() : device.differentiate(round.adjoints, 1);
            const auto means = study.means(round, accumulators, sums);
            std::map<SensitivityKey, ReplicateMeans> gammas;
            for (std::size_t i = 0; i < formulas.size(); ++i) {
                if (formulas[i].key.name.ends_with("gamma"))
                    gammas[formulas[i].key] = means[i].value().own;
            }
            return gammas;
        };
        const auto right = gammas_of(Greeks::all, 1);
        const auto found = gammas_of(Greeks::cross, 2);
        BOOST_TEST_REQUIRE((found.size() == right.size() && !right.empty()), trade.id);
        double scale = 0;
        for (const auto& [key, means] : right)
            scale = std::max(scale, std::abs(mean_of(means)) + standard_error_of(means));
        // A table's adjoints are rounded, and so are its weights.
        const double rounding = precision == Precision::mixed    ? 1e-3
                                : plan.simulation.tables.empty() ? 1e-8
                                                                 : 1e-4;
        for (const auto& [key, means] : right) {
            BOOST_TEST(
                std::abs(mean_of(found.at(key)) - mean_of(means)) <= rounding * scale + 1e-20,
                trade.id << ' ' << key.name << ": " << mean_of(found.at(key)) << " for "
                         << mean_of(means));
        }
    }
}

void check_tangents_of_tables(Device& device, Precision precision) {
    const Market market = varied_market();
    const Position position =
        MarketIndex(market).resolve(trade_of(WorstOf{{"L", "K"}, OptionType::put, 100, 1.2}));
    const Settings settings = {.precision = precision, .greeks = Greeks::usual};
    const auto cpu = make_cpu_device(1);
    Planner planner;
    const SensitivityPlan study(position, planner.plan(position, settings), 1 << 24, settings,
                                planner, *cpu);
    const SensitivityPlan::Round round =
        study.round(std::vector<bool>(study.formulas().size(), true), {Purpose::pricing, 0, 40});
    BOOST_TEST(round.adjoints.front().simulation->kernel->reverse.value().table_tangents == 4);
    BOOST_TEST(round.adjoints.back().simulation->kernel->reverse.value().table_tangents == 1);
    const auto found = study.means(round, {}, device.differentiate(round.adjoints, 1));
    const auto right = study.means(round, {}, cpu->differentiate(round.adjoints, 1));
    for (std::size_t i = 0; i < right.size(); ++i) {
        BOOST_TEST_INFO(study.formulas()[i].key.name);
        BOOST_CHECK_CLOSE_FRACTION(mean_of(found[i].value().own), mean_of(right[i].value().own),
                                   2e-3);
    }
}

void check_ignores_the_rest_of_the_book(Engine& engine, const Settings& settings) {
    const Book book = varied_book();
    std::vector<Trade> crowd = book.trades;
    for (int strike = 80; strike < 120; ++strike) {
        crowd.push_back(trade_of(European{"A", OptionType::put, 1.0 * strike, 0.75}));
        crowd.push_back(trade_of(
            Asian{"A", OptionType::put, strike, 1.0, Average::arithmetic, EvenlySpaced{12}}));
    }
    std::reverse(crowd.begin(), crowd.end());
    const Valuation together = engine.price(crowd, book.market, settings).valuation;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const Price alone =
            price_of(engine.price({&book.trades[i], 1}, book.market, settings).valuation.trades[0]);
        const Price in_crowd = price_of(together.trades[crowd.size() - 1 - i]);
        BOOST_TEST_CONTEXT(book.trades[i].id) {
            BOOST_TEST(alone.value == in_crowd.value);
            BOOST_TEST(alone.std_error == in_crowd.std_error);
            BOOST_TEST(alone.paths == in_crowd.paths);
        }
    }
}

}  // namespace ulam::test
