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
    if (!in_full) return;
    desk.market.underlyings = {{.name = "A", .spot = 100, .model = BlackScholes{0.3}}};
    desk.request.sets[0].trades.push_back(desk.trades.size());
    desk.trades.push_back({"shares", Stock{"A"}, 1e4});
    check_desk();
}

}  // namespace ulam::test
