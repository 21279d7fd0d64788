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

BOOST_AUTO_TEST_CASE(a_curve_near_zero_in_percent_is_not_read_as_fractions,
                     *boost::unit_test::tolerance(1e-12)) {
    BOOST_CHECK_THROW(curve_in("tenor,zero_rate\n1Y,0.10\n5Y,0.20"), InputError);
    BOOST_TEST(curve_in("tenor,zero_rate\n1Y,0.10%\n5Y,0.20%").at(1) == 0.001);
    BOOST_TEST(curve_in("tenor,zero_rate\n1Y,-0.10\n5Y,-0.05").at(1) == -0.001);
    BOOST_TEST(curve_in("tenor,zero_rate\n1Y,0.14\n5Y,0.12").at(1) == 0.14);
}

BOOST_AUTO_TEST_CASE(the_treasury_puts_the_month_first, *boost::unit_test::tolerance(1e-12)) {
    BOOST_TEST(curve_in("Date,6 Mo,1 Yr\n01/04/2027,9,9\n01/02/2027,4,4").at(0.5) ==
               std::log(1.02));
    // Days that a spreadsheet turned round, and the Treasury's real yields.
    for (const char* text : {"Date,6 Mo,1 Yr\n03/01/2027,9,9\n01/01/2027,4,4",
                             "Date,5 YR,7 YR,10 YR\n2026-12-31,1,1,1"})
        BOOST_CHECK_THROW(curve_in(text), InputError);
}

BOOST_AUTO_TEST_CASE(freds_series_keep_their_conventions, *boost::unit_test::tolerance(1e-10)) {
    // Federal funds have a rate on holidays too, and the two-year yield is a day late.
    for (const std::string header : {"DATE", "observation_date"}) {
        const ir::Curve curve = curve_in(header +
                                         ",DGS2,DFF,DTB3,DFII5,DGS6MO\n"
                                         "2026-12-30,0.24,3,9,1,9\n2026-12-31,.,3,0.1,1,0.2\n"
                                         "2027-01-01,,3,,,\n2027-01-04,9,9,9,9,9");
        const auto discount = [&](double years) { return std::exp(-curve.at(years)); };
        BOOST_TEST(curve.nodes.size() == 3U);
        BOOST_TEST(discount(91.0 / 365) == 1 - 0.001 * 91 / 360);
        BOOST_TEST(discount(0.5) == 1 / 1.001);
        BOOST_TEST(discount(2) +
                       0.0012 * (discount(0.5) + discount(1) + discount(1.5) + discount(2)) ==
                   1.0);
    }
    BOOST_TEST(curve_in("DATE,SOFR\n2026-12-31,3.6").at(1) == 365 * std::log(1.0001));
    BOOST_TEST(curve_in("DATE,THREEFY2,DTB6\n2026-12-31,3,5").at(2) == 0.06);
    BOOST_TEST(curve_in("DATE,GS6M\n2026-11-01,9\n2026-12-01,4").at(0.5) == std::log(1.02));
    BOOST_CHECK_THROW(curve_in("DATE,GS6M\n2026-10-01,9\n2026-11-01,4"), InputError);
    BOOST_CHECK_THROW(curve_in("DATE,DGS5\n2026-12-31,4", RateKind::zero), InputError);
    BOOST_CHECK_THROW(curve_in("DATE,T10Y2Y,DGS10_CHG\n2026-12-31,1,1"), InputError);
}

BOOST_AUTO_TEST_CASE(the_bank_of_englands_titles_say_what_its_rates_are,
                     *boost::unit_test::tolerance(1e-12)) {
    const std::string table =
        "\n\nMaturity\nmonths:,3,6,18\nyears:,0.25,0.5,1.5\n#VALUE!\n"
        "31 Dec 26,,0.1,0.2\n01 Jan 27\n";
    const ir::Curve curve = curve_in(",UK nominal spot curve" + table);
    BOOST_TEST(curve.at(0.5) == 0.0005);
    BOOST_TEST(curve.at(1.5) == 0.003);
    for (const std::string title :
         {",UK instantaneous nominal forward curve", ",UK implied real spot curve",
          ",UK implied inflation spot curve"})
        BOOST_CHECK_THROW(curve_in(title + table, RateKind::zero), InputError);
    BOOST_CHECK_THROW(curve_in(table), InputError);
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
