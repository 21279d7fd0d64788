#include "models/market_index.hpp"
#include "tests/io/files.hpp"

namespace ulam::io::test {
namespace {

constexpr std::string_view stock = "type,underlying\nstock,A";
constexpr std::string_view stock_and_spread =
    "type,underlying,option,strike,expiry\nstock,B,,,\nspread,A|C,call,0,1";

/// A market of A, B and C. B's fields are on line 3, and the matrix on line 5.
std::string market_with(const std::string& fields_of_b, const std::string& matrix) {
    return R"({"rate": 0.05, "underlyings": [{"name": "A", "spot": 1, "vol": 0.1},
        {"name": "B",
        )" +
           fields_of_b + R"(},
        {"name": "C", "spot": 3, "vol": 0.3}],
        "correlation": )" +
           matrix + "}";
}

}  // namespace

BOOST_AUTO_TEST_SUITE(markets)

BOOST_AUTO_TEST_CASE(curves_and_models) {
    const Market market = read(stock, R"({"date": "2027-01-04",
        "rate": [{"time": 1, "rate": 0.04}, {"time": "2029-01-04", "rate": "5%"}],
        "underlyings": [{"name": "A", "spot": 9, "vol": [{"time": 1, "vol": 0.2}],
                         "dividend_yield": [{"time": 1, "rate": 0.01}]},
                        {"name": "H", "spot": 8, "future": true, "model": "Heston", "v0": 0.04,
                         "kappa": 2, "theta": 0.09, "xi": 0.5, "rho": -0.7}]})")
                              .market;
    using Pillars = std::vector<Pillar>;
    BOOST_TEST((market.date == day(2027, 1, 4)));
    BOOST_TEST(std::get<Pillars>(market.rate.value()).at(1).value == 0.05);
    const Underlying& first = market.underlyings.at(0);
    BOOST_TEST(std::get<Pillars>(first.dividend_yield).at(0).value == 0.01);
    BOOST_TEST(std::get<Pillars>(std::get<BlackScholes>(first.model).vol).at(0).value == 0.2);
    BOOST_TEST(market.underlyings.at(1).future);
    BOOST_TEST(std::get<Heston>(market.underlyings[1].model).rho == -0.7);
}

BOOST_AUTO_TEST_CASE(the_callers_market_and_date_take_precedence) {
    const Book book = read(R"({"market": {"rate": 0.01}, "trades": [{}]})",
                           R"({"rate": 0.02, "date": "2027-01-04"})", day(2027, 2, 1));
    BOOST_TEST(std::get<double>(book.market.rate.value()) == 0.02);
    BOOST_TEST((book.market.date == day(2027, 2, 1)));
    BOOST_TEST((read(stock, {}, day(2027, 2, 1)).market.date == day(2027, 2, 1)));
}

BOOST_AUTO_TEST_CASE(a_bad_underlying_refuses_only_its_trades) {
    const std::vector<std::pair<std::string, std::string>> faults{
        {R"("spot": 2, "vol": -0.2)", "market:3: vol: must not be negative"},
        {R"("spot": 2, "vol": 20)", "market:3: vol: 20 means 2000% a year"},
        {R"("spot": NaN, "vol": 0.2)", "market:3: spot: 'NaN' is not a finite number"},
        {R"("spot": 2)", "market:2: vol: is missing"},
        {R"("spot": 2, "vol": 0.2, "vol": 0.3)", "market:3: vol: is given twice"},
        {R"("spot": 2, "vol": 0.2, "kappa": 1)", "market:3: kappa: is '1', but the model"},
        {R"("spot": 2, "vol": 0.2, "colour": [])", "market:3: colour: is unknown"},
        {R"("spot": 2, "vol": [{"time": 1}])", "market:3: vol: each pillar must be"},
        {R"("spot": 2, "alpha": 1, "model": "sabr")", "market:3: model: 'sabr' is unknown"}};
    for (const auto& [fields, message] : faults) {
        const std::string market =
            market_with(fields, "[[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]]");
        const Book book = read(stock_and_spread, market);
        check_starts(book.refused.at(0).message,
                     "book:2: underlying: 'B' is wrong in the market: " + message);
        BOOST_TEST(book.warnings.empty());
        BOOST_TEST(MarketIndex(book.market).market_of(book.trades.at(0)).correlation[0][1] == 0.2);
        check_starts(read(stock, market).warnings.at(0), message);
    }
}

BOOST_AUTO_TEST_CASE(a_bad_matrix_refuses_only_trades_on_several_underlyings) {
    for (const auto* matrix : {"0.5", "[[1]]", "[[1, 0, 0], [0, 1, NaN], [0, 0, 1]]",
                               "[[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]"}) {
        const std::string market = market_with(R"("spot": 2, "vol": 0.2)", matrix);
        check_starts(refusal(stock_and_spread, market),
                     "book:3: underlyings: need the market's correlation: market:5: correlation:");
        check_starts(read(stock, market).warnings.at(0), "market:5: correlation: ");
        const auto* own = "type,underlying,option,strike,expiry,correlation\nspread,A|C,put,0,1,0";
        BOOST_TEST(read(own, market).trades.size() == 1U);
    }
}

BOOST_AUTO_TEST_CASE(markets_that_are_wrong_as_a_whole) {
    check_starts(failure(stock, "{\n\"rate\": 5}"), "market:2: rate: 5 means 500% a year");
    check_starts(failure(stock, R"({"date": "03/04/2027"})"), "market:1: date: '03/04/2027' is am");
    check_starts(failure(stock, R"({"rates": 0})"), "market:1: rates: is unknown");
    check_starts(failure(stock, R"({"underlyings": {}})"), "market:1: underlyings: must be a list");
    check_starts(failure(stock, R"({"underlyings": [{"name": "A"}, {"name": "A"}]})"),
                 "market:1: name: 'A' is a duplicate");
    check_starts(failure(stock, "[]"), "market:1: market: must be an object");
}

BOOST_AUTO_TEST_CASE(a_name_in_another_case_is_not_taken_for_a_new_underlying) {
    BOOST_TEST(refusal("type,underlying,spot\nstock,b,2\nstock,D,4",
                       market_with(R"("spot": 2, "vol": 0.2)", "[]")) ==
               "book:2: underlying: 'b' is not in the market: did you mean 'B'?");
}

BOOST_AUTO_TEST_CASE(a_book_has_one_currency) {
    const auto* book = "type,underlying,ccy\nstock,A,\nstock,A,usd\nstock,A,EUR";
    check_starts(refusal(book), "book:4: currency: 'EUR' cannot be converted to 'USD'");
    BOOST_TEST(read(book).market.currency == "USD");
    check_starts(refusal(book, R"({"currency": "EUR"})"), "book:3: currency: 'USD'");
    check_starts(refusal(stock, R"({"currency": "EUR", "underlyings":
                     [{"name": "A", "spot": 1, "vol": 0, "currency": "GBP"}]})"),
                 "book:2: currency: 'GBP'");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::io::test
