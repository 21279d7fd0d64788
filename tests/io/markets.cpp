#include <fmt/format.h>

#include "models/trade/market_index.hpp"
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

BOOST_AUTO_TEST_CASE(a_book_reports_in_the_first_currency_unless_the_market_names_one) {
    const auto* book = "type,underlying,ccy\nstock,A,\nstock,A,usd\nstock,A,EUR";
    BOOST_TEST(read(book).market.currency == "USD");
    const Market market = read(book, R"({"currency": "eur", "currencies":
        [{"name": "usd", "rate": "4%", "fx": 0.9, "day_count": "ACT/360"}]})")
                              .market;
    BOOST_TEST(market.currency == "EUR");
    BOOST_TEST(market.currencies.at(0).name == "USD");
    BOOST_TEST(market.currencies[0].fx == 0.9);
    BOOST_TEST((market.currencies[0].day_count == DayCount::act_360));
}

BOOST_AUTO_TEST_CASE(a_spot_that_names_no_currency_is_not_taken_in_two) {
    const auto refused = [](const std::string& rows) {
        return read("type,underlying,ccy,spot\n" + rows, R"({"currency": "USD", "rate": 0.04,
            "currencies": [{"name": "EUR", "rate": 0.02, "fx": 1.12}], "underlyings": [
            {"name": "A", "spot": 1, "vol": 0.1}, {"name": "B", "spot": 1, "vol": 0.1}]})")
            .refused;
    };
    for (const std::string other : {"USD", ""}) {
        const auto found = refused("stock,A,EUR,\nstock,B,EUR,\nstock,A," + other + ",");
        BOOST_TEST_REQUIRE(found.size() == 2U);
        check_starts(found[1].message,
                     "book:4: currency: 'A' has none in the market, and the "
                     "book's trades on it pay in EUR and USD");
    }
    BOOST_TEST(refused("stock,A,EUR,\nstock,B,USD,\nstock,B,,").empty());
    BOOST_TEST(refused("stock,A,EUR,0.9\nstock,A,USD,").empty());
}

BOOST_AUTO_TEST_CASE(a_volatility_for_a_variance_refuses_a_new_swap_and_warns_of_an_old_one) {
    const auto swap = [](const std::string& strike, const std::string& past) {
        return read(
            "type,underlying,expiry,fixings,strike,start,past_fixings\n"
            "variance_swap,A,1,0.5|1," +
                strike + "," + past,
            R"({"rate": 0, "underlyings": [{"name": "A", "spot": 1, "vol": 0.2}]})");
    };
    const auto warnings = [](const Book& book) {
        return MarketIndex(book.market).resolve(book.trades.at(0)).warnings;
    };
    BOOST_TEST(swap("0.2", ",").refused.at(0).message ==
               "book:2: strike: is a variance, so 0.2 means a volatility of 44.7%, and the "
               "market's is 20%: for 20% write 0.04");
    check_starts(warnings(swap("0.2", "-0.5,1|1.1")).at(0), "its strike of 0.2 is a variance");
    BOOST_TEST(warnings(swap("0.06", ",")).empty());
}

BOOST_AUTO_TEST_CASE(bad_currencies_and_conventions_stop_the_book) {
    const std::vector<std::pair<std::string, std::string>> faults{
        {R"("currencies": [{"name": "EUR", "rate": 0}])", "currencies: fx: is missing"},
        {R"("currencies": [{"name": "EUR", "rate": 0, "fx": 0}])",
         "currencies: 'EUR': fx: must be pos"},
        {R"("currencies": [{"name": "USD", "rate": 0, "fx": 1}])",
         "currencies: 'USD': name: is the rep"},
        {R"("currencies": [{"name": "E", "rate": 0, "fx": 1}, {"name": "e", "rate": 0, "fx": 2}])",
         "currencies: 'E': name: is listed twice"},
        {R"("day_count": "bus/252")", "day_count: 'bus/252' is unknown"},
        {R"("calendar": "NYSE+Lima")", "calendar: 'Lima' is unknown"},
        {R"("holidays": ["2027-02-30"])", "holidays: '2027-02-30' is not a date"},
        {R"("close": "25:00")", "close: '25:00' is not a time of day"},
        {R"("date": "2027-03-19T09:30Z")", "date: '2027-03-19T09:30Z' has no plain time of day"}};
    for (const auto& [field, message] : faults) {
        check_starts(failure(stock, "{\"currency\": \"USD\",\n" + field + "}"),
                     "market:2: " + message);
    }
    check_starts(failure(stock, R"({"currencies": [{"name": "EUR", "rate": 0, "fx": 1}]})"),
                 "market:1: currencies: needs `currency`");
}

BOOST_AUTO_TEST_CASE(dividends_quantos_surfaces_and_jumps) {
    const Book book = read(stock, R"({"date": "2027-01-04", "underlyings": [
        {"name": "A", "spot": 9, "vol": 0.2, "model": "merton", "jump_intensity": 0.5,
         "jump_mean": -0.1, "jump_vol": "15%",
         "dividends": [{"time": "2027-03-01", "amount": 0.4}, {"time": 1.5, "fraction": "2%"}]},
        {"name": "B", "spot": 9, "model": "bates", "v0": 0.04, "kappa": 2, "theta": 0.09, "xi": 0.5,
         "rho": -0.7, "jump_intensity": 1, "jump_mean": 0, "jump_vol": 0.1,
         "quanto": {"foreign_rate": [{"time": 1, "rate": 0.02}], "fx_vol": 0.1, "correlation": -0.3}},
        {"name": "C", "spot": 9, "model": "local_vol", "surface":
         {"times": ["2027-07-01", 1], "strikes": [8, 9, 10], "vols": [[0.3, 0.25, 0.2], [0.3, 0.26, 0.22]]}},
        {"name": "D", "spot": 9, "surface": {"times": [1], "strikes": [8, 10], "vols": [[0.3, 0.2]]}}]})");
    BOOST_TEST_REQUIRE(book.warnings.empty());
    const std::vector<Underlying>& all = book.market.underlyings;
    BOOST_TEST(std::get<Merton>(all.at(0).model).jump_vol == 0.15);
    BOOST_TEST(std::get<double>(std::get<Merton>(all[0].model).vol) == 0.2);
    BOOST_TEST((std::get<Date>(all[0].dividends.at(0).time) == day(2027, 3, 1)));
    BOOST_TEST(all[0].dividends.at(1).fraction.value() == 0.02);
    BOOST_TEST(std::get<Bates>(all.at(1).model).xi == 0.5);
    BOOST_TEST(all[1].quanto.value().correlation == -0.3);
    BOOST_TEST(std::get<LocalVol>(all.at(2).model).surface.vols.at(1).at(2) == 0.22);
    BOOST_TEST(std::get<LocalVol>(all.at(3).model).surface.strikes.at(1) == 10);
}

BOOST_AUTO_TEST_CASE(a_fault_deep_in_an_underlying_has_its_own_line) {
    const std::string dividends = R"("vol": 0.2, "dividends": [{"time": 1, "amount": 1},)";
    const std::string quanto = R"("vol": 0.2, "quanto": {"foreign_rate": 0, "fx_vol": 0.1,)";
    const std::string surface =
        R"("model": "local_vol", "surface": {"times": [1], "strikes": [1, 2],)";
    const std::string merton = R"("model": "merton", "vol": 0.2, "jump_mean": 0, "jump_vol": 0.1,)";
    const std::vector<std::array<std::string, 3>> faults{
        {dividends, R"({"time": 2, "amount": -1}])", "4: amount: must not be negative"},
        {dividends, R"({"time": 2, "amount": "2%"}])",
         "4: dividends: amount: '2%' is a percentage"},
        {dividends, R"({"time": 2, "fraction": 2}])", "4: fraction: must be between 0 and 1"},
        {dividends, R"({"time": 2}])", "4: dividends: each needs either"},
        {dividends, R"({"time": "2027-01-04", "amount": 1}])", "4: dividends: is a date, so"},
        {dividends, R"({"time": 2, "amuont": 1}])", "4: amuont: is unknown"},
        {quanto, R"("correlation": 2})", "4: quanto: correlation: must be between -1 and 1"},
        {quanto, "}", "3: quanto: correlation: is missing"},
        {surface, R"("vols": [[0.2, "x"]]})", "4: surface: vols: 'x' is not a finite number"},
        {surface, R"("vols": [[0.2]]})", "3: surface: "},
        {surface, R"("vols": [[0.2, 0.2]]}, "vol": 0.2)",
         "4: vol: is '0.2', but the model local_vol"},
        {merton, R"("jump_intensity": -1)", "4: jump_intensity: must be between"},
        {R"("vol": 0.2,)", R"("jump_intensity": 1)", "4: jump_intensity: is '1', but the model"}};
    for (const auto& [third_line, fourth_line, message] : faults) {
        const std::string fields = fmt::format("\"spot\": 2, {}\n{}", third_line, fourth_line);
        check_starts(refusal(stock_and_spread, market_with(fields, "[[1,0,0],[0,1,0],[0,0,1]]")),
                     "book:2: underlying: 'B' is wrong in the market: market:" + message);
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::io::test
