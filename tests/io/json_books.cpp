#include "tests/io/files.hpp"

namespace ulam::io::test {

BOOST_AUTO_TEST_SUITE(json_books)

BOOST_AUTO_TEST_CASE(the_market_may_come_first_last_or_not_at_all) {
    const std::string trades = R"([{"id": 7, "type": "barrier", "underlyings": ["A"],
        "option": "call", "strike": "100", "expiry": 1, "barrier": 120, "barrier_type": "Up Out",
        "monitoring": [1], "breached": true, "rebate": null}])";
    const std::string market = R"("market": {"rate": 0.05})";
    const std::vector<std::string> files{"{" + market + R"(, "trades": )" + trades + "}",
                                         R"({"trades": )" + trades + ", " + market + "}", trades};
    for (const std::string& file : files) {
        const Book book = read(file);
        BOOST_TEST(book.market.rate.has_value() == (file != trades));
        BOOST_TEST(book.trades.at(0).id == "7");
        const auto& terms = std::get<Barrier>(book.trades[0].terms);
        BOOST_TEST(terms.underlying == "A");
        BOOST_TEST(terms.strike == 100);
        BOOST_TEST(terms.breached);
        BOOST_TEST((terms.barrier_type == BarrierType::up_out));
        BOOST_TEST(std::get<std::vector<Time>>(std::get<Schedule>(terms.monitoring)).size() == 1U);
    }
}

BOOST_AUTO_TEST_CASE(a_refusal_names_the_line_of_its_field) {
    const auto forward = [](const std::string& more) {
        return refusal(R"([{"type": "stock", "underlying": "A"},
                           {"type": "forward", "underlying": "A", "expiry": 1,
                           )" +
                       more + "\n}]");
    };
    check_starts(forward(R"("strike": -1)"), "book:3: strike: must not be negative");
    check_starts(forward(R"("strike": NaN)"), "book:3: strike: 'NaN' is not a finite number");
    check_starts(forward(R"("strike": -Infinity)"), "book:3: strike: '-Infinity' is not a finite");
    check_starts(forward(R"("strike": [1])"), "book:3: strike: expected a number, not a list");
    check_starts(forward(R"("strike": true)"), "book:3: strike: 'true' is not a finite number");
    check_starts(forward(R"("strike": 1, "strike": 2)"), "book:3: strike: is given twice");
    check_starts(forward(R"("strike": 1, "quantity": null)"), "book:3: quantity: is missing");
    check_starts(forward(R"("strik": 1)"), "book:3: strik: is not a field: did you mean 'strike'?");
    check_starts(forward(R"("id": "x")"), "book:2: strike: is missing");
    check_starts(refusal("[\n3]"), "book:2: trade: must be an object");
    check_starts(refusal("[{}]"), "book:1: type: is missing");
}

BOOST_AUTO_TEST_CASE(extras_line_up_across_trades) {
    const Book book = read(R"([{"type": "stock", "underlying": "A", "desk": "x"},)"
                           R"({"type": "stock", "underlying": "A", "tags": {"a": [1, "\""]}}])");
    BOOST_TEST(book.extra_columns == (std::vector<std::string>{"desk", "tags"}));
    BOOST_TEST(book.rows.at(1).extras == (std::vector<std::string>{"", R"({"a":[1,"\""]})"}));
    BOOST_TEST(book.trades.at(1).id == "line 1 #2");
    BOOST_TEST(book.warnings.size() == 1U);
}

BOOST_AUTO_TEST_CASE(files_that_are_wrong_as_a_whole) {
    check_starts(failure("[{},\n{\"type\" 1}]"), "book:2: malformed JSON at '1}]'");
    check_starts(failure("[{}"), "book:1: malformed JSON at the end of the file");
    check_starts(failure("[{}]\n[{}]"), "book:2: malformed JSON");
    check_starts(failure(std::string(100'000, '[')), "book:1: JSON is nested more than 64 deep");
    check_starts(failure("[]"), "book:1: the book has no trades");
    check_starts(failure(R"({"trades": {}})"), "book:1: trades: must be a list");
    check_starts(failure(R"({"trades": [{}], "trades": []})"), "book:1: trades: is given twice");
    check_starts(failure(R"({"trades": [{}], "rate": 0})"), "book:1: rate: belongs to a market");
    check_starts(failure(R"({"trades": [{}], "markt": {}})"), "book:1: markt: is unknown");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::io::test
