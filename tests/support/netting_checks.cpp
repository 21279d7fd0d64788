#include "tests/support/netting_checks.hpp"

#include <boost/test/unit_test.hpp>

#include "io/books/book.hpp"
#include "io/exposure/netting_sets.hpp"

namespace ulam::test {
namespace {

void check_sets_alike(const exposure::SetExposure& found, const exposure::SetExposure& expected) {
    using exposure::Point;
    const double scale = expected.profile.at(expected.peak).pfe.value;
    BOOST_TEST(scale > 0);
    BOOST_TEST_REQUIRE(found.profile.size() == expected.profile.size());
    // One rounding can move a path's exercise, or a quantile to the next path.
    const auto check = [](exposure::Figure one, exposure::Figure other, double size) {
        BOOST_TEST(std::abs(one.value - other.value) <= 1e-4 * size + 0.5 * other.std_error,
                   one.value << " against " << other.value << " ± " << other.std_error);
    };
    for (std::size_t i = 0; i < found.profile.size(); ++i) {
        for (const auto figure : {&Point::ee, &Point::ene, &Point::discounted_ee,
                                  &Point::discounted_ene, &Point::pfe, &Point::uncollateralised_ee})
            check(found.profile[i].*figure, expected.profile[i].*figure, scale);
    }
    check(found.cva.value(), expected.cva.value(), expected.cva->value);
    check(found.dva.value(), expected.dva.value(), expected.cva->value);
    for (const exposure::CvaSensitivity& greek : expected.sensitivities) {
        const auto same = std::ranges::find_if(found.sensitivities, [&](const auto& one) {
            return std::tie(one.name, one.of, one.other, one.time) ==
                   std::tie(greek.name, greek.of, greek.other, greek.time);
        });
        BOOST_TEST_INFO_SCOPE(greek.name << " " << greek.of << " " << greek.time);
        check(same == found.sensitivities.end() ? exposure::Figure() : same->figure(),
              greek.figure(), 100 * (expected.cva->value + std::abs(greek.figure().value)));
    }
}

void check_mixed_paths_alike(Engine& engine, Engine& cpu, const Settings& settings) {
    const auto paths_on = [&](Engine& one) {
        return MixedPaths(RateDesk(), std::array{0.0, 1.0}, {0, 0.3, 0.3001, 0.3002, 1}, one,
                          settings);
    };
    const MixedPaths found = paths_on(engine);
    const MixedPaths expected = paths_on(cpu);
    BOOST_TEST(
        std::ranges::equal(found.increments.normals, expected.increments.normals,
                           [](float one, float other) { return std::abs(one - other) < 0.01; }));
    BOOST_TEST(found.shares == expected.shares, boost::test_tools::tolerance(1e-3)
                                                    << boost::test_tools::per_element());
}

}  // namespace

RateDesk::RateDesk() {
    const io::Book book = io::read_book({.book = "data/rates/book.json",
                                         .market = "data/rates/market.json",
                                         .fixings = "data/rates/fixings.csv"});
    trades = book.trades;
    market = book.market;
    request =
        io::netting_of(book, {}, io::read_counterparties("data/rates/credit.csv", market)).request;
}

MixedPaths::MixedPaths(const RateDesk& desk, std::span<const double> dates,
                       std::vector<double> joint_times, Engine& engine, const Settings& settings) {
    const MarketIndex index(desk.market);
    std::optional<exposure::RateInputs> made;
    std::vector<exposure::TradeOutcome> outcomes(desk.trades.size());
    const auto sets = exposure::rate_sets_of(desk.request, desk.trades, index, 1, made, outcomes);
    const exposure::RateInputs& inputs = made.value();
    const exposure::NettingSet& terms = desk.request.sets[0];
    const exposure::DatedSet dated = {
        sets.data(),
        &terms,
        {dates, terms.collateral ? terms.collateral->margin_period : 0},
        std::move(joint_times),
        {1}};
    const auto job = [&](const ExecutionContext& context) {
        std::vector<std::string> warnings;
        parts = add_rate_members(dated, inputs, settings, context, warnings);
        increments = rate_increments(dated, inputs, settings, context);
        std::vector<float> weights(parts.size());
        for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = weight_at(i);
        shares = rate_shares(dated, inputs, settings, context, weights);
    };
    engine.run([](Planner&) { return 0.0; }, job);
}

void check_netting_agrees_with_cpu(Engine& engine, const Settings& settings, bool in_full) {
    RateDesk desk;
    desk.request.dates = EvenlySpaced{7};
    desk.request.greeks = in_full;
    Engine cpu({DeviceChoice::Kind::cpu});
    const auto check_desk = [&] {
        const exposure::Exposure expected = desk.measure(cpu, settings);
        const exposure::Exposure found = desk.measure(engine, settings);
        for (std::size_t i = 0; i < expected.sets.size(); ++i) {
            BOOST_TEST_INFO_SCOPE(desk.request.sets[i].name);
            check_sets_alike(found.sets[i], expected.sets[i]);
            for (const std::size_t trade : desk.request.sets[i].trades) {
                const auto share = [&](const exposure::Exposure& result) {
                    return std::get<exposure::TradeValue>(result.trades[trade]).cva.value_or(0);
                };
                BOOST_TEST(std::abs(share(found) - share(expected)) <=
                           2e-3 * expected.sets[i].cva->value);
            }
        }
    };
    check_desk();
    check_mixed_paths_alike(engine, cpu, settings);
    if (!in_full) {
        // Without rights, sensitivities take few runs.
        desk.request.greeks = true;
        desk.request.sets[0].trades = {0, 1, 2, 3};
        desk.request.sets[1].trades = {4, 5};
        desk.request.sets.resize(2);
        return check_desk();
    }
    desk.market.underlyings = {{.name = "A", .spot = 100, .model = BlackScholes{0.3}}};
    desk.request.sets[0].trades.push_back(desk.trades.size());
    desk.trades.push_back({"shares", Stock{"A"}, 1e4});
    check_desk();
}

}  // namespace ulam::test
