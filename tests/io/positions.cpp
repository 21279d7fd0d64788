#include "io/option_symbol.hpp"
#include "tests/io/files.hpp"

namespace ulam::io::test {

BOOST_AUTO_TEST_CASE(option_symbols_give_their_terms) {
    for (const char* text :
         {"AAPL  250417P00220500", "AAPL250417P00220500", "-AAPL250417P220.5", ".aapl250417p220.5",
          "AAPL 04/17/2025 220.50 P", "25 Apr 220.50 (AAPL2517P220.5-E)"}) {
        const OptionSymbol symbol = parse_option_symbol(text).value();
        BOOST_TEST((symbol.root == "AAPL" && symbol.date == day(2025, 4, 17) &&
                    symbol.option == OptionType::put && symbol.strike == 220.5),
                   text);
    }
    for (const char* text :
         {"AAPL", "US0378331005", "BRK.B", "AAPL251317C220", "7203 JP Equity", "ACME (class 2)"})
        BOOST_TEST(!parse_option_symbol(text), text);
    // Dated on a Saturday, and settled on Friday's open.
    BOOST_TEST(as_written(parse_option_symbol("SPX110219C01300000")->expiry()) ==
               "2011-02-18T09:30");
    BOOST_TEST(as_written(parse_option_symbol("SPXW260320C06600000")->expiry()) == "2026-03-20");
}

BOOST_AUTO_TEST_CASE(a_brokers_list_is_shares_and_listed_options) {
    const std::string list =
        "Symbol,Quantity,Last Price,Type\nCASH**,,,Cash\nACME,\"1,500\",$102.50 ,Margin\n"
        " -ACME270416C110,-15,$3.10,Margin\nSPXW270416P05000000,2,($2.10),Margin\nBOLT,30,--,"
        "Short\nACME1270416C110,1,1,Margin\n";
    const Book book = read(list);
    BOOST_TEST_REQUIRE((book.trades.size() == 4U && book.refused.size() == 2U));
    BOOST_TEST((book.refused[0].id == "CASH**" && book.refused[1].id == "ACME1270416C110"));
    BOOST_TEST(
        (book.trades[0].quantity == 1500 && book.trades[0].quotes.spot == std::vector{102.5}));
    BOOST_TEST((std::get<American>(book.trades[1].terms).strike == 110 &&
                book.trades[1].quantity == -1500));
    BOOST_TEST(book.trades[1].quotes.spot.empty());
    BOOST_TEST(std::get<European>(book.trades[2].terms).underlying == "SPX");
    BOOST_TEST(book.trades[3].quantity == -30);

    const Book told = read(list, R"({"underlyings": [{"name": "ACME", "spot": 99, "vol": 0.2}]})",
                           {}, {.exercise = Exercise::european, .multiplier = 10});
    BOOST_TEST(told.trades[0].quotes.spot.empty());
    BOOST_TEST((std::holds_alternative<European>(told.trades[1].terms) &&
                told.trades[1].quantity == -150));
    check_starts(refusal("symbol,qty,strike\nACME270416C110,1,100"),
                 "book:2: strike: '100' is not what the symbol");
}

BOOST_AUTO_TEST_CASE(sides_and_multipliers_size_a_trade) {
    const std::string header = "Ticker,Contracts,Maturity,C/P,Strike,Buy/Sell,Multiplier,Style\n";
    const Book book =
        read(header + "A,3,1,C,90,Sell,50,American\nA,-3,1,P,90,S,50,E\nA,2,,,,Buy,,");
    BOOST_TEST_REQUIRE(book.trades.size() == 3U);
    BOOST_TEST((book.trades[0].quantity == -150 && book.trades[1].quantity == -150 &&
                book.trades[2].quantity == 2));
    BOOST_TEST((type_name(book.trades[0].terms) == "american" &&
                type_name(book.trades[2].terms) == "stock"));
    BOOST_TEST(book.rows[0].extras.at(1) == "50");
    check_starts(refusal(header + "A,-3,1,C,90,Buy,50,A"), "book:2: Buy/Sell: 'Buy' contradicts");
    check_starts(refusal(header + "A,3,1,C,90,Hold,50,A"), "book:2: Buy/Sell: 'Hold' is neither");
    check_starts(refusal(header + "A,3,1,C,90,Buy,0,A"), "book:2: Multiplier: '0' must be");
    BOOST_TEST(refusal(header + "A,3,1,C,90,Buy,1,").ends_with("or give --exercise"));
    check_starts(refusal(header + "A,3,1,,90,Buy,1,"),
                 "book:2: expiry: is '1', but the type stock");
    check_starts(refusal(R"([{"underlying": "A", "quantity": 1}])"), "book:1: type: is missing");
}

BOOST_AUTO_TEST_CASE(what_is_ambiguous_names_the_option_that_settles_it) {
    const std::string header = "type,underlying,option,strike,expiry,vol\neuropean,A,put,90,";
    BOOST_TEST(refusal(header + "03/04/2027,20%").ends_with("or give --date-order mdy or dmy"));
    for (const char* vol : {"20", "20%"}) {
        const Trade trade =
            read(header + "03/04/2027," + vol, {}, {}, {DateOrder::day_first, {"vol"}})
                .trades.at(0);
        BOOST_TEST(trade.quotes.vol == std::vector{0.2});
        BOOST_TEST(as_written(std::get<European>(trade.terms).expiry) == "2027-04-03");
    }
    const Book book = read(header + "1,0.2", R"({"date": "02/01/2027", "underlyings": [
        {"name": "B", "spot": 1, "vol": [{"time": "01/02/2027", "vol": 0.2}]}]})",
                           {}, {DateOrder::day_first});
    BOOST_TEST((book.market.date == day(2027, 1, 2) && book.market.underlyings.size() == 1));
}

}  // namespace ulam::io::test
