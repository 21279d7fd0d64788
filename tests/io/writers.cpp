#include <boost/test/unit_test.hpp>

#include "io/output/escape.hpp"
#include "io/output/sink.hpp"
#include "io/output/text_table.hpp"
#include "models/errors.hpp"
#include "tests/support/scratch.hpp"

namespace ulam::test {

BOOST_AUTO_TEST_CASE(users_text_stays_text) {
    BOOST_TEST(io::csv_cell("=1+1") == "'=1+1");
    BOOST_TEST(io::csv_cell("-2+cmd") == "'-2+cmd");
    BOOST_TEST(io::csv_cell("-2.5") == "-2.5");
    BOOST_TEST(io::csv_cell("a,\"b\"") == "\"a,\"\"b\"\"\"");
    BOOST_TEST(io::json_string("a\"\\\n") == R"("a\"\\\u000a")");
    BOOST_TEST(io::printable("\x1b[2J\xc2\x9b é") == "\\x1b[2J\\x9b é");
}

BOOST_AUTO_TEST_CASE(thousands_are_grouped) {
    BOOST_TEST(io::with_commas(-1234567.891, 2) == "-1,234,567.89");
    BOOST_TEST(io::with_commas(-123) == "-123");
    BOOST_TEST(io::with_commas(999.9) == "1,000");
}

BOOST_FIXTURE_TEST_CASE(a_file_appears_whole_or_not_at_all, Scratch) {
    const std::string file = write("out.csv", "old");
    io::Sink(file).write("abandoned");
    BOOST_TEST(contents_of(file) == "old");
    {
        io::Sink sink(file);
        sink.write("new");
        sink.commit();
    }
    BOOST_TEST(contents_of(file) == "new");
    BOOST_TEST(std::distance(std::filesystem::directory_iterator(folder()), {}) == 1);
    BOOST_CHECK_THROW(io::Sink(path("absent/out.csv")), InputError);
}

}  // namespace ulam::test
