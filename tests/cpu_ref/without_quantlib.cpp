#include "tests/cpu_ref/fixtures.hpp"

namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_CASE(a_build_without_quantlib_has_no_reference) {
    const European terms{"A", call, 100, 1.0};
    const Market market = usual_market(BlackScholes{0.2});
    BOOST_TEST(quantlib_version().empty());
    const Reference result = reference(terms, market, {});
    BOOST_TEST(!result.value.has_value());
    BOOST_TEST(used(result, "no QuantLib"));
    BOOST_TEST(!run_monte_carlo(terms, market, 100, 1).has_value());
}

}  // namespace ulam::cpu_ref::test
