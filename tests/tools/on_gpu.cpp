#include "tests/support/needs_gpu.hpp"
#include "tests/tools/demos.hpp"

namespace ulam::test {

BOOST_FIXTURE_TEST_CASE(the_demos_are_right_on_the_gpu, Program) { check_demos(*this, true); }

BOOST_FIXTURE_TEST_CASE(a_profile_has_the_gpus_own_time, Program) {
    const Result result = ulam("price data/book.json --device gpu --profile", true);
    BOOST_TEST((result.status == 0 && has(result.err, "profile: gpu ")), result.err);
}

BOOST_FIXTURE_TEST_CASE(random_rates_give_the_cpus_prices_and_greeks, Program) {
    const std::string hybrid = write("hybrid.json", R"([{"type": "script", "underlying": "EURUSD",
        "expiry": "2032-01-05", "script": "holder may exercise on annually for 1.2 - spot"}])");
    for (const std::string& book : {std::string("data/rates/notes.json"), hybrid}) {
        const auto on = [&](const std::string& device) {
            return ulam(fmt::format("price {} --market data/rates/market.json --greeks --paths "
                                    "16384 --format json --device {}",
                                    book, device),
                        true)
                .json();
        };
        const rapidjson::Document found = on("gpu");
        const rapidjson::Document right = on("cpu");
        for (rapidjson::SizeType i = 0; i < right["trades"].Size(); ++i) {
            const auto& one = found["trades"][i];
            const auto& other = right["trades"][i];
            // On the same paths they differ by rounding, which is far less than the noise.
            BOOST_CHECK_SMALL(one["price"].GetDouble() - other["price"].GetDouble(),
                              other["std_error"].GetDouble());
            BOOST_CHECK_SMALL(one["greeks"]["normal_vega"]["USD"].GetDouble() -
                                  other["greeks"]["normal_vega"]["USD"].GetDouble(),
                              other["greek_errors"]["normal_vega"]["USD"].GetDouble());
        }
    }
}

BOOST_FIXTURE_TEST_CASE(a_small_job_stays_on_the_cpu_and_a_large_one_does_not, Program) {
    BOOST_TEST(has(ulam("price data/vanillas.csv", true).err, "chose the CPU"));
    BOOST_TEST(has(ulam("price data/book.json --paths 2^28", true).err, "chose the GPU"));
}

}  // namespace ulam::test
