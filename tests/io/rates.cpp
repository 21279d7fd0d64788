#include <cmath>

#include "tests/io/files.hpp"
#include "tests/support/scratch.hpp"

namespace ulam::io::test {
namespace {

ir::Curve curve_in(const std::string& text, std::optional<RateKind> kind = {}) {
    const ulam::test::Scratch scratch;
    std::vector<std::string> notes;
    return rate_curve(read_rates(scratch.write("rates", text), kind, day(2027, 1, 3), notes),
                      Timeline({}), "rate");
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_treasurys_bonds_come_out_at_par, *boost::unit_test::tolerance(1e-12)) {
    const ir::Curve curve = curve_in(
        "Date,\"1 Mo\",4 Mo,6 Mo,1 Yr,10 "
        "Yr\n01/04/2027,9,9,9,9,9\n12/31/2026,5.5,,0.2,5.1,4.2\n12/30/2026,1,1,1,1,1");
    const auto discount = [&](double years) { return std::exp(-curve.at(years)); };
    BOOST_TEST(curve.nodes.size() == 4U);
    BOOST_TEST(discount(1.0 / 12) == 1 / (1 + 0.055 / 12));
    BOOST_TEST(discount(0.5) == 1 / 1.001);
    double price = discount(10);
    for (int half = 1; half <= 20; ++half) price += 0.021 * discount(half / 2.0);
    BOOST_TEST(price == 1.0);
    BOOST_CHECK_THROW(curve_in("Date,1 Yr\n2026-06-01,4"), InputError);
}

BOOST_AUTO_TEST_CASE(a_curve_by_tenor_reads_alike_in_any_unit,
                     *boost::unit_test::tolerance(1e-12)) {
    for (const char* text :
         {"tenor,zero\n2Y,0.04\n6M,0.002", "Rates\nTerm;Zero rate\n0,5;0,2\n2 years;4",
          "tenor,zero\n6 Mo,0.2%\n2,4%"}) {
        const ir::Curve curve = curve_in(text);
        BOOST_TEST(curve.at(0.5) == 0.001, text);
        BOOST_TEST(curve.at(2) == 0.08, text);
    }
    BOOST_TEST(curve_in("tenor,rate\n6M,4%\n5Y,4%", RateKind::par).at(5) == 10 * std::log(1.02));
    for (const char* text : {"tenor,rate\n1Y,4%", "tenor,zero\n1Y,4%\n12M,5%",
                             "tenor,zero\nsoon,4%", "tenor,zero\n1Y,4,5", "tenor,zero\n1Y,"})
        BOOST_CHECK_THROW(curve_in(text), InputError);
}

}  // namespace ulam::io::test
