#include "io/fixings_reader.hpp"
#include "models/errors.hpp"

#include <boost/test/unit_test.hpp>

namespace ulam::test {
namespace {

using namespace std::chrono_literals;

struct Reading {
    explicit Reading(const std::string& text)
        : fixings(io::read_fixings({"f", text}, {"A", "BRK.B"}, warnings)) {}

    [[nodiscard]] double close(const char* name, int day, TimeOfDay time = 16h) const {
        return fixings.find(name, {2027y / 1 / day, time}, 16h).value_or(0);
    }

    std::vector<std::string> warnings;
    Fixings fixings;
};

std::string failure(const std::string& text) {
    try {
        return std::to_string(Reading(text).warnings.size()) + " warnings";
    } catch (const InputError& error) {
        return error.what();
    }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(fixings_files)

BOOST_AUTO_TEST_CASE(layouts_and_spellings) {
    for (const char* text :
         {"date,underlying,close\n2027-01-04,A,1234.5\n2027-01-13,BRK.B,7\n2027-01-13,Z,bad\n",
          "Symbol,Date,Open,Adj Close,Close\nA,1/4/2027,1,2,\"1,234.50\"\nBRK.B,1/13/2027,1,2,$7\n",
          "date,A,Z,BRK.B\n2027-01-13,,x,7\n2027-01-04,1234.5,x,#N/A\n2027-01-04,1234.5\n",
          "Closes\n\nDate;a;brk.b\n04/01/2027;1.234,5;\n# note\nDate;a;brk.b\n13/01/2027;;7\n",
          ",A,BRK.B\n2027-01-04 00:00:00-05:00,1234.5,\n2027-01-13 16:00:00,NaN,7\n"}) {
        BOOST_TEST_INFO_SCOPE(text);
        const Reading reading(text);
        BOOST_TEST(reading.warnings.empty());
        BOOST_TEST(reading.close("A", 4) == 1234.5);
        BOOST_TEST(reading.close("BRK.B", 13) == 7);
        BOOST_TEST(reading.close("A", 13) == 0);
    }
}

BOOST_AUTO_TEST_CASE(an_opening_level_is_not_a_close) {
    const Reading reading(
        "date,A\n2027-01-04T09:30,1\n2027-01-04,2\n2027-01-05T09:30,3\n2027-01-06,4\n");
    BOOST_TEST(reading.close("A", 4, 9h + 30min) == 1);
    BOOST_TEST(reading.close("A", 4) == 2);
    BOOST_TEST(reading.close("A", 5) == 0);
    BOOST_TEST(reading.close("A", 6, 9h + 30min) == 0);
}

BOOST_AUTO_TEST_CASE(a_bad_row_is_left_out_with_a_warning) {
    const Reading reading(
        "date,A\n2027-01-04,0\n2027-01-05,1,234\n2027-01-06,5\nTotal,9\n2027-01-07,5%\n");
    BOOST_TEST(reading.warnings.at(0) ==
               "f:2: close: '0' cannot be a level of 'A' (it and 3 more are left out)");
    BOOST_TEST(reading.close("A", 5) == 0);
    BOOST_TEST(reading.close("A", 6) == 5);
}

BOOST_AUTO_TEST_CASE(files_that_are_wrong_as_a_whole) {
    const std::vector<std::pair<std::string, std::string>> faults{
        {"2027-01-04,1\n", "f:1: found no header row"},
        {"underlying,close\nA,1\n", "f:1: the header has no 'date' column"},
        {"date,symbol,adj close\n2027-01-04,A,1\n", "f:1: the header has no 'close' column"},
        {"Date,Open,Close\n2027-01-04,1,2\n", "f:1: nothing says whose closes"},
        {"date,A\n01/04/2027,1\n01/05/2027,2\n", "f:2: date: '01/04/2027' is ambiguous"},
        {"date,A\n13/01/2027,1\n01/14/2027,1\n01/04/2027,1\n",
         "f:4: date: '01/04/2027' is ambiguous"},
        {"date,A\n46391,1\n", "f:2: date: '46391' is not a date"},
        {"date,A\n2027-01-04,1\n2027-01-04,2\n",
         "f:3: close: 'A' has both 1 and 2 for 2027-01-04"}};
    for (const auto& [text, message] : faults)
        BOOST_TEST(failure(text).substr(0, message.size()) == message);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
