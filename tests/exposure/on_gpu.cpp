#include <boost/test/unit_test.hpp>
#include <numeric>

#include "api/exposure.hpp"
#include "gpu/gpu_device.hpp"
#include "io/books/book.hpp"
#include "tests/support/needs_gpu.hpp"
#include "tests/support/netting_checks.hpp"

using namespace ulam;

namespace {

/// The draws are the same, but one rounding can move a path to another bundle.
void check_alike(exposure::Figure cpu, exposure::Figure gpu, double scale) {
    BOOST_TEST(std::abs(cpu.value - gpu.value) <=
                   4 * std::hypot(cpu.std_error, gpu.std_error) + 1e-5 * scale,
               cpu.value << " ± " << cpu.std_error << " against " << gpu.value);
}

}  // namespace

BOOST_AUTO_TEST_CASE(exposure_on_the_gpu_is_the_cpus) {
    Engine gpu(make_gpu_device(0, 0));
    Engine cpu({DeviceChoice::Kind::cpu});
    const std::pair<io::BookSource, Settings> cases[] = {
        {{"data/exotics.csv", "data/market.json"}, {}},
        {{"data/scripts/book.json", "data/market.json"}, {.rng = Rng::philox}},
        {{"data/exposure/book.csv", "data/market.json"}, {.precision = Precision::full}},
        {{"data/exposure/abroad.json"}, {}},
        {{.book = "data/mid_life/book.csv",
          .market = "data/mid_life/market.json",
          .fixings = "data/mid_life/fixings.csv"},
         {}}};
    for (const auto& [source, settings] : cases) {
        BOOST_TEST_INFO_SCOPE(source.book);
        const io::Book book = io::read_book(source);
        exposure::Request request = {
            .sets = {{"all", std::vector<std::size_t>(book.trades.size())}},
            .dates = EvenlySpaced{12}};
        std::iota(request.sets[0].trades.begin(), request.sets[0].trades.end(), 0);
        const auto expected =
            measure_exposure(book.trades, book.market, request, settings, cpu).exposure;
        const auto found =
            measure_exposure(book.trades, book.market, request, settings, gpu).exposure;
        for (std::size_t i = 0; i < book.trades.size(); ++i) {
            const exposure::Figure value = std::get<exposure::TradeValue>(expected.trades[i]).value;
            check_alike(value, std::get<exposure::TradeValue>(found.trades[i]).value,
                        std::abs(value.value));
        }
        const std::vector<exposure::Point>& profile = expected.sets[0].profile;
        BOOST_TEST_REQUIRE(profile.size() == 13U);
        for (std::size_t i = 0; i < profile.size(); ++i) {
            for (const auto figure :
                 {&exposure::Point::ee, &exposure::Point::ene, &exposure::Point::pfe})
                check_alike(profile[i].*figure, found.sets[0].profile.at(i).*figure,
                            profile[i].ee.value + profile[i].ene.value);
        }
    }
}

BOOST_AUTO_TEST_CASE(the_exposure_of_rate_products_on_the_gpu_is_the_cpus) {
    Engine gpu(make_gpu_device(0, 0));
    test::check_netting_agrees_with_cpu(gpu, {.paths = 8192}, true);
    test::check_netting_agrees_with_cpu(gpu, {.paths = 36'864, .rng = Rng::philox}, false);
}
