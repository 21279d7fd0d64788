#pragma once

#include <boost/test/unit_test.hpp>
#include <numeric>

#include "api/exposure.hpp"
#include "io/books/book.hpp"

namespace ulam::test {

/// Measures a book as one netting set under a threshold, on `engine` and on the CPU. The draws are
/// the same, but one rounding can move a path to another bundle.
inline void check_exposure_agrees_with_cpu(Engine& engine, const io::BookSource& source,
                                           const Settings& settings, std::size_t dates) {
    BOOST_TEST_INFO_SCOPE(source.book);
    const auto check_alike = [](exposure::Figure cpu, exposure::Figure other, double scale) {
        BOOST_TEST(std::abs(cpu.value - other.value) <=
                       4 * std::hypot(cpu.std_error, other.std_error) + 1e-5 * scale,
                   cpu.value << " ± " << cpu.std_error << " against " << other.value);
    };
    const io::Book book = io::read_book(source);
    exposure::NettingSet set = {"all", std::vector<std::size_t>(book.trades.size()),
                                exposure::Collateral{5000, 5000, 0, 0, 0.04},
                                exposure::Credit{{ir::Curve::Kind::rate, {{1, 0.02}}}, 0.4}};
    std::iota(set.trades.begin(), set.trades.end(), 0);
    const exposure::Request request = {.sets = {set}, .dates = EvenlySpaced{dates}};
    Engine cpu({DeviceChoice::Kind::cpu});
    const auto expected =
        measure_exposure(book.trades, book.market, request, settings, cpu).exposure;
    const auto found =
        measure_exposure(book.trades, book.market, request, settings, engine).exposure;

    const exposure::Figure cva = expected.sets[0].cva.value();
    check_alike(cva, found.sets[0].cva.value(), cva.value);
    double shares = 0;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const auto& one = std::get<exposure::TradeValue>(expected.trades[i]);
        const auto& other = std::get<exposure::TradeValue>(found.trades[i]);
        BOOST_TEST_INFO_SCOPE(book.trades[i].id);
        check_alike(one.value, other.value, std::abs(one.value.value));
        // A hedge that went wrong would leave the value alone, but not its noise.
        BOOST_TEST(other.value.std_error <=
                   2 * one.value.std_error + 1e-5 * std::abs(one.value.value));
        shares += other.cva.value();
    }
    BOOST_TEST(shares == found.sets[0].cva->value, boost::test_tools::tolerance(1e-4));
    const std::vector<exposure::Point>& profile = expected.sets[0].profile;
    BOOST_TEST_REQUIRE(profile.size() == dates + 1);
    using exposure::Point;
    for (std::size_t i = 0; i < profile.size(); ++i) {
        for (const auto figure :
             {&Point::ee, &Point::ene, &Point::pfe, &Point::uncollateralised_ee})
            check_alike(profile[i].*figure, found.sets[0].profile.at(i).*figure,
                        profile[i].ee.value + profile[i].ene.value);
    }
}

}  // namespace ulam::test
