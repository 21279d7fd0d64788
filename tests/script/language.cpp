#include <fmt/format.h>

#include "tests/script/desk.hpp"

namespace ulam::test {
namespace {

std::string repeated(const std::string& text, int times) {
    std::string result;
    for (int i = 0; i < times; ++i) result += text;
    return result;
}

std::string paying(const std::string& amount) { return "on expiry pay " + amount + " end"; }

const std::string today = R"("expiry": 0)";
const std::string three_today = R"("expiry": 0, "underlyings": "C|A|B")";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(language, Desk)

BOOST_AUTO_TEST_CASE(expressions_have_their_usual_meaning) {
    const std::vector<std::pair<std::string, double>> cases = {
        {"2 + 3 * 4 - 6 / 4", 12.5},
        {"-2^2 + 2^-1 + 2^3^2", 508.5},
        {"50% * spot[2]", 50},
        {"spot[2]^0.5 + sqrt(spot[3] - 1) + abs(3 - spot[3])", 64},
        {"exp(log(spot[1] / spot[3]))", 4},
        {"min(spot[1], 70, spot[2]) + max(spot[3], -5)", 120},
        {"worst(spot) + 2 * best(spot) + sum(spot) + 3 * mean(spot)", 1150},
        {"sum(1) + sum(position * spot)", 553},
        {"sum(if spot >= best(spot) then 1 else 0)", 1},
        {"nth_best(spot, 2) + nth_worst(min(spot, 100), 3)", 200},
        {"10 * which_worst(spot) + which_best(min(spot, 100))", 31},
        {"(if 50 < spot[2] <= 100 and not spot[3] != 50 then 1 else 2)", 1},
        {"(if spot[2] > 100 or spot[2] < -1 or spot[2] <= 0 then 1 else 2)", 2},
        {"(if spot[2] > 100 then 1 / (spot[2] - 100) else 7)", 7}};
    for (const auto& [text, expected] : cases) {
        BOOST_TEST_INFO_SCOPE(text);
        BOOST_TEST(price(scripted(paying(text), three_today)).value == expected,
                   boost::test_tools::tolerance(1e-12));
    }
}

BOOST_AUTO_TEST_CASE(statements_run_in_order_and_stop_ends_all) {
    const std::string text = R"(
        parameter step: number by date of 4 dates
        state n = 0
        on 4 dates
            if index == 1 then n += step else if index == 2 then n *= step else n -= time end
            pay n
            if index == 3 then stop; pay 1000 end
            pay 100
        end
        on expiry pay 10000 end)";
    BOOST_TEST(price(scripted(text, R"("rate": 0, "step": "2|3|5|7")")).value == 213.25,
               boost::test_tools::tolerance(1e-6));
}

BOOST_AUTO_TEST_CASE(schedules_combine) {
    const auto count = [&](const std::string& dates) {
        return price(scripted("on " + dates + " pay 1 end", R"("rate": 0)")).value;
    };
    BOOST_TEST(count("monthly except quarterly") == 8);
    BOOST_TEST(count("4 dates and 3 dates and start") == 7);
    BOOST_TEST(count("12 dates from 0.5 until 0.75") == 4);
    BOOST_TEST(count("2027-03-19, 0.5, 2027-12-17") == 3);
}

BOOST_AUTO_TEST_CASE(logarithms_change_no_price) {
    // Adding a parameter of zero hides the spot from the rewriting.
    const std::string text = R"(
        state peak = start_spot[1]; state last = 7; state score = 0; state low = false
        on 6 dates
            peak = max(peak, 90, X[1] * X[2] / 50)
            if X[1] > 2 * X[2] then last = X[2] end
            if worst(X / start_spot) < 80% or X[1] > 130 then low = true end
            score += log(peak / last) + (if X[1] / peak < 0.9 then best(3 * X) else -X[2] / 4)
        end
        on expiry pay (if low then score else peak + lowest(X[1] - X[2] on 3 dates)) end)";
    const auto on = [&](const std::string& spot) {
        return price(scripted("parameter nil default 0; define X = " + spot + text,
                              R"("underlyings": "A|B")"));
    };
    settings = {.paths = 2048, .precision = Precision::full};
    check_same(on("spot"), on("spot + nil"));
}

BOOST_AUTO_TEST_CASE(a_continuous_trigger_can_drive_a_state) {
    const std::string start = "trigger hit when spot <= 85 on continuous; state n = 0;";
    settings.paths = 65'536;
    const Price weighted = price(scripted(start + paying("(if hit then 1 else 0)")));
    const Price drawn =
        price(scripted(start + "on 4 dates if hit then n = 1 end end " + paying("n")));
    // By the reflection principle.
    const double chance =
        1 - chance_above(85, 1) + std::pow(0.85, 1.5) * chance_above(100 / 0.85, 1);
    check_near(weighted, std::exp(-0.05) * chance, 1e-4);
    check_near(drawn, std::exp(-0.05) * chance, 2e-3);
}

BOOST_AUTO_TEST_CASE(errors_point_at_their_place) {
    const std::string file =
        write("a.payoff", "parameter strike\non expiry:\n\tpay spot - strke\nend");
    BOOST_TEST(read(scripted("a.payoff")).refused.at(0).message ==
               source.book + ":1: script: " + file +
                   ":3:13: 'strke' is not defined: did you mean 'strike'?\n"
                   "    |  pay spot - strke\n"
                   "    |             ^");
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"on expiry\npay 1", "1:1: this has no `end`"},
        {"on expiry\n  pya 1 end", "2:3: expected pay, stop"},
        {paying("mxa(1, 2)"), "1:15: there is no function 'mxa': did you mean 'max'?"},
        {paying("spot > 1"), "expected a number, not a condition"},
        {paying("1,000"), "1:16: expected pay"},
        {paying("spot × 2"), "1:20: this character"},
        {paying("spot[2]"), "a whole number from 1 to 1"},
        {paying("(1"), "expected ')', not 'end'"},
        {"on expiry if spot = 1 then pay 1 end end", "to compare, write =="},
        {"on montly pay 1 end", "did you mean 'monthly'?"},
        {"on 2027-02-30 pay 1 end", "no such date"},
        {"on 2 pay 1 end", "1:4: 2 is after the expiry"},
        {"on continuous pay 1 end", "this needs dates"},
        {"on 0.5 pay average(spot on monthly) end", "is not known until"},
        {"state a = spot " + paying("a"), "must be known at the start"},
        {"state a = 1 state a = 2", "'a' has a meaning already"},
        {"parameter k on expiry k = 1 end", "'k' is not a state"},
        {"parameter vol " + paying("vol"), "every trade has a field of this name"},
        {"optional k " + paying("k"), "'k' is not given"},
        {"require start_spot < 5 " + paying("1"), "does not meet this requirement"},
        {"state a = 1", "never pays"},
        {paying("highest(spot on continuous) - lowest(spot on continuous)"), "needs a schedule"}};
    for (const auto& [text, part] : cases) check_has(refusal(scripted(text)), part);
    check_has(refusal(scripted(paying("spot"), three_today)), "3 underlyings: say which");
    check_has(refusal(scripted("absent.payoff")), "'absent.payoff' is not a file");
}

BOOST_AUTO_TEST_CASE(what_is_too_large_is_refused) {
    check_has(refusal(scripted(paying(repeated("(", 5000)))), "nests more than 100 deep");
    check_has(refusal(scripted(paying(repeated("1+", 5000) + "1"))), "nests more than 100 deep");
    check_has(refusal(scripted(repeated("if true then ", 2000))), "nests more than 100 deep");
    check_has(refusal(scripted(repeated(paying("1") + " ", 25))), "has 25 events; the limit is 24");
    check_has(refusal(scripted("#" + repeated("x", 70'000))), "the limit is 65536");
    check_has(
        refusal(scripted("state a = 1 on expiry " + repeated("a *= spot ", 2000) + "pay a end")),
        "too large");
    std::string doubling = "define a0 = spot ";
    for (int i = 1; i < 60; ++i) doubling += fmt::format("define a{0} = a{1} + a{1} ", i, i - 1);
    check_has(refusal(scripted(doubling + paying("a59"))), "too large");
}

BOOST_AUTO_TEST_CASE(an_undefined_operation_is_never_a_price) {
    for (const Precision precision : {Precision::mixed, Precision::full}) {
        settings = {.paths = 1024, .precision = precision};
        check_has(refusal(scripted(paying("max(log(spot - 90), 0)"))), "not positive at text:1:19");
        check_has(refusal(scripted(paying("min(sqrt(100 - spot), 1)"))), "square root");
        check_has(refusal(scripted(paying("min(1 / max(spot - 90, 0), 1)"))), "division by zero");
        check_has(refusal(scripted(paying("min(1 / (start_spot - 100), 1)"))), "division by zero");
        check_has(refusal(scripted("on 4 dates pay min(1 / (index - 2), 1) end")), "by zero");
        check_has(refusal(scripted("holder may exercise on 4 dates for min(log(spot - 90), 1)")),
                  "not positive");
        check_has(refusal(scripted("on 4 dates if spot > 99 then pay 1 / (index - 2) end end")),
                  "division by zero");
        const std::string guarded = "on 4 dates if index > 2 then pay spot / (index - 2) end end";
        check_near(price(scripted(guarded)), 150, 0.2);
        BOOST_TEST(price(scripted(paying("(if spot > 90 then sqrt(spot - 90) else 0)"))).value > 2);
    }
}

BOOST_AUTO_TEST_CASE(parameters_come_from_the_row) {
    write("p.payoff",
          "parameter notional: amount; parameter cap: percentage default 10%; parameter side\n" +
              paying("side * notional * cap"));
    const auto book_of = [&](const std::string& columns, const std::string& rows) {
        return io::read_book({write("b.csv", "type,script_file,underlying,expiry,side," + columns +
                                                 "\nscript,p.payoff,A,0,-1," + rows),
                              source.market});
    };
    const io::Book book =
        book_of("Notional,cap,desk", "200,,x\nscript,p.payoff,A,0,1,200,25%,\nstock,,A,,,,,y");
    BOOST_TEST(book.extra_columns == std::vector<std::string>{"desk"});
    BOOST_TEST(book.rows.at(2).extras == std::vector<std::string>{"y"});
    BOOST_TEST(std::get<Script>(book.trades[0].terms).tree ==
               std::get<Script>(book.trades[1].terms).tree);
    BOOST_TEST(engine.price(book.trades, book.market, settings).valuation.total == -20 + 50 + 100);

    const auto fault = [&](const std::string& columns, const std::string& cells) {
        return book_of(columns, cells).refused.at(0).message;
    };
    check_has(fault("notional", ""), "notional: is missing: the script declares it at");
    check_has(fault("notional,caps", "1,5%"),
              "caps: is not a parameter of the script: did you mean");
    check_has(fault("notional,cap", "1,70"), "cap: is a percentage, so write 70% or 0.7");
    check_has(fault("notional", "5%"), "notional: '5%' is a percentage");
    check_has(fault("notional,strike", "1,95"), "strike: is '95', but the type script has no such");
    const std::string lists =
        "parameter w: number by underlying; parameter c: number by date of quarterly\n"
        "on quarterly pay w * c end";
    check_has(refusal(scripted(lists, R"("w": [1, 2], "c": 1)")), "w: must have one value, or");
    check_has(refusal(scripted(lists, R"("w": 1, "c": [1, 2])")), "c: has 2 values for 4 dates");
}

BOOST_AUTO_TEST_CASE(the_past_is_replayed_from_the_closes) {
    source.fixings = write("closes.csv",
                           "date,A\n2026-10-01,80\n2026-11-02,56\n2026-12-01,120\n2026-12-31,90\n");
    const std::string dated = R"("start": "2026-10-01", "expiry": "2028-01-04")";
    const double year = std::exp(-0.05);
    const std::string average = "average(spot on 2026-11-02, 2026-12-01, 2028-01-04)";
    check_near(price(scripted(paying("max(3 * " + average + " - 276, 0)"), dated)),
               call_on_a(100, 1), 0.01);

    check_has(refusal(scripted("on 2026-11-02, 2028-01-04 pay spot / start_spot end")),
              "start: is missing");

    // 56 is exactly 70% of 80.
    const auto flagged = [&](const std::string& order) {
        return price(scripted("state hit = false; on 2026-11-02, 2026-12-01 if spot / start_spot " +
                                  order + " 70% then hit = true end end " +
                                  paying("(if hit then 2 else 1)"),
                              dated));
    };
    check_near(flagged("<="), 2 * year, 1e-3);
    check_near(flagged("<"), year, 1e-3);

    // Called on 1 December, so the close of the 15th is not needed.
    const std::string called =
        "on 2026-11-02, 2026-12-01, 2026-12-15, 2028-01-04 pay 1 if spot > 110 then stop end end";
    BOOST_TEST(price(scripted(called, dated)).value == 0);
    check_has(refusal(scripted("on 2026-12-15 pay 1 if spot > 0 then stop end end", dated)),
              "2026-12-15");

    // Fixed on a Thursday, and paid five weekdays later: three days from today.
    const Price owed =
        price(scripted("on 2026-11-02, 2026-12-31 pay spot end", dated + R"(, "payment_lag": 5)"));
    BOOST_TEST(owed.value == 90 * std::exp(-0.05 * 3 / 365), boost::test_tools::tolerance(1e-12));
    check_has(refusal(scripted("on 2026-12-31 pay 1 / (spot - 90) end", dated)),
              "division by zero, on 2026-12-31");
}

BOOST_AUTO_TEST_CASE(a_lone_date_among_equal_steps_is_discounted_from_its_own_payment) {
    const Price found = price(scripted("on 1: pay 1 end on expiry: pay 1e-12 * spot end",
                                       R"("expiry": 2, "payment_lag": 2)"));
    BOOST_TEST(found.value == std::exp(-0.05 * (1 + 2.0 / 365)),
               boost::test_tools::tolerance(1e-6));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
