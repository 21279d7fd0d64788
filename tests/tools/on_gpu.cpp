#include "tests/support/needs_gpu.hpp"
#include "tests/tools/demos.hpp"

namespace ulam::test {

BOOST_FIXTURE_TEST_CASE(the_demos_are_right_on_the_gpu, Program) { check_demos(*this, true); }

BOOST_FIXTURE_TEST_CASE(a_profile_has_the_gpus_own_time, Program) {
    const Result result = ulam("price data/book.json --device gpu --profile", true);
    BOOST_TEST((result.status == 0 && has(result.err, "profile: gpu ")), result.err);
}

BOOST_FIXTURE_TEST_CASE(a_small_job_stays_on_the_cpu_and_a_large_one_does_not, Program) {
    BOOST_TEST(has(ulam("price data/vanillas.csv", true).err, "chose the CPU"));
    BOOST_TEST(has(ulam("price data/book.json --paths 2^28", true).err, "chose the GPU"));
}

}  // namespace ulam::test
