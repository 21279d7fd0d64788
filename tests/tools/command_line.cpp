// The built program, as users run it.

#include "tests/tools/demos.hpp"

#include "cpu_ref/reference.hpp"
#include "gpu/inventory.hpp"
#include "tests/support/with_quantlib.hpp"

namespace ulam::test {
namespace {

const std::string exotics = " data/exotics.csv --market data/market.json";

}  // namespace

BOOST_FIXTURE_TEST_SUITE(command_line, Program)

BOOST_AUTO_TEST_CASE(the_example_book_prices_and_says_its_accuracy) {
    const Result result = ulam("price" + exotics);
    BOOST_TEST(result.status == 0);
    BOOST_TEST(has(result.out, "worst-of"));
    BOOST_TEST(has(result.out, "Total: -33,3"));
    BOOST_TEST(has(result.out, "within 0.1% of it, unless it is worth under 1% of its notional"));
    BOOST_TEST(!has(result.err, "\r"), "no progress bar off a terminal");
}

BOOST_AUTO_TEST_CASE(json_has_the_fixed_names_and_adds_up) {
    const auto json = ulam(
                          "price - --format json --paths 1000 --seed 7 --rng philox --precision "
                          "double <data/vanillas.csv")
                          .json();
    BOOST_TEST(json["run"]["device"].GetString() == "cpu");
    BOOST_TEST(json["run"]["precision"].GetString() == "double");
    BOOST_TEST(json["run"]["rng"].GetString() == "philox");
    BOOST_TEST(json["run"]["seed"].GetInt() == 7);
    double total = 0;
    for (const auto& trade : json["trades"].GetArray()) {
        BOOST_TEST(trade["paths"].GetInt() == 1024);
        BOOST_TEST(trade["std_error"].GetDouble() > 0);
        BOOST_TEST(trade["value"].GetDouble() ==
                   trade["price"].GetDouble() * trade["quantity"].GetDouble());
        total += trade["value"].GetDouble();
    }
    BOOST_TEST(json["trades"].Size() == 4);
    BOOST_TEST(json["total"]["value"].GetDouble() == total);
    BOOST_TEST(json["total"]["complete"].GetBool());
    BOOST_TEST(json["refused"].Empty());
}

BOOST_AUTO_TEST_CASE(bad_rows_are_refused_by_place_and_the_rest_is_priced) {
    const std::string book = write("book.csv",
                                   "id,type,underlying,option,strike,expiry,spot,vol,rate,price\n"
                                   "a,europaen,A,call,100,1,100,0.2,0.05,1\n"
                                   "=b,european,A,call,100,1,100,0.2,0.05,2\n"
                                   "c,european,A,call,100,1,100,-0.2,0.05,3\n"
                                   "d,european,A,call,NaN,1,100,0.2,0.05,4\n"
                                   "e,european,A,call,100,,100,0.2,0.05,5\n");
    const Result result = ulam("price --format json " + book);
    BOOST_TEST(result.status == 1);
    const auto json = result.json();
    BOOST_TEST(json["trades"].Size() == 1);
    BOOST_TEST(json["trades"][0]["price"].GetDouble() == 10.4506,
               boost::test_tools::tolerance(5e-3));
    BOOST_TEST(!json["total"]["complete"].GetBool());
    for (unsigned i = 0;
         const char* place : {":2: type: ", ":4: vol: ", ":5: strike: ", ":6: expiry: "}) {
        BOOST_TEST(has(json["refused"][i++]["message"].GetString(), book + place));
        BOOST_TEST(has(result.err, book + place));
    }
    BOOST_TEST(has(ulam("price " + book).out, "partial: 4 of 5 trades refused"));

    BOOST_TEST(ulam("price " + book + " -o " + path("prices.csv")).out.empty());
    std::istringstream csv(contents_of(path("prices.csv")));
    const std::vector<std::pair<std::string, std::string>> ends = {
        {"id,type,price,std_error,", ",book_price,valuation_date,reporting_currency"},
        {"a,,", ",1,,"},
        {"'=b,european,10.4", ",2,,"},
        {"c,,", ",3,,"}};
    for (const auto& expected : ends) {
        std::string line;
        std::getline(csv, line);
        BOOST_TEST((line.starts_with(expected.first) && line.ends_with(expected.second)), line);
    }
}

BOOST_AUTO_TEST_CASE(a_wrong_call_is_status_2_and_names_its_cause) {
    const std::string book = write("book.csv", contents_of("data/vanillas.csv"));
    const std::vector<std::pair<std::string, std::string>> calls = {
        {"price", "BOOK"},
        {"prize " + book, "prize"},
        {"price absent.csv", "absent.csv"},
        {"price " + book + " --paths 0", "--paths"},
        {"price " + book + " --tolerance nan", "--tolerance"},
        {"price " + book + " --rng twister", "sobol, philox"},
        {"price " + book + " --device tpu", "--device"},
        {"price " + book + " -o " + book, "overwritten"},
        {"price " + book + " --config " + write("typo.toml", "pahts = 5\n"), "pahts"}};
    for (const auto& call : calls) {
        const Result result = ulam(call.first);
        BOOST_TEST(result.status == 2, call.first);
        BOOST_TEST(has(result.err, call.second), result.err);
    }
    BOOST_TEST(contents_of(book) == contents_of("data/vanillas.csv"));
}

BOOST_AUTO_TEST_CASE(a_missing_gpu_is_status_3_unless_the_choice_was_left_open) {
    const Result forced = ulam("price data/vanillas.csv --device gpu");
    BOOST_TEST(forced.status == 3);
    BOOST_TEST(has(forced.err, "no usable GPU: "));
    const Result open = ulam("price data/vanillas.csv --threads 1 --paths 2^26");
    BOOST_TEST(open.status == 0);
    BOOST_TEST(has(open.err, "fell back to the CPU: no usable GPU: ") == gpu::has_driver());
    BOOST_TEST(has(ulam("devices").out, "no usable GPU: "));
}

BOOST_AUTO_TEST_CASE(a_full_disk_is_status_3) {
    BOOST_TEST(ulam("price data/vanillas.csv >/dev/full").status == 3);
}

BOOST_AUTO_TEST_CASE(the_command_line_wins_over_a_config_file) {
    const std::string config = write(
        "run.toml",
        "format = \"json\"\nseed = 3\nsteps_per_year = 12\nmax-trades = 5\n[price]\npaths = 64\n");
    const auto json = ulam("price data/vanillas.csv --seed 4 --config " + config).json();
    BOOST_TEST(json["run"]["seed"].GetInt() == 4);
    BOOST_TEST(json["run"]["steps_per_year"].GetDouble() == 12);
    BOOST_TEST(json["trades"][0]["paths"].GetInt() == 64);
}

BOOST_AUTO_TEST_CASE(the_example_books_validate, *boost::unit_test::precondition(with_quantlib)) {
    for (const std::string& book : {exotics, std::string(" data/vanillas.csv")}) {
        const Result result = ulam("validate --format json" + book);
        BOOST_TEST(result.status == 0);
        const auto json = result.json();
        BOOST_TEST(json["validation"]["pass"].GetUint() == json["trades"].Size());
        BOOST_TEST(json["trades"][1]["verdict"].GetString() == "pass");
        BOOST_TEST(json["trades"][1]["reference"].GetDouble() > 0);
    }
}

BOOST_AUTO_TEST_CASE(a_biased_price_fails_validation_with_status_1,
                     *boost::unit_test::precondition(with_quantlib)) {
    const std::string book =
        write("book.json", R"({"market": {"rate": 0.01, "underlyings": [{"name": "A", "spot": 100,
        "model": "heston", "v0": 0.04, "kappa": 4, "theta": 0.25, "xi": 1, "rho": -0.5}]},
        "trades": [{"type": "european", "underlying": "A", "option": "call", "strike": 120, "expiry": 1}]})");
    const Result result = ulam("validate --format json --steps-per-year 4 " + book);
    BOOST_TEST(result.status == 1);
    BOOST_TEST(result.json()["trades"][0]["verdict"].GetString() == "fail");
}

BOOST_AUTO_TEST_CASE(greeks_are_plain_in_json_and_in_desk_units_elsewhere) {
    const std::string book =
        ' ' + write("call.csv",
                    "id,type,underlying,option,strike,expiry,quantity,spot,vol,rate\n"
                    "C,european,=A,call,100,1,-10,100,0.2,0\n");
    // N(0.1) and 100·φ(0.1).
    const double delta = 0.5398278;
    const double vega = 39.695255;
    const auto json = ulam("price --greeks --simulate --format json" + book).json();
    const auto& trade = json["trades"][0];
    BOOST_TEST(std::abs(trade["greeks"]["delta"]["=A"].GetDouble() - delta) < 1e-3);
    BOOST_TEST(std::abs(trade["greeks"]["theta"].GetDouble() + vega / 10) < 1e-2);
    BOOST_TEST(trade["greek_errors"]["gamma"]["=A"].GetDouble() > 0);
    BOOST_TEST(std::abs(json["total"]["greeks"]["vega"]["=A"].GetDouble() + 10 * vega) < 1);

    const Result csv = ulam("price --greeks --format csv" + book);
    BOOST_TEST(has(csv.out, "method,delta,delta_cash,delta_cash_std_error,gamma_1pct,"));
    BOOST_TEST(has(csv.out, "formula,-5.39"));
    BOOST_TEST(has(csv.err, "vega_1pct -3.9"));
    const Result table = ulam("price --greeks=all --greeks-method bump" + book);
    BOOST_TEST((has(table.out, "theta_1d") && has(table.out, "volga_1pct")));
    BOOST_TEST(has(table.out, "A spot move holds fixed"));
    BOOST_TEST(!has(table.out, "by bumping"), "a formula's Greeks need no such note");
    BOOST_TEST(has(ulam("price --greeks --greeks-method bump --paths 256" + exotics).out,
                   "of the simulated trades by bumping"));

    const auto first = ulam("price --greeks=first --paths 1024 --format json" + exotics).json();
    BOOST_TEST(first["total"]["greeks"]["correlation"]["ACME"]["BOLT"].IsNumber());
    BOOST_TEST(first["total"]["greeks"]["rho_by_pillar"][1]["time"].GetDouble() == 1);
    BOOST_TEST(!first["total"]["greeks"].HasMember("gamma"));
    BOOST_TEST(ulam("price --greeks=most" + book).status == 2);
    BOOST_TEST(has(ulam("price --config " + write("greeks.toml", "greeks = true\n") + book).out,
                   "rho_1bp"));
}

BOOST_AUTO_TEST_CASE(bench_sweeps_both_ways_and_marks_what_it_scaled) {
    const std::string small = " --max-trades 100 --max-paths 2^14 --paths 4096 --cell-seconds 0.01";
    const auto json =
        ulam("bench --format json --accuracy 0.5% --report " + path("page.html") + small +
             " --tables "
             "trades,paths,throughput,sharing,greeks,risk,revaluation,accuracy,stac,mixed,leverage,"
             "scaling")
            .json();
    BOOST_TEST(has(contents_of(path("page.html")), "not an audited STAC result"));
    BOOST_TEST(json["by_trades"].Size() == 3);
    BOOST_TEST(json["by_paths"].Size() == 3);
    BOOST_TEST(json["greeks"].Size() == 9);
    const auto& last = json["by_trades"][2];
    BOOST_TEST(last["path_steps"].GetDouble() == 100.0 * 4096 * 252);
    BOOST_TEST(last["cpu_one_core"]["seconds"].GetDouble() > 0);
    BOOST_TEST(last["gpu_warm"].IsNull());
    BOOST_TEST((cpu_ref::quantlib_version().empty() ? last["quantlib"].IsNull()
                                                    : last["quantlib"]["scaled"].GetBool()));

    BOOST_TEST(json["revaluation"].Size() == 2);
    BOOST_TEST(json["leverage"][0]["cpu_one_core"]["seconds"].GetDouble() > 0);
    BOOST_TEST((json["mixed_book"].Size() == 2 && json["scaling"].Size() == 3 &&
                json["shared_paths"].Size() == 3 && json["accuracy"].Size() == 6));
    // For 5 assets: 9 each, a correlation and a cross-gamma for each pair, rho and theta.
    BOOST_TEST(has(json["stac_shape"][0]["remark"].GetString(), "67 sensitivities by adjoint"));
    BOOST_TEST(json["risk"][0]["cpu_all_cores"]["seconds"].GetDouble() > 0);

    const auto swaps =
        ulam("bench --format json --tables swaps --max-trades 3 --paths 4096 --cell-seconds 1000")
            .json();
    BOOST_TEST(swaps["swaps"].Size() == 3);
    BOOST_TEST(has(swaps["swaps"][1]["remark"].GetString(), "sensitivities a set"));

    const auto chosen = ulam("bench --format json --tables paths" + small).json();
    BOOST_TEST(chosen["by_paths"].Size() == 3);
    BOOST_TEST((chosen["by_trades"].Empty() && chosen["greeks"].Empty() && chosen["risk"].Empty()));
    BOOST_TEST(has(ulam("bench --tables vega").err, "'vega' is not one of desk, swaps, trades"));

    const Result table = ulam("bench data/book.json" + small);
    BOOST_TEST(table.status == 0);
    BOOST_TEST(has(table.out, "GPU: none"));
}

BOOST_AUTO_TEST_CASE(bench_times_each_job_of_a_desks_day) {
    const auto json =
        ulam("bench --format json --tables desk --max-trades 5 --cell-seconds 0.01").json();
    BOOST_TEST_REQUIRE(json["desk"].Size() == 5);
    for (const auto& row : json["desk"].GetArray()) {
        BOOST_TEST(row["trades"].GetInt() == 5);
        BOOST_TEST(row["cpu_all_cores"]["seconds"].GetDouble() > 0);
        BOOST_TEST(row["quantlib"].IsNull() ==
                   (cpu_ref::quantlib_version().empty() || &row == &json["desk"][4]));
    }
}

BOOST_AUTO_TEST_CASE(the_demos_run_without_a_gpu) {
    check_demos(*this, false);
    BOOST_TEST(has(ulam("demo julia").err, "'julia' is not one of matrix-add, matmul"));
    BOOST_TEST(ulam("demo matmul --device gpu").status == 3);
}

BOOST_AUTO_TEST_CASE(a_profile_names_each_phase_and_changes_no_result) {
    const Result result = ulam("price data/vanillas.csv --format csv --profile");
    for (const char* phase : {"read", "compile", "transfer", "kernel", "wait", "write", "total"})
        BOOST_TEST(has(result.err, fmt::format("profile: {} ", phase)), phase);
    BOOST_TEST(result.out == ulam("price data/vanillas.csv --format csv").out);
}

BOOST_AUTO_TEST_CASE(a_long_csv_keeps_its_order_on_many_threads) {
    std::string text = "id,type,underlying,spot\n";
    for (int i = 1; i <= 30'000; ++i) text += fmt::format("{0},stock,A,{0}\n", i);
    const std::string call = "price --exact --format csv " + write("long.csv", text);
    const std::string out = ulam(call + " --threads 3").out;
    BOOST_TEST((out == ulam(call + " --threads 1").out));
    BOOST_TEST(std::ranges::count(out, '\n') == 30'001);
    BOOST_TEST((out.find("\n4096,") < out.find("\n4097,") && has(out, "\n30000,stock,30000,")));
}

BOOST_AUTO_TEST_CASE(a_scripts_error_shows_its_line_and_a_caret) {
    const std::string book = write("bad.csv",
                                   "type,underlying,expiry,script\n"
                                   "script,ACME,1,on expiry pay spto end # \x1b[2J\n");
    const Result result = ulam("price --market data/market.json " + book);
    BOOST_TEST(result.status == 1);
    BOOST_TEST(
        has(result.err,
            "did you mean 'spot'?\n    | on expiry pay spto end #  [2J\n    |               ^\n"));
}

BOOST_AUTO_TEST_CASE(explain_shows_one_trade_and_its_kernel) {
    const std::string call = "explain" + exotics + " --paths 1024 --trade ";
    const auto json = ulam(call + "knock-in --kernel --format json").json();
    BOOST_TEST_REQUIRE(json["trades"].Size() == 1U);
    const auto& trade = json["trades"][0];
    BOOST_TEST(trade["grid"].Size() == 25U);
    BOOST_TEST(
        trade["cash_flows"][0]["present_value"]["mean"].GetDouble() == trade["price"].GetDouble(),
        boost::test_tools::tolerance(1e-5));
    BOOST_TEST(trade["probabilities"]["barrier_hit"]["mean"].GetDouble() > 0.1);
    BOOST_TEST(has(trade["kernel"].GetString(), "simulate"));
    BOOST_TEST(has(ulam(call + "knock-in").out, "barrier_hit"));
    BOOST_TEST(has(ulam(call + "call --format csv").out, "\ncall,2027-06-18,"));

    const std::string config = " --config " + write("flags.toml", "[explain]\nkernel = true\n");
    BOOST_TEST(has(ulam(call + "call" + config).out, "simulate"));
    write("flags.toml", "kernel = false\nupper_bound = false\n");
    BOOST_TEST(!has(ulam(call + "call" + config).out, "simulate"));
    write("flags.toml", "kernel = 3\n");
    BOOST_TEST(ulam(call + "call" + config).status == 2);

    const Result unknown = ulam(call + "knock-on");
    BOOST_TEST(unknown.status == 2);
    BOOST_TEST(has(unknown.err, "did you mean 'knock-in'?"));
}

BOOST_AUTO_TEST_CASE(solve_answers_for_each_trade_or_refuses_it) {
    const std::string book = write("two.csv",
                                   "id,type,underlying,strike,expiry,spot,vol,rate\n"
                                   "f,forward,X,1,0,100,0.2,0\ns,stock,X,,,100,,\n");
    const Result result = ulam("price " + book + " --solve strike --target=-7 --format json");
    const auto json = result.json();
    BOOST_TEST(result.status == 1);
    BOOST_TEST(json["trades"][0]["solution"].GetDouble() == 107,
               boost::test_tools::tolerance(1e-9));
    BOOST_TEST(has(json["refused"][0]["message"].GetString(), "no numeric term 'strike'"));
    BOOST_TEST(
        has(ulam("price " + book + " --solve strike --target 7 --trade f").out, "93.000000"));
    BOOST_TEST(ulam("price " + book + " --solve strike").status == 2);
    BOOST_TEST(ulam("price " + book + " --solve strike --target par").status == 2);
}

BOOST_AUTO_TEST_CASE(a_volatility_of_twenty_names_the_option_that_settles_it) {
    const std::string book =
        write("book.csv",
              "type,underlying,option,strike,expiry,spot,rate,vol\neuropean,A,put,9,1,9,0,20");
    BOOST_TEST(has(ulam("price " + book).err, "write 0.2, or give --percent vol"));
    BOOST_TEST(ulam("price --percent vol " + book).status == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
