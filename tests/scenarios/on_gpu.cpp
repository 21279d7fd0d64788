#include <boost/test/unit_test.hpp>

#include "api/scenarios.hpp"
#include "tests/support/books.hpp"
#include "tests/support/needs_gpu.hpp"

namespace ulam::test {
namespace {

/// In double the devices take the same paths, so they differ by rounding, which can tip a path over
/// a jump or an exercise boundary.
void check_stress_on_both(const Book& book, const StressPlan& plan) {
    const Settings settings = {.paths = 4096, .precision = Precision::full};
    Engine cpu({DeviceChoice::Kind::cpu});
    Engine gpu({DeviceChoice::Kind::gpu});
    const StressTest theirs = stress(cpu, book.trades, book.market, plan, settings).test;
    const StressTest ours = stress(gpu, book.trades, book.market, plan, settings).test;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const Price price = price_of(ours.book.base.trades[i]);
        const double allowed = price.exercise_bias > 0 ? price.std_error + price.exercise_bias
                                                       : 1e-3 * price.std_error + 1e-9;
        BOOST_TEST_REQUIRE(ours.trades[i].size() == plan.rungs());
        double gap = 0;
        for (std::size_t j = 0; j < plan.rungs(); ++j)
            gap = std::max(gap, std::abs(ours.trades[i][j] - theirs.trades[i].at(j)));
        BOOST_TEST(gap <= allowed * std::abs(book.trades[i].quantity),
                   "trade " << i << ": " << gap);
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_product_agrees_with_the_cpu) {
    check_stress_on_both(varied_book(), {{-0.2, 0.001}, {0, 0.05}, {0, 20}});
}

BOOST_AUTO_TEST_CASE(many_waves_agree_with_the_cpu) {
    StressPlan plan = {.spots = {}, .vols = {}, .days = {0}};
    for (int i = 0; i < 80; ++i) {
        plan.spots.push_back(0.005 * (i - 40));
        plan.vols.push_back(0.001 * i);
    }
    Book book = {{}, single(0.03, 0, BlackScholes{0.2})};
    for (const std::size_t fixings : {3, 5, 12, 20}) {
        book.trades.push_back(trade_of(
            Asian{"A", OptionType::call, 100.0, 1.0, Average::arithmetic, EvenlySpaced{fixings}}));
    }
    check_stress_on_both(book, plan);
}

}  // namespace ulam::test
