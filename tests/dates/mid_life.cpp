#include "tests/dates/desk.hpp"

namespace ulam::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
namespace utf = boost::unit_test;

constexpr Date struck = 2027y / 1 / 4;

/// A rises to 108.3 on 23 January, falls to 92.3 on 2 March, and is at 107.4 on 5 April.
double level_of(char name, Date date) {
    const auto day = static_cast<double>((date - struck).count());
    return name == 'A' ? 100 * std::exp(0.08 * std::sin(day / 12))
                       : 50 * std::exp(0.05 * std::sin(day / 9));
}

/// Without volatility, and with yields that make the spot follow `level_of`.
std::string foretold(char name, Date today) {
    std::string pillars;
    for (int day = 1; day < 100; ++day) {
        const double growth = std::log(level_of(name, today + days(day)) / level_of(name, today));
        pillars += fmt::format("{{'time': '{}', 'rate': {}}},", to_string(today + days(day)),
                               -growth * 365 / day);
    }
    return fmt::format("{{'name': '{}', 'spot': {}, 'vol': 0, 'dividend_yield': [{}]}}", name,
                       level_of(name, today), pillars);
}

/// Valued on Wednesday 13 January 2027, when nothing moves any more.
struct StillDesk : Desk {
    StillDesk() {
        market =
            "'date': '2027-01-13', 'rate': 0.05, 'underlyings': "
            "[{'name': 'A', 'spot': 100, 'vol': 0, 'dividend_yield': 0.05}]";
        fixings =
            "date,A\n2027-01-04,100\n2027-01-05,110\n2027-01-06,70\n2027-01-07,60\n"
            "2027-01-08,90\n2027-01-11,80\n2027-01-12,104\n";
    }

    static double discount(int day) { return std::exp(-0.05 * day / 365); }
    static std::string on_a(const std::string& fields) {
        return "'underlying': 'A', 'expiry': '2027-01-15', " + fields;
    }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(mid_life)

// With no interest, and a lag so long that nothing gets paid, the passing of time changes no value.
// On the first day the engine simulates the whole life; later, more and more of it is replayed.
BOOST_FIXTURE_TEST_CASE(replaying_the_past_agrees_with_simulating_it, Desk) {
    const std::string one = "'underlying': 'A', ";
    const std::string call = one + "'option': 'call', 'strike': 95, ";
    const std::string barrier = call + "'type': 'barrier', 'rebate': 3, ";
    const std::string touch = one + "'type': 'touch', 'cash': 7, 'monitoring': 'daily', ";
    const std::string note =
        "'type': 'autocallable', 'underlyings': ['A', 'B'], 'notional': 100, "
        "'coupon': 0.01, 'put_strike': 1.1, 'coupon_level': 0.99, ";
    const std::string window = "'monitoring_start': '2027-01-20', 'monitoring_end': '2027-03-04'";
    const std::vector<std::string> trades = {
        call + "'type': 'european'",
        call + "'type': 'digital', 'pays': 'asset'",
        "'type': 'spread', 'underlyings': ['A', 'B'], 'option': 'call', 'strike': 40",
        call + "'type': 'asian', 'average': 'arithmetic', 'fixings': 'weekly'",
        one + "'type': 'asian', 'option': 'call', 'average': 'geometric', 'fixings': 7",
        barrier + "'barrier_type': 'down_out', 'barrier': 95, 'monitoring': 'continuous'",
        barrier + "'barrier_type': 'down_out', 'barrier': 90, 'monitoring': 'daily'",
        barrier + "'barrier_type': 'up_in', 'barrier': 106, 'monitoring': 'weekly'",
        barrier +
            "'barrier_type': 'up_in', 'barrier': 106, 'monitoring': ['2027-01-05', '2027-02-10']",
        barrier +
            "'barrier_type': 'up_out', 'barrier': 106, 'monitoring': ['2027-01-05', '2027-02-10']",
        touch + "'barrier_type': 'down_in', 'barrier': 95, 'paid': 'at_hit'",
        touch + "'barrier_type': 'down_in', 'barrier': 95, 'paid': 'at_expiry'",
        touch + "'barrier_type': 'down_out', 'barrier': 90",
        call +
            "'type': 'double_barrier', 'lower': 94, 'upper': 120, 'knock': 'in', 'monitoring': "
            "'daily'",
        call +
            "'type': 'double_barrier', 'lower': 80, 'upper': 120, 'knock': 'out', 'monitoring': "
            "'continuous'",
        barrier + "'barrier_type': 'down_out', 'barrier': 95, 'monitoring': 'continuous', " +
            window,
        barrier + "'barrier_type': 'up_in', 'barrier': 103, 'monitoring': 'daily', " + window,
        touch + "'barrier_type': 'up_in', 'barrier': 101, 'paid': 'at_expiry', " + window,
        one +
            "'type': 'double_touch', 'lower': 95, 'upper': 120, 'knock': 'in', 'cash': 5, 'paid': "
            "'at_hit', 'monitoring': 'daily'",
        one +
            "'type': 'double_touch', 'lower': 80, 'upper': 120, 'knock': 'out', 'cash': 5, "
            "'monitoring': 'continuous', " +
            window,
        call + "'type': 'lookback', 'monitoring': 'daily'",
        one + "'type': 'lookback', 'option': 'call', 'monitoring': 'monthly'",
        one + "'type': 'forward_start', 'option': 'call', 'reset': '2027-02-17', 'moneyness': 0.9",
        one +
            "'type': 'cliquet', 'resets': 'weekly', 'local_floor': -0.01, 'local_cap': 0.03, "
            "'global_cap': 0.5",
        one + "'type': 'variance_swap', 'strike': 0.001, 'fixings': 'daily'",
        note +
            "'observations': 'weekly', 'autocall_level': 2, 'memory': true, 'knock_in_level': "
            "0.94, 'monitoring': 'daily'",
        note +
            "'observations': 'weekly', 'autocall_level': 1.005, 'first_call': 6, 'memory': true, "
            "'knock_in_level': 0.5",
        note +
            "'observations': 'monthly', 'autocall_level': [1.2, 0.9, 0.8], 'knock_in_level': 0.5",
        note +
            "'observations': ['2027-01-20', '2027-02-10'], 'autocall_level': 2, 'knock_in_level': "
            "0.99, 'monitoring': ['2027-01-20']"};
    fixings = "date,A,B\n";
    for (Date date = struck - days(7); date < struck + days(100); date += days(1))
        fixings +=
            fmt::format("{},{},{}\n", to_string(date), level_of('A', date), level_of('B', date));

    std::string book;
    for (const std::string& trade : trades) {
        book.append(book.empty() ? "" : "}, {").append(trade);
        book += ", 'start': '2027-01-04', 'expiry': '2027-04-05', 'payment_lag': 200";
    }
    std::vector<double> first_day;
    for (const int day : {0, 1, 14, 16, 31, 44, 59, 75, 88, 91, 92, 98, -3}) {
        const Date today = struck + days(day);
        market = fmt::format(
            "'date': '{}', 'rate': 0, 'calendar': 'NYSE', 'underlyings': [{}, {}], "
            "'correlation': [[1, 0], [0, 1]]",
            to_string(today), foretold('A', today), foretold('B', today));
        const io::Book aged = read(book);
        BOOST_TEST_REQUIRE(aged.trades.size() == trades.size());
        const Valuation valuation = engine.price(aged.trades, aged.market, settings).valuation;
        for (std::size_t i = 0; i < trades.size(); ++i) {
            BOOST_TEST_INFO_SCOPE("day " << day << ": " << trades[i]);
            const auto* error = std::get_if<FieldError>(&valuation.trades[i]);
            if (day < 0 && trades[i].find("lookback") != std::string::npos) {
                check_has(error ? error->what() : "", "start: is in the future");
                continue;
            }
            BOOST_TEST_REQUIRE(!error, (error ? error->what() : ""));
            const double value = std::get<Price>(valuation.trades[i]).value;
            if (day == 0) first_day.push_back(value);
            BOOST_TEST(value > 0);
            BOOST_TEST(value == first_day[i], boost::test_tools::tolerance(1e-9));
        }
    }
}

BOOST_FIXTURE_TEST_CASE(expiry_today_or_past, StillDesk, *utf::tolerance(1e-12)) {
    const std::string call = "'underlying': 'A', 'option': 'call', 'strike': 75, ";
    BOOST_TEST(value(call + "'type': 'european', 'expiry': '2027-01-13'") == 25);
    BOOST_TEST(value(call + "'type': 'asian', 'average': 'arithmetic', 'fixings': 3, "
                            "'past_fixings': [80], 'expiry': 0") == 20);
    const std::string monday = call + "'type': 'european', 'expiry': '2027-01-11'";
    BOOST_TEST(value(monday) == 0);
    check_has(warnings(monday), "it expired on 2027-01-11, so it is worth 0");
    BOOST_TEST(value(monday + ", 'payment_lag': 1") == 0);
    BOOST_TEST(value(monday + ", 'payment_lag': 2") == 5);
    BOOST_TEST(value(monday + ", 'payment_lag': 5") == 5 * discount(5));
    check_has(warnings(call + "'type': 'european', 'expiry': -0.1"), "worth 0");
    check_has(refusal(call + "'type': 'lookback', 'monitoring': 'continuous', 'expiry': "
                             "'2027-01-11', 'payment_lag': 5"),
              "start: is missing");
    check_has(refusal(monday + ", 'start': '2027-01-12'"), "start: is after the expiry");
    check_has(refusal("'type': 'settled', 'underlying': 'A'"), "'settled' is unknown");
}

BOOST_FIXTURE_TEST_CASE(a_missing_fixing_is_refused_by_name_and_date, StillDesk) {
    const std::string asian =
        on_a("'type': 'asian', 'option': 'put', 'strike': 99, 'average': 'arithmetic', ");
    check_has(refusal(asian + "'fixings': 'daily', 'start': '2026-12-30'"),
              "fixings: A has no close for 2026-12-31 in ");
    check_has(refusal(asian + "'fixings': ['2027-01-09']"),
              "2027-01-09 in " + path("closes") + ": it is not a business day");
    BOOST_TEST(value(asian + "'fixings': ['2027-01-09'], 'roll': 'following'") == 19 * discount(2),
               boost::test_tools::tolerance(1e-12));
    check_has(refusal(asian + "'fixings': ['2027-01-08T09:30']"), "no close for 2027-01-08T09:30");
    fixings.clear();
    check_has(refusal(asian + "'fixings': ['2027-01-08']"),
              "A has no close for 2027-01-08: give past closes with --fixings");
}

BOOST_FIXTURE_TEST_CASE(what_a_trade_says_of_its_past_must_fit_its_dates, StillDesk,
                        *utf::tolerance(1e-12)) {
    const std::string asian = on_a(
        "'type': 'asian', 'option': 'call', 'strike': 0, 'average': 'arithmetic', "
        "'fixings': ['2027-01-06', '2027-01-11', '2027-01-15'], 'past_fixings': ");
    BOOST_TEST(value(asian + "[70, 80]") == 250.0 / 3 * discount(2));
    check_has(refusal(asian + "[70]"), "past_fixings: has 1 values, but 2 of");
    check_has(refusal(asian + "[70, 81]"), "has 81 for 2027-01-11, but the close was 80");

    const std::string barrier = on_a(
        "'type': 'barrier', 'option': 'call', 'strike': 90, 'barrier': 50, "
        "'barrier_type': 'down_in', 'start': '2027-01-04', 'monitoring': ");
    check_has(refusal(barrier + "'daily', 'breached': true"), "breached: is true, but no close");
    BOOST_TEST(value(barrier + "'continuous', 'breached': true") == 10 * discount(2));
    check_has(warnings(barrier + "'continuous'"),
              "judged not hit by the daily closes since 2027-01-04");

    const std::string lookback =
        on_a("'type': 'lookback', 'option': 'put', 'monitoring': 'continuous'");
    const std::string started = lookback + ", 'start': '2027-01-04', 'extreme': ";
    BOOST_TEST(value(started + "115") == 15 * discount(2));
    BOOST_TEST(value(started + "105") == 10 * discount(2));
    check_has(warnings(started + "105"), "a fixing has reached 110");
    check_has(warnings(lookback), "it has no `start`");

    const std::string cliquet = on_a("'type': 'cliquet', 'resets': ['2027-01-11', '2027-01-15']");
    check_has(refusal(cliquet), "start: is missing");
    check_has(refusal(cliquet + ", 'start': '2027-01-12'"), "resets: 2027-01-11 is before `start`");
    BOOST_TEST(value(cliquet + ", 'start': '2027-01-04'") == (-0.2 + 0.25) * discount(2));

    fixings.clear();
    check_has(warnings(asian + "[70, 81]"), "taken to be those of its dates from 2027-01-06");
    BOOST_TEST(value(started + "105") == 5 * discount(2));
    BOOST_TEST(value(on_a("'type': 'cliquet', 'resets': 1, 'past_fixings': [100, 80]")) ==
               0.05 * discount(2));
    const std::string swap = on_a(
        "'type': 'variance_swap', 'strike': 0.04, 'fixings': ['2027-01-15'], 'past_fixings': [100, "
        "80]");
    check_has(refusal(swap), "start: must be given");
    BOOST_TEST(value(swap + ", 'start': '2027-01-04'") ==
               (2 * std::pow(std::log(0.8), 2) * 365 / 11 - 0.04) * discount(2));
}

BOOST_FIXTURE_TEST_CASE(an_autocallable_in_mid_life, StillDesk, *utf::tolerance(1e-12)) {
    const std::string note = on_a(
        "'type': 'autocallable', 'notional': 100, 'coupon': 0.02, 'memory': true, "
        "'observations': ['2027-01-06', '2027-01-07', '2027-01-11', '2027-01-15'], "
        "'monitoring': 'daily', 'put_strike': 1.25, 'start': '2027-01-04', ");
    // The closes are at 70%, 60% and 80%. Reaching a level earns a coupon, but does not knock in.
    const std::string alive = note + "'autocall_level': 2, ";
    BOOST_TEST(value(alive + "'coupon_level': 0.7, 'knock_in_level': 0.6") == 102 * discount(2));
    BOOST_TEST(value(alive + "'coupon_level': 0.7, 'knock_in_level': 0.61") == 82 * discount(2));
    BOOST_TEST(value(alive + "'coupon_level': 0.7, 'knock_in_level': 0.6, 'payment_lag': 3") ==
               4 * discount(1) + 102 * discount(7));
    const std::string missing = alive + "'coupon_level': 0.9, 'knock_in_level': 0.5";
    BOOST_TEST(value(missing) == 108 * discount(2));
    BOOST_TEST(value(missing + ", 'missed_coupons': 3") == 108 * discount(2));
    check_has(refusal(missing + ", 'missed_coupons': 1"), "missed_coupons: is 1, but the closes");
    check_has(refusal(missing + ", 'knocked_in': true"), "knocked_in: is true, but no close");

    const std::string called =
        note + "'autocall_level': 0.7, 'first_call': 2, 'coupon_level': 0.8, 'knock_in_level': 0.5";
    check_has(warnings(called), "it was called on 2027-01-11, so it is worth 0");
    BOOST_TEST(value(called + ", 'payment_lag': 3") == 106 * discount(1));
}

BOOST_FIXTURE_TEST_CASE(a_note_struck_later_is_todays_note_discounted, Desk) {
    market =
        "'rate': 0.05, 'correlation': [[1, 0.5], [0.5, 1]], 'underlyings': "
        "[{'name': 'A', 'spot': 100, 'vol': 0.3}, {'name': 'B', 'spot': 20, 'vol': 0.2}]";
    settings.paths = 16384;
    const std::string note =
        "'type': 'autocallable', 'underlyings': ['A', 'B'], 'notional': 100, 'coupon': 0.02, "
        "'coupon_level': 0.8, 'autocall_level': 1, 'knock_in_level': 0.8, 'observations': "
        "'quarterly', ";
    const Price now = price(note + "'expiry': 1");
    const Price later = price(note + "'start': 2, 'expiry': 3");
    BOOST_TEST(std::abs(later.value - std::exp(-0.1) * now.value) <
               4 * std::hypot(now.std_error, later.std_error));
    BOOST_TEST(later.std_error < 0.1);
}

BOOST_AUTO_TEST_CASE(the_example_book_prices) {
    const io::Book book = io::read_book({.book = "data/mid_life/book.csv",
                                         .market = "data/mid_life/market.json",
                                         .fixings = "data/mid_life/fixings.csv"});
    BOOST_TEST(book.refused.empty());
    BOOST_TEST(book.warnings.empty());
    const PricedBook priced =
        Engine({DeviceChoice::Kind::cpu}).price(book.trades, book.market, {.paths = 32});
    for (const Outcome& outcome : priced.valuation.trades)
        BOOST_TEST(std::holds_alternative<Price>(outcome));
}

BOOST_FIXTURE_TEST_CASE(a_continuous_watch_sees_the_lows_and_highs, StillDesk,
                        *utf::tolerance(1e-12)) {
    // The first day's range came before the trade, and one low is missing.
    fixings =
        "date,underlying,high,low,close\n2027-01-06,A,150,50,100\n2027-01-07,A,104,85,99\n"
        "2027-01-08,A,112,0,101\n2027-01-11,A,103,97,100\n2027-01-12,A,102,98,100\n";
    const auto started = [](const std::string& fields) {
        return on_a("'start': '2027-01-06', " + fields);
    };
    const std::string barrier =
        started("'type': 'barrier', 'option': 'call', 'strike': 90, 'barrier_type': 'down_out', ");
    BOOST_TEST(value(barrier + "'barrier': 85, 'monitoring': 'continuous'") == 0);
    check_has(warnings(barrier + "'barrier': 85, 'monitoring': 'continuous'"),
              "hit by the low or the high of 2027-01-07");
    BOOST_TEST(value(barrier + "'barrier': 84, 'monitoring': 'continuous'") == 10 * discount(2));
    BOOST_TEST(value(barrier + "'barrier': 85, 'monitoring': 'daily'") == 10 * discount(2));
    BOOST_TEST(value(started("'type': 'lookback', 'option': 'put', 'monitoring': 'continuous'")) ==
               12 * discount(2));

    const auto script = [&](const std::string& payment) {
        return value(started("'type': 'script', 'script': 'on expiry: pay " + payment + " end'"));
    };
    BOOST_TEST(script("lowest(spot on continuous)") == 85 * discount(2));
    BOOST_TEST(script("highest(spot on daily)") == 101 * discount(2));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
