#include "tests/io/files.hpp"

namespace ulam::io::test {
namespace {

using Strings = std::vector<std::string>;

/// A book of one European put, with more columns.
std::string put_with(const std::string& columns, const std::string& cells) {
    return "type,underlying,option,strike,expiry," + columns + "\neuropean,A,put,95,1," + cells;
}

std::string asian_with(const std::string& fixings, const std::string& past = "") {
    return "type,underlying,option,expiry,average,fixings,past_fixings\n"
           "asian,A,call,1,arithmetic," +
           fixings + "," + past;
}

Schedule fixings_of(const std::string& book) {
    return std::get<Asian>(read(book).trades.at(0).terms).fixings;
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(big_endian ? unit >> 8 : unit & 0xFF);
        bytes += static_cast<char>(big_endian ? unit & 0xFF : unit >> 8);
    }
    return bytes;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(csv_books)

BOOST_AUTO_TEST_CASE(every_way_of_saving_reads_alike) {
    const std::string header = "id,type,underlying,strike,expiry,quantity,vol";
    const std::string row = "Zoë,forward,A,95.5,2027-03-19,-1000,0.2";
    const std::u16string wide =
        u"id\ttype\tunderlying\tstrike\texpiry\tquantity\tvol\r\n"
        u"Zoë\tforward\tA\t95.5\t2027-03-19\t-1000\t0.2\r\n";
    const Strings files{
        header + "\n" + row,
        "\xEF\xBB\xBF" + header + "\r\n" + row + "\r\n",
        header + "\r" + "Zo\xEB,forward,A,95.5,2027-03-19,-1000,0.2\r",
        as_utf16(u"\uFEFF" + wide, false),
        as_utf16(u"\uFEFF" + wide, true),
        "[Draft] \"Book, by type\nCurrency,USD\n\n" + header + ",,\n,,,\n" + row + ",,\n\n",
        header + "\n# joined\n" + header + "\n" + row,
        header + "\n" + row + ",\n",
        header + "\n" + R"("Zoë", "forward" ,="A",$95.50,"March 19, 2027","-1,000",20%)",
        "sep=;\nID; Type ;Ticker;Strike Price;Maturity;QTY;Volatility\n" +
            std::string(" Zoë ;FORWARD;A;95,5;19.03.2027;-1.000;0,2")};
    for (const std::string& file : files) {
        BOOST_TEST_INFO_SCOPE(file);
        const Book book = read(file);
        BOOST_TEST_REQUIRE(book.trades.size() == 1U);
        BOOST_TEST(book.refused.size() + book.warnings.size() == 0U);
        const Trade& trade = book.trades[0];
        const auto& terms = std::get<Forward>(trade.terms);
        BOOST_TEST(trade.id == "Zoë");
        BOOST_TEST(terms.underlying == "A");
        BOOST_TEST(terms.strike == 95.5);
        BOOST_TEST((terms.expiry == Time(day(2027, 3, 19))));
        BOOST_TEST(trade.quantity == -1000);
        BOOST_TEST(trade.quotes.vol == std::vector{0.2});
    }
}

BOOST_AUTO_TEST_CASE(utf16_without_a_mark_is_refused_with_the_remedy) {
    BOOST_TEST(failure(as_utf16(u"type,underlying\nstock,A\n", false))
                   .ends_with("save it with a byte-order mark, or as UTF-8"));
}

BOOST_AUTO_TEST_CASE(bad_rows_are_refused_and_the_rest_kept) {
    const Book book = read(
        "id,type,underlying,strike,expiry,note\n"
        "a,forward,A,1,1,\"two\n\"\"lines\"\"\"\n"
        "b,foward,A,1,1,kept\n"
        "c,forward,A,NaN,1,\n"
        "d,forward,A,-1,1,\n"
        "e,forward,A,,1,\n"
        "f,forward,A,1,000,1,\n"
        "g,forward,A,1\n"
        "h,forward,A,1,1,\"open\n"
        "i,forward,A,1,03/04/2027,\"x\"\n"
        "j,forward,A,95%,1,\n"
        ",stock,A,,,\n");
    const Strings expected{
        "book:4: type: 'foward' is unknown: did you mean 'forward'?",
        "book:5: strike: 'NaN' is not a finite number",
        "book:6: strike: must not be negative",
        "book:7: strike: is missing",
        "book:8: row: has 7 cells for 6 columns",
        "book:9: row: has 4 cells for 6 columns",
        "book:10: row: a quote is opened and not closed",
        "book:11: expiry: '03/04/2027' is ambiguous: write 2027-03-04 or 2027-04-03",
        "book:12: strike: '95%' is a percentage"};
    BOOST_TEST_REQUIRE(book.refused.size() == expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
        check_starts(book.refused[i].message, expected[i]);
    }
    BOOST_TEST(book.refused[0].id == "b");
    BOOST_TEST(book.refused[0].row.extras == Strings{"kept"});
    BOOST_TEST_REQUIRE(book.trades.size() == 2U);
    BOOST_TEST(book.rows[0].extras == Strings{"two\n\"lines\""});
    BOOST_TEST(book.trades[1].id == "line 13");
    BOOST_TEST(book.refusal(1, FieldError("vol", "is bad")).message == "book:13: vol: is bad");
}

BOOST_AUTO_TEST_CASE(files_that_are_wrong_as_a_whole) {
    BOOST_TEST(failure(" \n") == "book:1: the file is empty");
    BOOST_TEST(failure("id,type\n") == "book:1: the book has no trades");
    BOOST_TEST(failure("\nid,strike\na,1") == "book:2: the header has no 'type' column");
    BOOST_TEST(failure(put_with("Strike", "1")) == "book:1: the column 'Strike' appears twice");
    check_starts(failure("PK\x03\x04 sheet"), "book:1: is a workbook");
    BOOST_CHECK_THROW(read_book({"no/such/book.csv"}), InputError);
    BOOST_CHECK_THROW(read_book({"."}), InputError);
}

BOOST_AUTO_TEST_CASE(a_number_with_an_unknown_decimal_mark_is_refused) {
    check_starts(refusal(put_with("quantity", "\"1,234\"")), "book:2: quantity: '1,234' is ambig");
    check_starts(refusal("type;underlying;quantity\nstock;A;1.234"), "book:2: quantity: '1.234'");
    check_starts(refusal(asian_with("\"0.5|1\"", "\"100,105\"")),
                 "book:2: past_fixings: '100,105'");
}

BOOST_AUTO_TEST_CASE(a_count_that_could_be_a_serial_date_is_refused) {
    BOOST_TEST(refusal(asian_with("46465")).find("number for 2027-03-19") != std::string::npos);
    BOOST_TEST(std::get<EvenlySpaced>(fixings_of(asian_with("50000"))).count == 50'000U);
}

BOOST_AUTO_TEST_CASE(quantity_defaults_only_without_its_column) {
    BOOST_TEST(read(put_with("id", "a")).trades.at(0).quantity == 1);
    check_starts(refusal(put_with("quantity", "")), "book:2: quantity: is missing");
}

BOOST_AUTO_TEST_CASE(a_whole_number_is_a_count_and_anything_else_a_list) {
    BOOST_TEST(std::get<EvenlySpaced>(fixings_of(asian_with("1"))).count == 1U);
    BOOST_TEST(std::get<EvenlySpaced>(fixings_of(asian_with("12.0"))).count == 12U);
    const auto lists = [](const std::string& book, const std::vector<Time>& times) {
        return std::get<std::vector<Time>>(fixings_of(book)) == times;
    };
    BOOST_TEST(lists(asian_with("1|"), {1.0}));
    BOOST_TEST(lists(asian_with("0.5"), {0.5}));
    BOOST_TEST(lists(asian_with("20270319"), {day(2027, 3, 19)}));
    BOOST_TEST(lists(asian_with("0.5 | 2027-03-19"), {0.5, day(2027, 3, 19)}));
    BOOST_TEST(lists(asian_with("", "99|101"), {}));
    for (const auto* cell : {"", "-3", "1e30", "0.5||1"}) {
        check_starts(refusal(asian_with(cell)), "book:2: fixings: ");
    }
}

BOOST_AUTO_TEST_CASE(one_column_serves_one_underlying_or_several) {
    for (const std::string column : {"underlying", "underlyings"}) {
        const Book book = read("type,option,strike,expiry," + column +
                               "\nWorst-Of,P,1,1,A|B\neuropean,call,1,1,A\neuropean,put,1,1,A|B");
        BOOST_TEST_REQUIRE(book.trades.size() == 2U);
        BOOST_TEST(std::get<WorstOf>(book.trades[0].terms).underlyings == (Strings{"A", "B"}));
        BOOST_TEST((std::get<WorstOf>(book.trades[0].terms).option == OptionType::put));
        BOOST_TEST(std::get<European>(book.trades[1].terms).underlying == "A");
        check_starts(book.refused.at(0).message, "book:4: underlying: 'A|B' is a list");
    }
}

BOOST_AUTO_TEST_CASE(ordinary_extras_are_carried_with_one_warning) {
    const Book book = read(put_with("mid,bid,ask,desk,book,date,trader,volume,price,days,theta,rho",
                                    "1,2,3,4,5,6,7,8,9,10,11,12"));
    BOOST_TEST_REQUIRE(book.trades.size() == 1U);
    BOOST_TEST(book.extra_columns.size() == 12U);
    BOOST_TEST(book.rows[0].extras.at(11) == "12");
    BOOST_TEST(book.warnings.size() == 1U);
    BOOST_TEST(read(put_with("quantity,quantiy", "2,3")).trades.at(0).quantity == 2);
}

BOOST_AUTO_TEST_CASE(a_term_that_the_product_lacks_refuses_the_row_unless_it_is_a_label) {
    for (const std::string column :
         {"cap", "Floor", "participation", "gearing", "knock_out", "leverage", "KI barrier"}) {
        check_starts(refusal(put_with(column, "1.5")), "book:2: " + column + ": is no term of");
        for (const auto* cell : {"", "0", "N/A", "no", "Large"})
            BOOST_TEST(read(put_with(column, cell)).trades.size() == 1U, column << cell);
        ImportDefaults labelled;
        labelled.layout.push_back({column, "none", "layout:2"});
        BOOST_TEST(read(put_with(column, "1.5"), {}, {}, labelled).rows.at(0).extras.at(0) ==
                   "1.5");
    }
    check_starts(refusal(put_with("knock_out", "yes")), "book:2: knock_out: ");
    BOOST_TEST(read(put_with("participation", "100%")).trades.size() == 1U);
    BOOST_TEST(read("type,underlying,qty,gearing\nstock,A,5,0.4").trades.size() == 1U);
    BOOST_TEST(read("type,underlying,option,strike,expiry,barrier,barrier_type,monitoring,knock_out"
                    "\nbarrier,A,put,95,1,80,down_out,12,yes")
                   .trades.size() == 1U);
}

BOOST_AUTO_TEST_CASE(columns_that_would_misprice_refuse_the_rows_that_fill_them) {
    for (const std::string column :
         {"divident_yield", "quantiy", "vol (%)", "notional", "exercises", "multiplyer", "side",
          "model", "v0", "dividends", "barrier", "exercizes", "day_count", "surface"}) {
        check_starts(refusal(put_with(column, "5")), "book:2: " + column + ": ");
        BOOST_TEST(read(put_with(column, "")).trades.size() == 1U, column);
    }
    BOOST_TEST(refusal("type,underlying,strik\nforward,A,1") ==
               "book:2: strik: is not a field: did you mean 'strike'?");
    check_starts(refusal(put_with("theta,kappa", "1,")), "book:2: theta: ");
    check_starts(refusal(put_with("style", "American")), "book:2: style: is 'American', but");
    const std::string styled = "type,underlying,option,strike,expiry,style,exercise_dates\n";
    BOOST_TEST(read(styled + "american,A,put,1,1,A,\nbermudan,A,put,1,1,Bermudan,4\n"
                             "best_of,A|B,put,1,1,b,4\nbest_of,A|B,put,1,1,European,")
                   .trades.size() == 4U);
    check_starts(refusal(styled + "american,A,put,1,1,European,"), "book:2: style: is 'European'");
    check_starts(refusal(styled + "best_of,A|B,put,1,1,American,4"), "book:2: style: ");
    BOOST_TEST(refusal(put_with("quanto", "1")) ==
               "book:2: quanto: cannot be given for a trade: it belongs to an underlying of the "
               "market");
    BOOST_TEST(read(put_with("state,role", "live,hedge")).extra_columns.size() == 2U);
    BOOST_TEST(read(put_with("style,barrier,breached", "European,0,FALSE")).trades.size() == 1U);
}

BOOST_AUTO_TEST_CASE(repeated_ids_get_one_warning) {
    const Book book = read("id,type,underlying\na,stock,A\nb,stock,A\na,stock,A\nb,stock,A");
    BOOST_TEST(book.trades.size() == 4U);
    BOOST_TEST_REQUIRE(book.warnings.size() == 1U);
    check_starts(book.warnings[0], "book:4: id: 'a' is a duplicate of line 2, and 1 more");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::io::test
