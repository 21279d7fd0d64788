#include <boost/test/unit_test.hpp>

#include "io/document/document.hpp"
#include "io/output/escape.hpp"
#include "io/output/sink.hpp"
#include "io/output/text_table.hpp"
#include "models/base/errors.hpp"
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

BOOST_AUTO_TEST_CASE(one_column_serves_every_format) {
    struct Row {
        std::string id;
        std::optional<double> bound;
    };
    doc::Document document("price");
    document.date = std::chrono::year(2027) / 1 / 4;
    document.currency = "USD";
    const doc::Rows rows(document.table("trades"), std::vector<Row>{{"=a", 1234.5}, {"b", {}}});
    rows.add("id", &Row::id);
    rows.add("bound", &Row::bound).in_json("upper", "bounds").decimals(2);
    rows.add("never", [](const Row&) { return std::optional<double>(); }).if_any();
    rows.add("Bound", [](const Row&) { return "mine"; }).only(doc::flat).is_carried = true;

    std::array<std::string, 3> texts;
    io::Sink csv(&texts[0]);
    io::Sink json(&texts[1]);
    io::Sink table(&texts[2]);
    write_csv(document, rows.table, 1, csv);
    write_json(document, json);
    write_text(document, table);
    BOOST_TEST(texts[0] ==
               "id,bound,book_Bound,valuation_date,reporting_currency\n"
               "'=a,1234.5,mine,2027-01-04,USD\n"
               "b,,mine,2027-01-04,USD\n");
    BOOST_TEST(texts[1].ends_with(R"("valuation_date": "2027-01-04", "currency": "USD"},
 "trades": [
  {"id": "=a", "bounds": {"upper": 1234.5}},
  {"id": "b"}]}
)"));
    BOOST_TEST(texts[2] == "id     bound\n--  --------\n=a  1,234.50\nb\n\n");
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
