#include "io/markets/market_writer.hpp"
#include "tests/dates/desk.hpp"

namespace ulam::test {
namespace {

/// Valued on Monday 4 January 2027.
struct CalendarDesk : Desk {
    void set_calendars(const std::string& changes) {
        market =
            "'date': '2027-01-04', 'currency': 'USD', 'rate': 0.365, 'underlyings': [{'name': 'A', "
            "'spot': 1, 'vol': 0}], 'calendars': [" +
            changes + "]";
    }
    static std::string payment(const std::string& calendar, const std::string& expiry) {
        return fmt::format(
            "'type': 'digital', 'underlying': 'A', 'option': 'call', 'strike': 0, 'cash': 1, "
            "'calendar': '{}', 'expiry': '{}', 'payment_lag': 1",
            calendar, expiry);
    }
    /// From the valuation to the business day after `expiry`.
    long days_to_payment(const std::string& calendar, const std::string& expiry) {
        return std::lround(-1000 * std::log(value(payment(calendar, expiry))));
    }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(calendars, CalendarDesk)

BOOST_AUTO_TEST_CASE(a_market_changes_one_calendar_and_no_other) {
    // Monday the 11th is Japan's Coming of Age Day.
    set_calendars("");
    BOOST_TEST(days_to_payment("Tokyo", "2027-01-08") == 8);
    BOOST_TEST(days_to_payment("SIX", "2027-01-08") == 7);
    set_calendars(
        "{'name': 'Tokyo', 'business_days': ['2027-01-11']}, {'name': 'SIX', 'holidays': "
        "['2027-01-12', '2027-01-11']}");
    BOOST_TEST(days_to_payment("Tokyo", "2027-01-08") == 7);
    BOOST_TEST(days_to_payment("SIX", "2027-01-08") == 9);
    BOOST_TEST(days_to_payment("Tokyo+SIX", "2027-01-08") == 9);
    BOOST_TEST(days_to_payment("Zurich", "2027-01-08") == 7);
    const std::string bond =
        "'type': 'bond', 'notional': 1, 'fixed_rate': 0, 'fixed_frequency': '1Y', "
        "'fixed_day_count': 'act/365', 'start': '2026-01-11', 'expiry': '2027-01-11', 'calendar': "
        "'SIX'";
    BOOST_CHECK_CLOSE(value(bond), std::exp(-0.009), 1e-9);

    const std::string written = io::json_of_market(read(bond).market);
    market = written.substr(1, written.rfind('}') - 1);
    BOOST_TEST(days_to_payment("Tokyo", "2027-01-08") == 7);
    BOOST_TEST(days_to_payment("SIX", "2027-01-08") == 9);
}

BOOST_AUTO_TEST_CASE(a_trade_says_when_it_runs_beyond_the_known_holidays) {
    const std::string unknown = "the holidays of HongKong are not all known after ";
    set_calendars("");
    check_has(warnings(payment("HongKong+Tokyo", "2040-06-01")), unknown);
    check_has(warnings("'type': 'bond', 'notional': 1, 'fixed_rate': 0, 'fixed_frequency': '1Y', "
                       "'fixed_day_count': 'act/365', 'start': '2026-06-01', 'expiry': "
                       "'2040-06-01', 'calendar': 'HongKong'"),
              unknown);
    BOOST_TEST(warnings(payment("Tokyo", "2040-06-01")).find("holidays") == std::string::npos);
    set_calendars("{'name': 'HongKong', 'complete_until': '2040-12-31'}");
    BOOST_TEST(warnings(payment("HongKong", "2040-06-01")).find("holidays") == std::string::npos);
    check_has(warnings(payment("HongKong", "2041-06-03")), unknown + "2040-12-31");
}

BOOST_AUTO_TEST_CASE(changes_that_cannot_hold_are_refused) {
    for (const auto& [changes, cause] : std::vector<std::pair<std::string, std::string>>{
             {"{'name': 'Tokio'}", "'Tokio' is unknown"},
             {"{'holidays': ['2027-01-12']}", "name"},
             {"{'name': 'Tokyo', 'holiday': ['2027-01-12']}", "holiday"},
             {"{'name': 'weekends'}", "the market's `holidays` close every calendar"},
             {"{'name': 'Xetra'}, {'name': 'Eurex'}", "'Xetra': is listed twice"},
             {"{'name': 'Seoul', 'business_days': ['2027-01-09']}", "2027-01-09 is at a weekend"},
             {"{'name': 'US', 'holidays': ['2027-01-12'], 'business_days': ['2027-01-12']}",
              "is in both"}}) {
        set_calendars(changes);
        check_has(refusal(payment("US", "2027-01-08")), cause);
    }
}

BOOST_AUTO_TEST_CASE(the_lunar_new_year_is_a_holiday) {
    // It falls on Saturday 6 February 2027, and on Wednesday 26 January 2028.
    set_calendars("");
    BOOST_TEST(days_to_payment("HongKong", "2027-02-05") == 37);
    BOOST_TEST(days_to_payment("Shanghai", "2027-02-04") == 42);
    BOOST_TEST(warnings(payment("HongKong+Shanghai+Taiwan", "2027-12-01")).find("holidays") ==
               std::string::npos);
    const Date new_year = std::chrono::year(2028) / 1 / 26;
    for (const Centre centre :
         {Centre::hong_kong, Centre::shanghai, Centre::taiwan, Centre::singapore})
        BOOST_TEST(!Calendar(centre).is_open(new_year), word_of(centre));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
