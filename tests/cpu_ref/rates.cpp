#include "cpu_ref/rates.hpp"

#include <ql/indexes/indexmanager.hpp>
#include <ql/settings.hpp>

#include "engine/exact/rate_prices.hpp"
#include "models/dates/fixings.hpp"
#include "models/rates/market_curves.hpp"
#include "models/rates/rate_market.hpp"
#include "tests/cpu_ref/fixtures.hpp"

namespace ulam::cpu_ref::test {

BOOST_AUTO_TEST_SUITE(rate_products)

namespace {

constexpr Date on(int year, int month, int day) { return std::chrono::year(year) / month / day; }

constexpr Date today = on(2026, 3, 11);
constexpr double million = 1e6;

/// Rates for every day of the year before today, which differ from each day to the next.
Index with_fixings(const std::string& name, double level) {
    Index index = {name};
    for (int age = 1; age <= 380; ++age)
        index.fixings.push_back({today - std::chrono::days(age), level + 0.003 * std::sin(age)});
    return index;
}

/// Dollars on one curve, euros on one for each use, and pounds on Actual/360 rates.
Market on_zero_rates() {
    Market market = {.date = today,
                     .rate = curve({{0.4, 0.043}, {on(2028, 5, 2), 0.036}, {7.0, 0.039}}),
                     .currency = "USD"};
    market.hull_white = {0.05, 0.011};
    market.curves = {{"ESTR", curve({{1.0, -0.002}, {6.0, 0.021}})},
                     {"EURIBOR6M", curve({{2.0, 0.012}, {8.0, 0.026}})}};
    market.currencies = {
        {.name = "EUR",
         .fx = 1.09,
         .curve = "ESTR",
         .hull_white = HullWhite{-0.03, curve({{0.7, 0.006}, {2.5, 0.01}, {4.0, 0.008}})}},
        {.name = "GBP",
         .rate = 0.044,
         .fx = 1.27,
         .day_count = DayCount::act_360,
         .hull_white = HullWhite{0, 0.009}}};
    market.indices = {with_fixings("SOFR", 0.044), with_fixings("SONIA", 0.046),
                      with_fixings("ESTR", 0.001), with_fixings("EURIBOR6M", 0.011)};
    build_curves(market);
    return market;
}

/// The same with bootstrapped curves and fitted volatilities.
Market on_quotes() {
    const auto quoted = [](const std::string& name, double level) {
        NamedCurve given = {name};
        given.quotes = {{QuoteType::deposit, Tenor::days(3), level},
                        {QuoteType::deposit, Tenor::months(6), level + 0.001}};
        for (const int years : {1, 2, 4, 7})
            given.quotes.push_back({QuoteType::swap, Tenor::years(years), level + 0.0007 * years});
        return given;
    };
    const auto fitted = [](const std::string& index) {
        return HullWhite{.mean_reversion = 0.04,
                         .index = index,
                         .swaptions = {{Tenor::months(9), Tenor::years(5), 0.0071},
                                       {Tenor::years(2), Tenor::years(3), 0.0086},
                                       {Tenor::years(4), Tenor::years(2), 0.0082}}};
    };
    Market market = on_zero_rates();
    market.curve = "SOFR";
    market.curves = {quoted("SOFR", 0.035), quoted("ESTR", 0.017), quoted("EURIBOR6M", 0.02)};
    market.hull_white = fitted("SOFR");
    market.currencies[0].hull_white = fitted("EURIBOR6M");
    build_curves(market);
    return market;
}

/// The reference must be tight enough to tell one day's interest from the next.
void check_agreement(const Trade& trade, const Market& market) {
    const MarketIndex index(market);
    const Price ours = price_of(index.cash_flows(trade), index.rates());
    const Reference theirs = rate_reference(trade, market);
    BOOST_TEST_CONTEXT(type_name(trade.terms) << " worth " << ours.value) {
        BOOST_TEST(std::abs(ours.value - value_of(theirs)) <= theirs.bias + ours.step_bias);
        BOOST_TEST(theirs.bias < 1e-7 * million);
        BOOST_TEST(ours.value != 0);
    }
}

void check_on_both_markets(const Terms& terms, const std::string& currency = {}) {
    static const std::array markets = {on_zero_rates(), on_quotes()};
    for (const Market& market : markets)
        check_agreement({.id = {}, .terms = terms, .currency = currency}, market);
}

template <class Product = Swap>
Product swap_on(const std::string& index, double fixed_rate, DateOrTenor expiry) {
    Product terms;
    terms.index = index;
    terms.notional = {million};
    terms.fixed_rate = fixed_rate;
    terms.expiry = expiry;
    return terms;
}

Swaption swaption_on(const std::string& index, double fixed_rate, DateOrTenor expiry) {
    auto terms = swap_on<Swaption>(index, fixed_rate, expiry);
    terms.swap_end = Tenor::years(5);
    return terms;
}

template <class Product>
Product strip_on(const std::string& index, double strike) {
    Product terms;
    terms.index = index;
    terms.notional = {million};
    terms.strike = strike;
    terms.expiry = Tenor::years(3);
    return terms;
}

Bond seasoned_bond() {
    Bond terms;
    terms.notional = {million};
    terms.fixed_rate = 0.04;
    terms.fixed_frequency = Tenor::months(6);
    terms.start = on(2025, 11, 20);
    terms.expiry = on(2030, 8, 15);
    return terms;
}

CrossCurrencySwap euros_for_dollars(Date start) {
    CrossCurrencySwap terms;
    terms.underlying = "EURUSD";
    terms.start = start;
    terms.expiry = Tenor::years(3);
    terms.frequency = Tenor::months(6);
    terms.notional = 1.1 * million;
    terms.index = "SOFR";
    terms.foreign_notional = million;
    terms.foreign_index = "EURIBOR6M";
    terms.foreign_spread = -0.002;
    return terms;
}

Reference reference_of(const Terms& terms, const Market& market) {
    return rate_reference({.id = {}, .terms = terms}, market);
}

}  // namespace

BOOST_AUTO_TEST_CASE(swaps_agree_from_spot_and_in_mid_life) {
    for (const char* index : {"SOFR", "SONIA", "ESTR", "EURIBOR6M"}) {
        Swap terms = swap_on(index, 0.03, Tenor::years(9));
        check_on_both_markets(terms);
        terms.start = on(2025, 7, 18);
        terms.spread = 0.004;
        terms.fixed = PayOrReceive::receive;
        check_on_both_markets(terms);
    }
}

BOOST_AUTO_TEST_CASE(stubs_rolls_and_month_ends_agree) {
    for (const Stub stub :
         {Stub::short_front, Stub::long_front, Stub::short_back, Stub::long_back}) {
        for (const char* index : {"SOFR", "EURIBOR6M"}) {
            Swap terms = swap_on(index, 0.03, on(2028, 9, 30));
            terms.start = on(2026, 4, 30);
            terms.stub = stub;
            terms.end_of_month = true;
            terms.fixed_frequency = Tenor::months(3);
            check_on_both_markets(terms);
            terms.roll = Roll::none;
            terms.calendar = Calendar(Centre::london).joined(Calendar({on(2027, 4, 1)}));
            terms.payment_lag = 3;
            check_on_both_markets(terms);
        }
    }
}

BOOST_AUTO_TEST_CASE(overnight_conventions_agree) {
    for (const Averaging averaging : {Averaging::compound, Averaging::simple}) {
        for (const auto& [lookback, shift, lockout] :
             {std::tuple(0, false, 0), {5, false, 0}, {2, true, 0}, {0, false, 2}, {3, true, 1}}) {
            Swap terms = swap_on("SOFR", 0.03, Tenor::years(2));
            terms.start = on(2025, 9, 15);
            terms.float_frequency = Tenor::months(3);
            terms.averaging = averaging;
            terms.lookback_days = lookback;
            terms.observation_shift = shift;
            terms.lockout_days = lockout;
            check_on_both_markets(terms);
        }
    }
}

BOOST_AUTO_TEST_CASE(amortising_trades_agree) {
    const std::vector<double> falling = {million, 0.7 * million, 0.2 * million};
    Swap swap = swap_on("EURIBOR6M", 0.03, Tenor::years(3));
    swap.notional = falling;
    check_on_both_markets(swap);
    Cap cap = strip_on<Cap>("SOFR", 0.035);
    cap.notional = falling;
    check_on_both_markets(cap);
    Swaption swaption = swaption_on("EURIBOR6M", 0.02, Tenor::years(1));
    swaption.swap_end = Tenor::years(3);
    swaption.notional = falling;
    check_on_both_markets(swaption);
    Bond bond = seasoned_bond();
    bond.expiry = Tenor::months(18);
    bond.notional = falling;
    bond.calls = {on(2026, 8, 3)};
    check_on_both_markets(bond);
}

BOOST_AUTO_TEST_CASE(todays_fixing_and_todays_payment_count) {
    Market market = on_quotes();
    for (Index& index : market.indices) index.fixings.push_back({today, 0.06});
    build_curves(market);
    for (const char* index : {"SONIA", "EURIBOR6M"}) {
        Swap terms = swap_on(index, 0.03, Tenor::years(2));
        check_agreement({.id = {}, .terms = terms}, market);
        terms.start = on(2025, 3, 11);
        check_agreement({.id = {}, .terms = terms}, market);
    }
}

BOOST_AUTO_TEST_CASE(caps_and_floors_agree) {
    for (const auto& [index, strike] :
         {std::pair("SOFR", 0.037), {"SONIA", 0.045}, {"EURIBOR6M", 0.015}, {"ESTR", -0.001}}) {
        check_on_both_markets(strip_on<Cap>(index, strike));
        auto seasoned = strip_on<Floor>(index, strike);
        seasoned.start = on(2025, 12, 1);
        seasoned.float_frequency = Tenor::months(6);
        check_on_both_markets(seasoned);
    }
}

BOOST_AUTO_TEST_CASE(european_swaptions_agree) {
    for (const auto& [index, strike] :
         {std::pair("SOFR", 0.037), {"SONIA", 0.05}, {"EURIBOR6M", 0.025}}) {
        Swaption terms = swaption_on(index, strike, Tenor::months(30));
        check_on_both_markets(terms);
        terms.fixed = PayOrReceive::receive;
        terms.spread = 0.003;
        check_on_both_markets(terms);
    }
    check_on_both_markets(swaption_on("SOFR", 0.02, today));
}

BOOST_AUTO_TEST_CASE(bermudan_swaptions_agree) {
    for (const auto& [index, strike] :
         {std::pair("SOFR", 0.037), {"SONIA", 0.045}, {"EURIBOR6M", 0.022}}) {
        Swaption terms = swaption_on(index, strike, on(2029, 6, 4));
        terms.exercises = {on(2025, 6, 4), on(2026, 6, 4), on(2027, 6, 4), on(2028, 6, 2)};
        check_on_both_markets(terms);
    }
}

BOOST_AUTO_TEST_CASE(bonds_agree) {
    for (const Stub stub : {Stub::short_front, Stub::long_front, Stub::long_back}) {
        Bond terms = seasoned_bond();
        terms.stub = stub;
        check_on_both_markets(terms, "EUR");
        terms.fixed_day_count = DayCount::act_act;
        check_on_both_markets(terms);
    }
    Bond callable = seasoned_bond();
    callable.calls = {on(2026, 2, 15), on(2027, 2, 15), on(2028, 5, 6)};
    callable.call_price = 1.01;
    check_on_both_markets(callable);
    check_on_both_markets(callable, "GBP");
}

BOOST_AUTO_TEST_CASE(currency_products_agree) {
    for (const char* pair : {"EURUSD", "GBPEUR"})
        check_on_both_markets(FxForward{{}, pair, -million, 1.15, on(2027, 10, 8)});
    CrossCurrencySwap terms = euros_for_dollars(on(2026, 6, 17));
    check_on_both_markets(terms);
    terms.notional_resets = true;
    check_on_both_markets(terms);
    terms.index = {};
    terms.fixed_rate = 0.035;
    terms.fixed_day_count = DayCount::thirty_360;
    terms.foreign = PayOrReceive::receive;
    check_on_both_markets(terms);
}

BOOST_AUTO_TEST_CASE(a_reset_notional_takes_its_past_spot) {
    const auto closes = std::make_shared<Fixings>();
    closes->add("EURUSD", on(2025, 12, 17), std::nullopt, 1.04);
    Market market = on_zero_rates();
    market.dates.fixings = closes;
    CrossCurrencySwap terms = euros_for_dollars(on(2025, 6, 17));
    terms.notional_resets = true;
    check_agreement({.id = {}, .terms = terms}, market);
}

/// The locked days still earn a rate that moves, though it stops moving three days sooner.
BOOST_AUTO_TEST_CASE(a_lockout_takes_little_from_an_option) {
    const Market market = on_zero_rates();
    const auto check_ratio = [&](auto terms) {
        terms.float_frequency = Tenor::months(3);
        const double plain = value_of(reference_of(terms, market));
        terms.lockout_days = 3;
        BOOST_TEST(std::abs(value_of(reference_of(terms, market)) / plain - 1) < 1e-3);
        // The reference of weighted nights is only good to its stated bias, of a thousandth.
        for (const double lookback : {0, 5}) {
            terms.lookback_days = lookback;
            const MarketIndex index(market);
            const Reference theirs = reference_of(terms, market);
            BOOST_TEST(std::abs(price_of(index.cash_flows({{}, terms}), index.rates()).value -
                                value_of(theirs)) <= theirs.bias);
        }
    };
    check_ratio(strip_on<Cap>("SONIA", 0.045));
    check_ratio(swaption_on("SONIA", 0.045, Tenor::years(2)));
}

BOOST_AUTO_TEST_CASE(the_markets_holidays_move_a_swaps_dates) {
    Market market = on_zero_rates();
    Swap terms = swap_on("SONIA", 0.03, on(2028, 6, 15));
    for (const auto& calendar : {std::optional<Calendar>(), std::optional(Calendar(Centre::us))}) {
        terms.calendar = calendar;
        market.holidays = {};
        terms.expiry = on(2028, 6, 16);
        terms.start = on(2027, 6, 21);
        const double later = value_of(reference_of(terms, market));
        market.holidays = Calendar({on(2028, 6, 15)});
        terms.expiry = on(2028, 6, 15);
        BOOST_TEST(value_of(reference_of(terms, market)) == later,
                   boost::test_tools::tolerance(1e-9));
        check_agreement({.id = {}, .terms = terms}, market);
    }
}

BOOST_AUTO_TEST_CASE(todays_fixing_moves_a_trade_and_no_curve) {
    Market market = on_quotes();
    market.curves[2].quotes[1].type = QuoteType::swap;
    const auto six_months = [&] { return rates::RateMarket(market).curves().back().factors(180); };
    const double unfixed = six_months();
    market.indices[3].fixings.push_back({today, 0.011});
    BOOST_TEST(six_months() == unfixed);
    check_agreement({.id = {}, .terms = swap_on("EURIBOR6M", 0.02, Tenor::years(4))}, market);
}

BOOST_AUTO_TEST_CASE(quotes_are_bootstrapped_again) {
    Market market = on_quotes();
    market.rate = 0.1;
    const Swap quoted = swap_on("SOFR", market.curves[0].quotes.back().rate, Tenor::years(7));
    BOOST_TEST(std::abs(value_of(reference_of(quoted, market))) < 1e-6);
}

BOOST_AUTO_TEST_CASE(what_quantlib_lacks_has_no_reference) {
    const auto check_absent = [](const Reference& result, const std::string& cause) {
        BOOST_TEST(!result.value);
        BOOST_TEST(used(result, cause), result.method);
    };
    Market market = on_quotes();
    Cap cap = strip_on<Cap>("SOFR", 0.04);
    market.hull_white = {5e-5, 0.01};
    check_absent(reference_of(cap, market), "mean reversion");
    market.indices[0].fixed_day_count = DayCount::thirty_360;
    check_absent(reference_of(cap, market), "day count");
    cap.averaging = Averaging::simple;
    check_absent(reference_of(cap, market), "simple average");
}

BOOST_AUTO_TEST_CASE(no_date_or_fixing_is_left_in_quantlib) {
    auto& evaluation_date = QuantLib::Settings::instance().evaluationDate();
    const QuantLib::Date callers(3, QuantLib::May, 2150);
    evaluation_date = callers;
    const std::vector<std::string> histories = QuantLib::IndexManager::instance().histories();
    Swap terms = swap_on("SOFR", 0.03, Tenor::years(2));
    terms.start = on(2025, 7, 18);
    BOOST_TEST(reference_of(terms, on_quotes()).value.has_value());
    BOOST_TEST((evaluation_date.value() == callers));
    BOOST_TEST(QuantLib::IndexManager::instance().histories() == histories);
    evaluation_date = QuantLib::Date();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::cpu_ref::test
