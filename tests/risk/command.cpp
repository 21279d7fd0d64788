#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tests/support/program.hpp"

namespace ulam::test {
namespace {

using boost::test_tools::tolerance;
using Json = rapidjson::Value;

constexpr const char* example_history = "data/risk/history.csv";

std::vector<std::vector<std::string>> csv_rows(const std::string& text) {
    std::vector<std::vector<std::string>> rows;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('#')) continue;
        std::istringstream cells(line);
        rows.emplace_back();
        for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    }
    return rows;
}

double plain_put(double spot, double strike, double vol, double rate, double years) {
    const auto cdf = [](double x) { return std::erfc(-x / std::sqrt(2)) / 2; };
    const double deviation = vol * std::sqrt(years);
    const double d1 = (std::log(spot / strike) + rate * years) / deviation + deviation / 2;
    return strike * std::exp(-rate * years) * cdf(deviation - d1) - spot * cdf(-d1);
}

struct RiskDesk : Program {
    /// What `book` makes over each run of `days` in the example history, worked out here.
    [[nodiscard]] std::vector<double> own_pnl(std::size_t days = 1) const {
        std::vector<double> pnl;
        for (std::size_t t = 1 + days; t < history.size(); ++t) {
            const auto now = [&](int column) { return std::stod(history[t][column]); };
            const auto then = [&](int column) { return std::stod(history[t - days][column]); };
            const double put = plain_put(50 * now(1) / then(1), 48, 0.3 + now(5) - then(5),
                                         0.04 + now(7) - then(7), 0.5);
            pnl.push_back(-900 * (put - plain_put(50, 48, 0.3, 0.04, 0.5)) +
                          200 * 80 * (now(2) / then(2) - 1));
        }
        return pnl;
    }

    [[nodiscard]] Result risk(const std::string& options) const {
        return ulam(fmt::format("risk {} --history {} {}", book, example_history, options));
    }
    [[nodiscard]] rapidjson::Document json(const std::string& options) const {
        return risk("--format json " + options).json();
    }
    /// Of one share of A worth 100, which loses 10% and then gains 20%.
    [[nodiscard]] Result tiny(const std::string& text, const std::string& options = "",
                              const std::string& name = "h.csv") const {
        return ulam(fmt::format("risk {} --format json --history {} {}",
                                write("tiny.csv", "id,type,underlying,spot\nS,stock,A,100\n"),
                                write(name, text), options));
    }

    std::vector<std::vector<std::string>> history = csv_rows(contents_of(example_history));
    std::string book = write("book.csv",
                             "id,type,underlying,option,strike,expiry,quantity,spot,vol,rate,desk\n"
                             "<b>put,european,ACME,put,48,0.5,-900,50,0.3,0.04,=options\n"
                             "shares,stock,BOLT,,,,200,80,,,cash\n");
};

double var_in(const Json& results, unsigned index = 0) {
    return results["measures"][index]["var"].GetDouble();
}

std::vector<double> sorted_part(const std::vector<double>& all, std::size_t first,
                                std::size_t count) {
    std::vector<double> part(&all[first], &all[first] + count);
    std::sort(part.begin(), part.end());
    return part;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(risk_command, RiskDesk)

BOOST_AUTO_TEST_CASE(historical_measures_are_those_worked_out_by_hand,
                     *boost::unit_test::tolerance(1e-9)) {
    const std::vector<double> pnl = own_pnl();
    BOOST_TEST_REQUIRE(pnl.size() == 520);
    const auto all = json("--pnl-file " + path("pnl.csv"));
    const std::vector<double> worst = sorted_part(pnl, 0, 520);
    BOOST_TEST(all["measures"].Size() == 1);
    BOOST_TEST(all["measures"][0]["confidence"].GetDouble() == 0.99);
    BOOST_TEST(var_in(all) == -worst[5]);
    BOOST_TEST(all["measures"][0]["es"].GetDouble() ==
               -(std::reduce(&worst[0], &worst[5]) + 0.2 * worst[5]) / 5.2);
    BOOST_TEST(all["worst"][0]["date"].GetString() ==
               history[2 + std::ranges::min_element(pnl) - pnl.begin()][0]);
    const auto written = csv_rows(contents_of(path("pnl.csv")));
    BOOST_TEST_REQUIRE(written.size() == 521);
    BOOST_TEST(written[520][4] == history.back()[0]);
    BOOST_TEST(std::stod(written[520][5]) == pnl.back());

    const auto latest = json("--window 500 --confidence 99,97.5% --horizon 1,10 --scaling sqrt");
    BOOST_TEST(var_in(latest, 0) == -sorted_part(pnl, 20, 500)[4]);
    BOOST_TEST(var_in(latest, 3) == -std::sqrt(10) * sorted_part(pnl, 20, 500)[12]);
    BOOST_TEST(var_in(json(fmt::format("--from {} --to {}", history[102][0], history[301][0]))) ==
               -sorted_part(pnl, 100, 200)[1]);
    BOOST_TEST(var_in(json("--horizon 10")) == -sorted_part(own_pnl(10), 0, 511)[5]);
}

BOOST_AUTO_TEST_CASE(a_backtest_forecasts_each_day_from_those_before_it) {
    const std::vector<double> pnl = own_pnl();
    std::vector<std::string> dates;
    for (std::size_t t = 270; t < 520; ++t) {
        if (pnl[t] < sorted_part(pnl, t - 100, 100)[4]) dates.push_back(history[t + 2][0]);
    }
    const auto results =
        json("--backtest --window 100 --confidence 0.95 --method all --scenarios 500");
    std::vector<std::string> found;
    for (const Json& day : results["backtest"][0]["exception_days"].GetArray())
        found.emplace_back(day["date"].GetString());
    BOOST_TEST(found == dates, boost::test_tools::per_element());
    for (const Json& test : results["backtest"].GetArray())
        BOOST_TEST(std::abs(test["exceptions"].GetInt() - 12.5) < 10);
    BOOST_TEST(results["backtest"].Size() == 3);
}

BOOST_AUTO_TEST_CASE(a_backtest_without_a_window_uses_every_earlier_move_of_the_horizon) {
    const auto results = json("--backtest --horizon 1,5 --confidence 0.8");
    for (const unsigned index : {0U, 1U}) {
        const std::size_t days = index == 0 ? 1 : 5;
        const std::vector<double> pnl = own_pnl(days);
        std::vector<std::string> dates;
        for (std::size_t t = 270; t < 520; t += days) {
            const std::size_t count = t + 1 - days;
            if (pnl[t] < sorted_part(pnl, 0, count)[(count + 4) / 5 - 1])
                dates.push_back(history[t + days + 1][0]);
        }
        const Json& test = results["backtest"][index];
        std::vector<std::string> found;
        for (const Json& day : test["exception_days"].GetArray())
            found.emplace_back(day["date"].GetString());
        BOOST_TEST(found == dates, boost::test_tools::per_element());
        BOOST_TEST(test["horizon"].GetUint() == days);
        BOOST_TEST(test["periods"].GetUint() == 250 / days);
    }
}

BOOST_AUTO_TEST_CASE(each_forecast_is_the_var_that_was_reported_then) {
    for (const std::string more : {"", "--scaling sqrt --window 60 --decay 0.9"}) {
        const std::string options =
            "--method all --scenarios 200 --horizon 4 --confidence 0.6 " + more;
        const auto tested = json(options + " --backtest-days 80");
        for (unsigned i = 0; i < 3; ++i) {
            const Json& miss = tested["backtest"][i]["exception_days"][0];
            const auto row = std::ranges::find(history, std::string(miss["date"].GetString()),
                                               [](const auto& cells) { return cells[0]; });
            BOOST_TEST(miss["var"].GetDouble() == var_in(json(options + " --to " + row[-4][0]), i),
                       tolerance(1e-9));
        }
    }
}

BOOST_AUTO_TEST_CASE(drawn_moves_of_a_long_horizon_are_valued_at_their_full_size) {
    book = write(
        "straddle.csv",
        "id,type,underlying,option,strike,expiry,quantity,spot,vol,rate\n"
        "C,european,CRUX,call,102,1,-100,100,0.2,0\nP,european,CRUX,put,102,1,-100,100,0.2,0\n");
    // With next to no delta, the loss grows with the days rather than with their root.
    const auto results = json("--method monte-carlo,delta-gamma --scenarios 2000 --horizon 1,9");
    for (const unsigned i : {0U, 2U}) BOOST_TEST(var_in(results, i + 1) > 5 * var_in(results, i));
}

BOOST_AUTO_TEST_CASE(monte_carlo_of_shares_matches_the_normal_formula) {
    book = write("shares.csv",
                 "id,type,underlying,quantity,spot\nA,stock,ACME,30,50\nB,stock,BOLT,-10,80\n");
    std::vector<double> pnl;
    for (std::size_t t = 2; t < history.size(); ++t) {
        const auto move = [&](int i) {
            return std::stod(history[t][i]) / std::stod(history[t - 1][i]) - 1;
        };
        pnl.push_back(1500 * move(1) - 800 * move(2));
    }
    const double variance = (std::inner_product(pnl.begin(), pnl.end(), pnl.begin(), 0.0) -
                             std::pow(std::reduce(pnl.begin(), pnl.end()), 2) / 520) /
                            519;
    const auto results = json("--method monte-carlo,delta-gamma --scenarios 4e5");
    // Four standard errors.
    BOOST_TEST(var_in(results) == 2.326348 * std::sqrt(variance), tolerance(0.0102));
    BOOST_TEST(var_in(results, 1) == var_in(results), tolerance(1e-6));
}

BOOST_AUTO_TEST_CASE(delta_gamma_misses_full_revaluation_only_at_third_order) {
    // Delta-hedged, in two currencies, so that the second-order terms are most of the profit.
    const std::string market = write("market.json", R"({"currency": "USD", "rate": 0.03,
        "currencies": [{"name": "EUR", "rate": 0.02, "fx": 1.5}], "correlation": [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]],
        "underlyings": [{"name": "ACME", "spot": 50, "vol": 0.3}, {"name": "BOLT", "spot": 80, "vol": 0.25},
                        {"name": "CRUX", "spot": 20, "vol": 0.4, "currency": "EUR"}]})");
    for (const char* trade :
         {"european,ACME,call,70,1,", "european,CRUX,put,20,1,", "spread,BOLT|ACME,call,30,1,"}) {
        book = write(
            "one.csv",
            fmt::format("id,type,underlying,option,strike,expiry,quantity\nT,{}-100\n", trade));
        const Result result = risk(fmt::format(
            "--market {} --method monte-carlo,delta-gamma --scenarios 300 --pnl-file {}", market,
            path("pnl.csv")));
        BOOST_TEST(has(result.err, "Currency risk") == has(trade, "CRUX"));
        const auto rows = csv_rows(contents_of(path("pnl.csv")));
        BOOST_TEST_REQUIRE(rows.size() == 601, result.err);
        double gaps = 0;
        double sizes = 0;
        for (std::size_t i = 1; i <= 300; ++i) {
            gaps += std::abs(std::stod(rows[i][5]) - std::stod(rows[i + 300][5]));
            sizes += std::abs(std::stod(rows[i][5]));
        }
        BOOST_TEST(gaps / sizes < 0.005, trade << " " << gaps / sizes);
    }
}

BOOST_AUTO_TEST_CASE(contributions_add_up_whatever_the_threads) {
    book = "data/risk/book.csv --market data/market.json";
    const std::string options =
        "--method all --by desk,option --horizon 1,5 --scenarios 300 --paths 1024 --window 100 "
        "--confidence 0.95";
    const auto results = json(options + " --threads 1");
    BOOST_TEST((results["contributions"] == json(options + " --threads 3")["contributions"]));
    BOOST_TEST_REQUIRE(results["contributions"].Size() == 6);
    for (unsigned i = 0; i < 6; ++i) {
        BOOST_TEST(results["contributions"][i]["by"].MemberCount() == 4);
        for (const auto& grouping : results["contributions"][i]["by"].GetObject()) {
            for (const char* measure : {"var", "es"}) {
                double sum = 0;
                for (const Json& group : grouping.value.GetArray())
                    sum += group[measure].GetDouble();
                BOOST_TEST(sum == results["measures"][i][measure].GetDouble(), tolerance(1e-10));
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_contribution_is_the_slope_of_the_measure_in_the_position) {
    const std::string options = "--method all --scenarios 3000";
    const auto before = json(options);
    std::string text = contents_of(book);
    book = write("more.csv", text.replace(text.find(",200,"), 5, ",200.002,"));
    const auto after = json(options);
    for (unsigned i = 0; i < 3; ++i) {
        const double slope =
            (after["measures"][i]["es"].GetDouble() - before["measures"][i]["es"].GetDouble()) /
            1e-5;
        const Json& trades = before["contributions"][i]["by"]["trade"];
        const Json& shares = trades[trades[0]["name"] == "shares" ? 0 : 1];
        BOOST_TEST(shares["es"].GetDouble() == slope, tolerance(1e-5));
    }
}

BOOST_AUTO_TEST_CASE(every_layout_of_a_history_reads_alike) {
    const std::map<std::string, std::string> files = {
        {"wide.csv",
         "Closes\n\ndate;B;a\n07.01.2026;1;54,0\n05.01.2026;;50,0\n06.01.2026;2;45,0\n"},
        {"long.csv",
         "Ticker,Date,Close,Adj "
         "Close\nA,2026-01-05,9,50\nB,2026-01-05,1,1\nA,2026-01-06,9,45\nA,2026-01-07,9,54\n"},
        {"yahoo-A-2026.csv",
         "Date,Open,High,Close,Adj "
         "Close,Volume\n2026-01-05,1,1,1,50,7\n2026-01-06,1,1,1,45,7\n2026-01-07,1,1,1,54,7\n2026-"
         "01-08,null,null,null,null,null\n"},
        {"stacked.csv",
         "Price,Close,Close,Volume\nTicker,B,A,A\nDate,,,\n2026-01-05 "
         "00:00:00-05:00,1,50,7\n2026-01-06 00:00:00-05:00,1,45,7\n2026-01-07 "
         "00:00:00-05:00,1,54,7\n"},
        {"prices.csv", "date,close\n2026-01-05,50\n2026-01-06,45\n2026-01-07,54\n"}};
    for (const auto& [name, text] : files) {
        const Result result = tiny(text, "", name);
        BOOST_TEST_INFO_SCOPE(name << result.err);
        BOOST_TEST(var_in(result.json()) == 10.0, tolerance(1e-12));
        BOOST_TEST(!has(result.err, "left out"));
    }
    const std::string rest =
        "--history A=" + write("rest.csv", "day,x\n2026-01-06,45\n2026-01-07,54\n");
    BOOST_TEST(
        tiny("date,A\n2026-01-05,50\n2026-01-06,45\n", rest).json()["history"]["moves"].GetInt() ==
        2);
    BOOST_TEST(has(tiny("date,A\n2026-01-05,50\n2026-01-06,46\n", rest).err,
                   "rest.csv:2: A: is 45 on 2026-01-06, but"));
    BOOST_TEST(has(tiny(files.at("prices.csv"), "", "MSFT.csv").err, "--history NAME="));
    const Result damaged =
        tiny("date,A\n2026-01-01,0\n2026-01-02,4O\n2026-01-05,50\n2026-01-06,45\n2026-01-07,54\n");
    BOOST_TEST((has(damaged.err, "h.csv:2: A: 0 cannot") && has(damaged.err, "h.csv:3: A: '4O'")));
}

BOOST_AUTO_TEST_CASE(a_mapping_joins_names_gives_proxies_and_settles_units) {
    const std::string prices =
        "date,^A,IDX\n2026-01-05,,200\n2026-01-06,45,190\n2026-01-07,54,195\n";
    const auto mapped = [&](const std::string& text) {
        return "--mapping " + write("map.csv", text);
    };
    const Result proxied = tiny(prices, mapped("name,series,proxy,beta\nA,^A,IDX,2\n"));
    BOOST_TEST(var_in(proxied.json()) == 10.0, tolerance(1e-12));
    BOOST_TEST(has(proxied.out, "A moves by 2 times IDX"));
    BOOST_TEST(has(tiny(prices, mapped("name,series,proxy,beta\nA,^A,IDX,n/a\n")).err, ":2: beta"));
    BOOST_TEST(
        has(tiny(prices, mapped("name,series\nA,IDX\nZ,^A\n")).out, "'Z' is not in the book"));
    BOOST_TEST(has(tiny(prices, mapped("name,series,proxi\nA,^A,IDX\n")).err,
                   "map.csv:1: proxi: did you mean 'proxy'?"));

    book = write("put.csv",
                 "id,type,underlying,option,strike,expiry,spot,vol,rate\nP,european,A,put,50,1,50,"
                 "0.2,0.01\n");
    const std::string call = fmt::format(
        "risk {} --format json --history {} ", book,
        write(
            "levels.csv",
            "date,A,VIX,1 Yr\n2026-01-05,9,20,0.05\n2026-01-06,9,17,0.15\n2026-01-07,9,25,0.1\n"));
    BOOST_TEST(has(ulam(call).out, "spots alone leaves out vega risk"));
    BOOST_TEST(
        has(ulam(call + mapped("name,factor,series\n,rate,1 Yr\n")).err, "could be in percent"));
    const Result both =
        ulam(call + mapped("name,factor,series,unit\nA,vol,VIX\n,rate,1 Yr,percent\n"));
    BOOST_TEST(
        var_in(both.json()) == plain_put(50, 50, 0.2, 0.01, 1) - plain_put(50, 50, 0.17, 0.011, 1),
        tolerance(1e-9));
    BOOST_TEST(!has(both.out, "vega risk"));
}

BOOST_AUTO_TEST_CASE(a_trade_without_history_is_refused_and_the_rest_are_measured) {
    const double whole = var_in(json(""));
    book = write("more.csv", contents_of(book) + "lost,stock,NONE,,,,5,10,,,cash\n");
    const Result result = risk("--format json");
    BOOST_TEST(result.status == 1);
    BOOST_TEST(has(result.err, "more.csv:4: underlying: 'NONE' has no prices"));
    BOOST_TEST(!result.json()["total"]["complete"].GetBool());
    BOOST_TEST(var_in(result.json()) == whole);
    BOOST_TEST(has(risk("").out, "PARTIAL"));
    BOOST_TEST(has(risk("--format csv").out, "partial total"));
}

BOOST_AUTO_TEST_CASE(names_stay_text_and_the_page_has_its_parts) {
    const Result result = risk("--format csv --by desk --report " + path("page.html"));
    BOOST_TEST(has(result.out, "desk,'=options,"));
    const std::string page = contents_of(path("page.html"));
    BOOST_TEST(!has(page, "<b>put"));
    for (const char* part : {"&lt;b&gt;put", "Profit and loss over 1 day", "Shortfall by desk",
                             "Kupiec", "VaR by number of scenarios", "the 6th of 520"})
        BOOST_TEST(has(page, part), part);
}

BOOST_AUTO_TEST_CASE(a_wrong_call_is_refused_with_its_cause) {
    const std::string copy = write("copy.csv", contents_of(example_history));
    const std::map<std::string, std::string> calls = {
        {"--confidence 100", "confidence: must be"},
        {"--degrees 2 --method monte-carlo", "above 2"},
        {"--by dsek", "did you mean 'desk'?"},
        {"--from 2030-01-01", "0 daily moves in these dates"},
        {"--horizon 600", "at least 601"},
        {"--tf32 --precision double", "tf32"},
        {fmt::format("--history {0} --pnl-file {0}", copy), "would be overwritten"},
        {fmt::format("--pnl-file {0} --covariance-file {0}", path("x")),
         "the same place as --pnl-file"}};
    for (const auto& [options, cause] : calls) {
        const Result result = risk(options);
        BOOST_TEST((result.status == 2 && has(result.err, cause)), options << ": " << result.err);
    }
    BOOST_TEST(risk("--device gpu").status == 3);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
