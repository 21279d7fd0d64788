#include <ql/settings.hpp>

#include <future>

#include "tests/cpu_ref/fixtures.hpp"

namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_SUITE(quantlib_state)

BOOST_AUTO_TEST_CASE(the_callers_evaluation_date_is_kept) {
    auto& evaluation_date = QuantLib::Settings::instance().evaluationDate();
    const European terms{"A", call, 100, 1.0};
    const Reference first = reference(terms, usual_market(skewed), {});
    // The null date follows the clock.
    for (const QuantLib::Date& date : {QuantLib::Date(3, QuantLib::May, 2150), QuantLib::Date()}) {
        evaluation_date = date;
        BOOST_TEST(value_of(reference(terms, usual_market(skewed), {})) == value_of(first));
        BOOST_TEST((evaluation_date.value() == date));
    }
}

BOOST_AUTO_TEST_CASE(threads_get_the_same_digits) {
    const auto value = [] {
        const Asian terms{"A", call, 100, 1.0, Average::arithmetic, EvenlySpaced{12}};
        return reference(terms, usual_market(BlackScholes{0.2}), {});
    };
    std::vector<std::future<Reference>> results(4);
    for (auto& result : results) result = std::async(std::launch::async, value);
    for (auto& result : results) BOOST_TEST(value_of(result.get()) == value_of(value()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
