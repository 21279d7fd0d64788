#include "tests/exposure/desk.hpp"

using ulam::test::has;

BOOST_FIXTURE_TEST_SUITE(exposure_command, ulam::test::ExposureDesk)

const std::string example_book =
    "data/exposure/book.csv --market data/market.json --paths 4096 --dates 4";
const std::string example = example_book + " --credit data/exposure/credit.csv";

BOOST_AUTO_TEST_CASE(every_example_trade_has_the_value_that_price_gives) {
    for (const std::string arguments : {"data/exotics.csv --market data/market.json",
                                        "data/scripts/book.json --market data/market.json",
                                        "data/mid_life/book.csv --market data/mid_life/market.json "
                                        "--fixings data/mid_life/fixings.csv",
                                        "data/exposure/book.csv --market data/market.json"}) {
        const auto priced = ulam("price --paths 65536 --format json " + arguments).json();
        const Json& trades = results(arguments + " --paths 8192 --dates 6")["trades"];
        BOOST_TEST_REQUIRE(trades.Size() == priced["trades"].Size());
        for (unsigned i = 0; i < trades.Size(); ++i) {
            const Json& price = priced["trades"][i];
            const double units =
                number(price, "quantity") * (price.HasMember("fx") ? number(price, "fx") : 1);
            const double error =
                std::hypot(number(trades[i], "std_error"), units * number(price, "std_error"));
            const double value = number(price, "value");
            BOOST_TEST(std::abs(number(trades[i], "value") - value) <=
                           4.5 * error + 1e-6 * std::abs(value),
                       price["id"].GetString()
                           << ": " << number(trades[i], "value") << " for " << value);
        }
    }
}

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_the_threads) {
    const auto one = ulam("exposure --format csv --threads 1 " + example);
    BOOST_TEST(one.status == 0);
    BOOST_TEST(one.out.starts_with("netting_set,time,date,ee,ee_std_error,discounted_ee,"));
    BOOST_TEST(std::count(one.out.begin(), one.out.end(), '\n') == 1 + 3 * 5);
    BOOST_TEST(one.out == ulam("exposure --format csv --threads 5 " + example).out);
}

BOOST_AUTO_TEST_CASE(without_credit_curves_there_is_no_cva_and_it_says_why) {
    const std::string forward = trade("forward", "A", 1, R"("strike": 100)");
    const Json& set = set_of(forward, "--dates 2");
    BOOST_TEST(set["cva"].IsNull());
    BOOST_TEST(set["collateral"].IsNull());
    BOOST_TEST(has(set["no_cva"].GetString(), "--credit"));
    BOOST_TEST(
        has(ulam("exposure --dates 2 " + book(forward)).out, "No CVA or DVA: no credit curve"));

    const std::string one =
        write("one.json", R"([{"netting_set": "Cedar Corp", "spread": 0.01, "recovery": 0.4}])");
    const Json& sets = results(example_book + " --credit " + one)["netting_sets"];
    BOOST_TEST(has(sets[0]["no_cva"].GetString(), "no credit curve for 'Alder Bank'"));
    BOOST_TEST(number(sets[2], "cva") > 0);
    BOOST_TEST(has(sets[2]["no_dva"].GetString(), "'own'"));
}

BOOST_AUTO_TEST_CASE(refused_trades_are_named_and_their_sets_are_partial) {
    const auto result = ulam("exposure --format json --dates 2 " +
                             write("book.csv",
                                   "id,counterparty,type,underlying,strike,expiry,spot,vol,rate\n"
                                   "a,two names,forward,A,100,1,100,0.2,0\n"
                                   "b,two names,forward,B,100,1,100,0.2,0\n"
                                   "c,partial,forward,A,100,1,100,0.2,0\n"
                                   "d,partial,stock,A,,,100,,0\n"
                                   "e,,forward,A,100,1,100,0.2,0\n"));
    BOOST_TEST(result.status == 1);
    BOOST_TEST(has(result.err, "book.csv:2: correlation: is missing for 'A' and 'B'"));
    BOOST_TEST(has(result.err, "book.csv:5: vol: is missing"));
    BOOST_TEST(has(result.err, "each stands alone"));
    BOOST_TEST(!has(result.err, "unknown columns"));
    const auto json = result.json();
    const Json& sets = json["netting_sets"];
    BOOST_TEST(json["refused"].Size() == 3U);
    BOOST_TEST(sets[0]["profile"].Empty());
    BOOST_TEST(!sets[1]["complete"].GetBool());
    BOOST_TEST(sets[2]["complete"].GetBool());
    BOOST_TEST(number(sets[1], "epe") == number(sets[2], "epe"));
}

BOOST_AUTO_TEST_CASE(a_wrong_call_or_credit_file_is_named) {
    const auto fails = [&](const std::string& arguments, const std::string& message) {
        const auto result = ulam("exposure " + example_book + " " + arguments);
        BOOST_TEST(result.status == 2, arguments);
        BOOST_TEST(has(result.err, message), result.err);
    };
    fails("--confidence 95", "--confidence: '95'");
    fails("--dates often", "--dates");
    fails("--netting-by desk", "has no column 'desk'");
    fails("--paths 1e9", "take too much memory");
    const std::pair<const char*, const char*> files[] = {
        {"netting_set,spread,recovery\nX,120,0.4", "credit.csv:2: spread: is 100% a year or more"},
        {"netting_set,spread,recovery\nX,0.01,40", "credit.csv:2: recovery: must be below 1"},
        {"netting_set,spread\nX,0.01", "credit.csv:2: recovery: is missing"},
        {"netting_set,threshold\nX,0", "credit.csv:2: margin_period: is missing"},
        {"netting_set,treshold,margin_period\nX,0,10", "did you mean 'threshold'"},
        {"netting_set,time,spread,recovery\nX,1,5%,0.4\nX,2,1%,", "spread: falls so fast"},
        {"netting_set,time,spread,recovery\nX,1,1%,0.4\nX,2,1%,0.3",
         "credit.csv:3: recovery: differs"},
        {"netting_set,spread,recovery\nX,1%,0.4\nX,2%,", "credit.csv:3: spread: is given twice"}};
    for (const auto& [text, message] : files)
        fails("--credit " + write("credit.csv", text), message);
}

BOOST_AUTO_TEST_CASE(names_stay_text_on_the_page_and_in_csv) {
    const std::string rows =
        "netting_set,type,underlying,strike,expiry,spot,vol,rate\n"
        "=<b>X,forward,A,100,1,100,0.2,0\n";
    const auto result = ulam(fmt::format("exposure {} --dates 2 --format csv --report {}",
                                         write("book.csv", rows), path("page.html")));
    BOOST_TEST(has(result.out, "'=<b>X"));
    const std::string page = ulam::test::contents_of(path("page.html"));
    BOOST_TEST(has(page, "=&lt;b&gt;X"));
    BOOST_TEST(!has(page, "<b>X"));
    BOOST_TEST(has(page, "PFE 95%"));
}

BOOST_AUTO_TEST_CASE(a_leverage_that_misses_its_surface_is_refused) {
    const std::string text = R"({"market": {"rate": 0, "underlyings": [{"name": "A", "spot": 100,
        "model": "slv", "v0": 0.04, "kappa": 1, "theta": 0.04, "xi": 2, "rho": -0.9,
        "surface": {"times": [0.25, 0.5, 1, 1.5], "strikes": [100],
                    "vols": [[0.2], [0.2], [0.2], [0.2]]}}]},
        "trades": [{"type": "forward", "underlying": "A", "strike": 100, "expiry": 1}]})";
    const auto result = ulam("exposure --paths 4096 --dates 2 " + write("book.json", text));
    BOOST_TEST(result.status != 0);
    BOOST_TEST(has(result.out + result.err, "no leverage reprices the surface"), result.err);
}

BOOST_AUTO_TEST_SUITE_END()
