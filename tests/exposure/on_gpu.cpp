#include <boost/test/unit_test.hpp>

#include "gpu/gpu_device.hpp"
#include "tests/support/exposure_checks.hpp"
#include "tests/support/needs_gpu.hpp"
#include "tests/support/netting_checks.hpp"

using namespace ulam;

BOOST_AUTO_TEST_CASE(exposure_on_the_gpu_is_the_cpus) {
    Engine gpu(make_gpu_device(0, 0));
    const std::pair<io::BookSource, Settings> cases[] = {
        {{"data/exotics.csv", "data/market.json"}, {}},
        {{"data/scripts/book.json", "data/market.json"}, {.rng = Rng::philox}},
        {{"data/exposure/book.csv", "data/market.json"}, {.precision = Precision::full}},
        {{"data/exposure/abroad.json"}, {}},
        {{"data/exposure/hybrid.json"}, {}},
        {{"data/rates/notes.json", "data/rates/market.json"}, {}},
        {{.book = "data/mid_life/book.csv",
          .market = "data/mid_life/market.json",
          .fixings = "data/mid_life/fixings.csv"},
         {}}};
    for (const auto& [source, settings] : cases)
        test::check_exposure_agrees_with_cpu(gpu, source, settings, 12);
}

BOOST_AUTO_TEST_CASE(the_exposure_of_rate_products_on_the_gpu_is_the_cpus) {
    Engine gpu(make_gpu_device(0, 0));
    test::check_netting_agrees_with_cpu(gpu, {.paths = 8192}, true);
    test::check_netting_agrees_with_cpu(gpu, {.paths = 36'864, .rng = Rng::philox}, false);
}
