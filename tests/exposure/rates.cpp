// The exposure of rate products, against identities and prices that need no paths.

#include <boost/test/unit_test.hpp>
#include <numeric>

#include "engine/exact/rate_prices.hpp"
#include "models/base/black.hpp"
#include "models/rates/market_curves.hpp"
#include "models/rates/valuation.hpp"
#include "tests/support/netting_checks.hpp"

namespace ulam::test {
namespace {

using exposure::Figure;
using exposure::Point;
using exposure::SetExposure;

constexpr Date on(int year, int month, int day) { return std::chrono::year(year) / month / day; }
constexpr double million = 1e6;

template <class Product = Swap>
Product swap_on(const char* index, double fixed_rate, Date start, Date expiry) {
    Product terms;
    terms.index = index;
    terms.notional = {million};
    terms.fixed_rate = fixed_rate;
    terms.start = start;
    terms.expiry = expiry;
    return terms;
}

template <class Product>
Product strip_like(const Swap& swap) {
    Product terms;
    static_cast<FloatingTerms&>(terms) = swap;
    terms.index = swap.index;
    terms.notional = swap.notional;
    terms.strike = swap.fixed_rate;
    terms.start = swap.start;
    terms.expiry = swap.expiry;
    return terms;
}

Swaption option_on(const Swap& swap, Date expiry) {
    Swaption terms;
    static_cast<Swap&>(terms) = swap;
    terms.swap_end = swap.expiry;
    terms.expiry = expiry;
    return terms;
}

/// Sets of any trades, on the example's market.
struct RateSets : RateDesk {
    RateSets() { request.dates = EvenlySpaced{9}; }

    void hold(std::vector<Trade> book) {
        trades = std::move(book);
        request.sets = {{"set", std::vector<std::size_t>(trades.size()), collateral, credit}};
        std::iota(request.sets[0].trades.begin(), request.sets[0].trades.end(), 0);
    }

    SetExposure exposure_of(std::vector<Trade> book) {
        hold(std::move(book));
        result = measure(engine, settings);
        for (const exposure::TradeOutcome& outcome : result.trades) {
            if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
        }
        return result.sets[0];
    }

    [[nodiscard]] double price(const Terms& terms) const {
        const MarketIndex index(market);
        const Price own = ulam::price_of(index.cash_flows({{}, terms}), index.rates());
        return own.value * own.fx;
    }

    /// The value today of what a trade with no right pays from this time on.
    [[nodiscard]] double price_from(const Trade& trade, double time) const {
        const MarketIndex index(market);
        rates::CashFlows flows = index.cash_flows(trade);
        for (rates::Leg& leg : flows.legs)
            std::erase_if(leg.flows, [&](const auto& flow) { return flow.pay < 365 * time - 0.5; });
        return trade.quantity * value_of(flows, index.rates()) *
               index.rates().currencies()[flows.currency].fx;
    }

    static void check(Figure found, double expected, double rounding, double most_error) {
        BOOST_TEST(std::abs(found.value - expected) <= 4.5 * found.std_error + rounding,
                   found.value << " ± " << found.std_error << " for " << expected);
        BOOST_TEST(found.std_error <= most_error);
    }

    static Figure mean_value(const Point& point) {
        return {point.discounted_ee.value - point.discounted_ene.value,
                point.discounted_ee.std_error + point.discounted_ene.std_error};
    }

    /// Floats round each coupon's notional, on every path.
    void check_nothing_is_left(std::vector<Trade> book, double rounding = 2) {
        const SetExposure alone = exposure_of({book[0]});
        BOOST_TEST(alone.profile[alone.peak].pfe.value > 1000 * rounding);
        for (const Point& point : exposure_of(std::move(book)).profile)
            BOOST_TEST(point.ee.value + point.ene.value + point.pfe.value <= rounding, point.time);
    }

    /// Checks a sensitivity of `set` against the slope of `cva` in an input.
    static void check_slope(const SetExposure& set, const exposure::CvaSensitivity& key,
                            double& input, double step, const std::function<double()>& cva,
                            double most_error) {
        BOOST_TEST_INFO_SCOPE(key.name << " " << key.of << " " << key.other << " " << key.time);
        const auto greek = std::ranges::find_if(set.sensitivities, [&](const auto& one) {
            return one.name == key.name && one.of == key.of && one.other == key.other &&
                   std::abs(one.time - key.time) < 0.1;
        });
        BOOST_TEST_REQUIRE((greek != set.sensitivities.end()));
        const double middle = input;
        input = middle + step;
        const double up = cva();
        input = middle - step;
        const double expected = (up - cva()) / (2 * step);
        input = middle;
        check(greek->figure(), expected, 0.002 * std::abs(expected),
              most_error * std::abs(expected));
    }

    static Trade zero_bond(const char* currency) {
        Bond bond;
        bond.notional = {million};
        bond.start = on(2026, 1, 4);
        bond.expiry = on(2032, 1, 5);
        return {"bond", bond, 1, currency};
    }

    /// A row of numbers by path.
    [[nodiscard]] std::span<const float> row_of(const std::vector<float>& rows,
                                                std::size_t row) const {
        return std::span(rows).subspan(row * *settings.paths, *settings.paths);
    }

    Engine engine{{DeviceChoice::Kind::cpu}};
    Settings settings = {.paths = 8192};
    std::optional<exposure::Collateral> collateral;
    exposure::Credit credit = {{ir::Curve::Kind::rate, {{5, 0.02}}}, 0.4};
    exposure::Exposure result;
    Swap euribor = swap_on("EURIBOR6M", 0.026, on(2027, 3, 15), on(2033, 3, 15));
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(rate_exposure, RateSets)

BOOST_AUTO_TEST_CASE(a_swaps_exposure_after_a_payment_is_a_swaption) {
    // Its dates all fall on business days, and the day after each has no payment.
    Swap swap = swap_on("SOFR", 0.037, on(2027, 3, 15), on(2035, 3, 15));
    swap.payment_lag = 0;
    settings.paths.reset();
    for (const Date day : {on(2028, 3, 15), on(2030, 3, 15), on(2034, 3, 15)}) {
        Swap rest = swap;
        rest.start = day;
        request.dates = std::vector<Time>{day};
        const Point point = exposure_of({{"swap", rest}}).profile.back();
        check(point.discounted_ee, price(option_on(swap, day)), 0.5, 0.003 * point.ee.value);
        rest.fixed = PayOrReceive::receive;
        check(point.discounted_ene, price(option_on(rest, day)), 0.5, 0.003 * point.ene.value);
    }
}

BOOST_AUTO_TEST_CASE(discounted_values_are_martingales) {
    std::vector<Trade> book = trades;
    std::erase_if(book, [](const Trade& trade) {
        return std::holds_alternative<European>(trade.terms) || trade.id == "BERMUDAN" ||
               trade.id == "CALLABLE";
    });
    Swap locked = swap_on("SOFR", 0.037, on(2026, 11, 16), on(2031, 11, 16));
    locked.float_frequency = Tenor::months(3);
    locked.lockout_days = 4;
    book.push_back({"floor", strip_like<Floor>(locked), -30});
    locked.averaging = Averaging::simple;
    book.push_back({"averaged", locked, 30});
    for (const Trade& trade : book) {
        BOOST_TEST_INFO_SCOPE(trade.id);
        const SetExposure set = exposure_of({trade});
        BOOST_TEST(set.value.value == price_from(trade, 0), boost::test_tools::tolerance(1e-6));
        double size = 0;
        for (const Point& point : set.profile)
            size = std::max(size, point.ee.value + point.ene.value);
        for (const Point& point : set.profile)
            check(mean_value(point), price_from(trade, point.time), 1e-4 * size, 0.02 * size);
    }
}

BOOST_AUTO_TEST_CASE(parities_hold_on_every_path) {
    request.dates.reset();
    settings.paths = 4096;
    Swap same_days = euribor;
    same_days.fixed_frequency = Tenor::months(6);
    same_days.fixed_day_count = DayCount::act_360;
    check_nothing_is_left({{"cap", strip_like<Cap>(euribor)},
                           {"floor", strip_like<Floor>(euribor), -1},
                           {"swap", same_days, -1}});

    Swap forward = euribor;
    forward.start = on(2029, 3, 15);
    Swaption receiver = option_on(forward, on(2029, 3, 13));
    receiver.fixed = PayOrReceive::receive;
    check_nothing_is_left({{"payer", option_on(forward, on(2029, 3, 13))},
                           {"receiver", receiver, -1},
                           {"swap", forward, -1}},
                          10);

    FxForward outright;
    outright.underlying = "EURUSD";
    outright.notional = million;
    outright.strike = 1.2;
    outright.expiry = on(2030, 1, 4);
    check_nothing_is_left(
        {{"forward", outright},
         {"call", European{"EURUSD", OptionType::call, 1.2, outright.expiry}, -million},
         {"put", European{"EURUSD", OptionType::put, 1.2, outright.expiry}, million}});
}

BOOST_AUTO_TEST_CASE(a_bermudan_is_worth_what_its_exercise_pays) {
    Swaption bermudan = option_on(euribor, on(2031, 3, 13));
    bermudan.exercises = {on(2028, 3, 13), on(2029, 3, 13), on(2030, 3, 13)};
    bermudan.settlement = Settlement::cash;
    std::vector<Time> days;
    for (const Date day : {on(2028, 3, 13), on(2029, 3, 13), on(2030, 3, 13), on(2031, 3, 13)})
        days.insert(days.end(), {day, day + std::chrono::days(1)});
    request.dates = days;
    const std::vector<Point> cash = exposure_of({{"cash", bermudan}}).profile;
    const double value = price(bermudan);
    check(cash[1].discounted_ee, value, 1e-4 * value, 0.003 * value);
    for (std::size_t i = 2; i + 1 < cash.size(); i += 2) {
        BOOST_TEST(cash[i].discounted_ee.value < 0.98 * cash[i - 1].discounted_ee.value);
        check(mean_value(cash[i + 1]), cash[i].discounted_ee.value,
              4.5 * cash[i].discounted_ee.std_error, 0.01 * value);
    }
    BOOST_TEST(cash.back().ee.value == 0);

    // The swap that it enters pays nothing for half a year, and may then be a debt.
    bermudan.settlement = Settlement::physical;
    request.dates = std::vector<Time>{on(2028, 9, 1), on(2032, 1, 5)};
    const std::vector<Point> entered = exposure_of({{"physical", bermudan}}).profile;
    check(mean_value(entered[1]), value, 1e-4 * value, 0.005 * value);
    BOOST_TEST(entered[2].ene.value > 10 * entered[2].ene.std_error);
}

BOOST_AUTO_TEST_CASE(a_called_bond_has_paid_what_it_was_worth) {
    Trade bond = trades.back();
    const double value = price(bond.terms);
    const double coupon = 42'000 * MarketIndex(market).rates().discount(0)(133);
    request.dates = std::vector<Time>{on(2027, 9, 1), on(2033, 5, 16)};
    const SetExposure set = exposure_of({bond});
    check(mean_value(set.profile[1]), value - coupon, 20, 1e-3 * value);
    // On its last day it is repaid with a coupon, or else it is gone.
    BOOST_TEST(set.profile[2].pfe.value == 2'042'000, boost::test_tools::tolerance(1e-5));
    BOOST_TEST(set.profile[2].ee.value < 0.6 * 2'042'000);
    BOOST_TEST(set.profile[2].ene.value < 2);
}

BOOST_AUTO_TEST_CASE(an_exchange_rate_keeps_its_implied_volatility_under_random_rates) {
    FxForward forward;
    forward.underlying = "EURUSD";
    forward.notional = million;
    forward.strike = 1.3;
    forward.expiry = on(2037, 1, 5);
    request.dates = std::vector<Time>{forward.expiry};
    const rates::RateMarket curves(market);
    const rates::Day day = (forward.expiry - *market.date).count();
    const double cash = 1.3 * million * curves.discount(0)(day);
    const InTheMoney call =
        black(1, 1.12 * million * curves.discount(1)(day), cash, 0.09 * 0.09 * day / 365);
    const double expected = call.asset - cash * call.cash;
    check(exposure_of({{"forward", forward}}).profile[1].discounted_ee, expected, 1e-4 * expected,
          0.005 * expected);
}

BOOST_AUTO_TEST_CASE(a_payment_in_the_margin_period_is_at_risk_unless_it_is_netted) {
    market.hull_white.reset();
    Bond bond;
    bond.notional = {million};
    bond.fixed_rate = 0.05;
    bond.fixed_frequency = Tenor::years(1);
    bond.start = on(2026, 6, 15);
    bond.expiry = on(2027, 6, 15);
    request.dates.reset();
    collateral = {.margin_period = 10.0 / 252};
    BOOST_TEST(exposure_of({{"issued", bond, -1}}).cva->value < 1e-3);

    // We have paid, and the counterparty keeps our collateral for a margin period.
    collateral->payments = exposure::MarginPayments::paid;
    const double paid = 162.0 / 365;
    const double expected = price(bond) * credit.loss(paid, paid + collateral->margin_period);
    BOOST_TEST(exposure_of({{"issued", bond, -1}}).cva->value == expected,
               boost::test_tools::tolerance(0.01));

    // The same holds for a trade on an underlying.
    market.underlyings = {{.name = "A", .spot = 1e-6, .model = BlackScholes{0.1}}};
    BOOST_TEST(
        exposure_of({{"forward", Forward{"A", 1.05 * million, on(2027, 6, 15)}}}).cva->value ==
            expected,
        boost::test_tools::tolerance(0.01));
}

BOOST_AUTO_TEST_CASE(funding_is_the_spread_on_the_exposure_while_both_survive) {
    market.hull_white.reset();
    Bond bond;
    bond.notional = {million};
    bond.start = on(2026, 1, 4);
    bond.expiry = on(2032, 1, 5);
    request.dates.reset();
    request.funding_spread = 0.005;
    request.own_credit = {{ir::Curve::Kind::rate, {{5, 0.01}}}, 0.4};
    const double expected = 0.005 * price(bond) * -std::expm1(-0.03 * 1827 / 365) / 0.03;
    const SetExposure held = exposure_of({{"held", bond}});
    BOOST_TEST(held.fca->value == expected, boost::test_tools::tolerance(1e-5));
    BOOST_TEST(held.fba->value == 0);
    BOOST_TEST(exposure_of({{"issued", bond, -1}}).fba->value == expected,
               boost::test_tools::tolerance(1e-5));
}

BOOST_AUTO_TEST_CASE(shares_add_up_to_cva_and_a_set_ignores_the_others) {
    request.sets[0].collateral->independent_amount = 50'000;
    request.sets[1].collateral = {20'000, HUGE_VAL, 1'000, 0, 20.0 / 252};
    const exposure::Exposure all = measure(engine, settings);
    const exposure::Request whole = request;
    Engine one_thread({DeviceChoice::Kind::cpu}, 1);
    for (std::size_t i = 0; i < whole.sets.size(); ++i) {
        double sum = 0;
        for (const std::size_t trade : whole.sets[i].trades)
            sum += std::get<exposure::TradeValue>(all.trades[trade]).cva.value();
        BOOST_TEST(sum == all.sets[i].cva->value, boost::test_tools::tolerance(1e-4));
        request.sets = {whole.sets[i]};
        BOOST_TEST(measure(one_thread, settings).sets[0].cva->value == all.sets[i].cva->value);
    }

    // These two share their paths.
    const Swap other = swap_on("EURIBOR6M", 0.02, on(2027, 5, 3), on(2034, 5, 3));
    request.greeks = true;
    market.currencies[0].hull_white->vol = std::vector<Pillar>{{6.5, 0.007}, {9.0, 0.008}};
    const SetExposure alone = exposure_of({{"one", euribor}});
    trades.push_back({"other", other});
    request.sets.push_back({"second", {1}, exposure::Collateral{.margin_period = 0.1}, credit});
    const SetExposure beside = measure(engine, settings).sets[0];
    BOOST_TEST(beside.cva->value == alone.cva->value);
    BOOST_TEST(std::ranges::equal(beside.sensitivities, alone.sensitivities, {},
                                  &exposure::CvaSensitivity::means,
                                  &exposure::CvaSensitivity::means));
}

BOOST_AUTO_TEST_CASE(sensitivities_are_those_of_a_market_that_is_built_again) {
    collateral = {150'000, 400'000, 0, 20'000, 10.0 / 252};
    credit = exposure::credit_of_spreads(std::array<ir::Curve::Node, 2>{{{2, 0.01}, {7, 0.02}}},
                                         0.4, {ir::Curve::Kind::rate, {{1, 0.04}}});
    std::vector<Trade> book(trades.begin(), trades.begin() + 6);
    Swap looked_back = swap_on("SOFR", 0.03, on(2027, 2, 1), on(2030, 2, 1));
    looked_back.lookback_days = 5;
    book.push_back({"looked back", looked_back, 20});
    looked_back.averaging = Averaging::simple;
    book.push_back({"averaged", looked_back, 20});
    request.greeks = true;
    const SetExposure set = exposure_of(book);
    BOOST_TEST(set.has_all_sensitivities);
    request.greeks = false;

    const auto check_against = [&](std::string_view name, std::string_view of, double time,
                                   double& input, double step, double unit = 1) {
        BOOST_TEST_INFO_SCOPE(name << " " << of << " " << time);
        const auto greek = std::ranges::find_if(set.sensitivities, [&](const auto& one) {
            return one.name == name && one.of == of && std::round(one.time) == time;
        });
        BOOST_TEST_REQUIRE((greek != set.sensitivities.end()));
        const auto cva_after = [&](double move) {
            const double before = std::exchange(input, input + move);
            build_curves(market);
            credit = exposure::credit_of_spreads(credit.spreads, 0.4, credit.rate);
            const double cva = exposure_of(book).cva->value;
            input = before;
            return cva;
        };
        const double expected = unit * (cva_after(step) - cva_after(-step)) / (2 * step);
        // The normals are the same, but a few paths cross a threshold within the step, and the
        // adjoint makes a volatility's move from them in its own way.
        const Figure found = greek->figure();
        BOOST_TEST(std::abs(found.value - expected) <= 0.002 * std::abs(expected) + found.std_error,
                   found.value << " ± " << found.std_error << " for " << expected);
    };
    check_against("rho_by_quote", "SOFR", 2, market.curves[0].quotes[2].rate, 1e-4);
    check_against("rho_by_quote", "SOFR", 10, market.curves[0].quotes[4].rate, 1e-4);
    check_against("rho_by_quote", "ESTR", 2, market.curves[1].quotes[2].rate, 1e-4);
    check_against("rho_by_quote", "EURIBOR6M", 5, market.curves[2].quotes[3].rate, 1e-4);
    check_against("fx_delta", "EUR", 0, market.currencies[0].fx, 2e-3, 1.12);
    check_against("normal_vega_by_pillar", "USD", 3, market.hull_white->swaptions[1].normal_vol,
                  5e-5);
    check_against("mean_reversion", "EUR", 0, market.currencies[0].hull_white->mean_reversion,
                  4e-3);
    check_against("vega", "EURUSD", 0, std::get<double>(*market.currencies[0].fx_vol), 2e-3);
    check_against("correlation", "USD", 0, market.correlations[0].value, 0.02);
    std::vector<ir::Curve::Node> spreads = credit.spreads;
    const auto cva_at = [&](double spread) {
        spreads[0].quote = spread;
        credit = exposure::credit_of_spreads(spreads, 0.4, credit.rate);
        return exposure_of(book).cva->value;
    };
    BOOST_TEST(set.sensitivities[0].name == "credit_spread_by_pillar");
    BOOST_TEST(set.sensitivities[0].figure().value == (cva_at(0.0101) - cva_at(0.0099)) / 2e-4,
               boost::test_tools::tolerance(1e-3));
}

BOOST_AUTO_TEST_CASE(a_long_caps_cva_moves_as_the_prices_of_its_caplets_do) {
    std::vector<Pillar>& vols =
        std::get<std::vector<Pillar>>(market.currencies[0].hull_white->vol.emplace(
            std::vector<Pillar>{{0.7, 0.006}, {3.3, 0.009}, {6.0, 0.007}}));
    const Trade cap = {"cap", strip_like<Cap>(euribor)};
    // None of these days has a payment.
    request.dates = std::vector<Time>{1.0, 2.0, 4.0, 5.0};
    request.greeks = true;
    const SetExposure set = exposure_of({cap});
    const auto cva = [&] {
        double sum = 0;
        for (std::size_t i = 1; i < set.profile.size(); ++i) {
            const double from = set.profile[i - 1].time;
            const double until = set.profile[i].time;
            sum += credit.loss(from, until) * (price_from(cap, from) + price_from(cap, until)) / 2;
        }
        return sum;
    };
    for (Pillar& vol : vols)
        check_slope(set, {"normal_vega_by_pillar", "EUR", {}, std::get<double>(vol.time)},
                    vol.value, 1e-5, cva, 0.01);
    check_slope(set, {"mean_reversion", "EUR"}, market.currencies[0].hull_white->mean_reversion,
                1e-4, cva, 0.01);
}

BOOST_AUTO_TEST_CASE(model_sensitivities_hold_under_collateral_and_where_a_rate_stands_still) {
    market.hull_white = {0.4, std::vector<Pillar>{{1.0, 0.02}, {1.5, 0.0}, {9.0, 0.02}}};
    std::vector<Pillar>& vols = std::get<std::vector<Pillar>>(*market.hull_white->vol);
    market.correlations.push_back({{"EUR", "EURUSD"}, 0.3});
    collateral = {5'000, 5'000, 0, 0, 10.0 / 252};
    FxForward forward;
    forward.underlying = "EURUSD";
    forward.notional = million;
    forward.strike = 1.15;
    forward.expiry = on(2031, 1, 6);
    const std::vector<Trade> book = {
        {"euros", euribor},
        {"dollars", swap_on("SOFR", 0.036, on(2027, 2, 1), on(2033, 2, 1))},
        {"forward", forward}};
    request.dates = EvenlySpaced{5};
    settings.paths = 65'536;
    request.greeks = true;
    const SetExposure set = exposure_of(book);
    BOOST_TEST(set.has_all_sensitivities);
    request.greeks = false;
    const auto cva = [&] { return exposure_of(book).cva->value; };
    check_slope(set, {"correlation", "USD", "EUR"}, market.correlations[0].value, 0.05, cva, 0.05);
    check_slope(set, {"correlation", "EUR", "EURUSD"}, market.correlations[2].value, 0.05, cva,
                0.05);
    check_slope(set, {"vega", "EURUSD"}, std::get<double>(*market.currencies[0].fx_vol), 2e-3, cva,
                0.02);
    check_slope(set, {"normal_vega_by_pillar", "USD", {}, 9}, vols[2].value, 5e-4, cva, 0.02);

    // No adjoint can move a volatility of 0, so that is a difference on the same paths.
    const auto still = std::ranges::find(set.sensitivities, 1.5, &exposure::CvaSensitivity::time);
    BOOST_TEST_REQUIRE((still != set.sensitivities.end()));
    vols[1].value = 1e-5;
    BOOST_TEST(still->figure().value == (cva() - set.cva->value) / 1e-5,
               boost::test_tools::tolerance(1e-6));
}

BOOST_AUTO_TEST_CASE(a_long_options_cva_moves_as_its_price_does) {
    Swaption swaption = option_on(euribor, on(2030, 3, 13));
    swaption.settlement = Settlement::cash;
    request.greeks = true;
    request.dates = EvenlySpaced{3};
    const SetExposure set = exposure_of({{"swaption", swaption}});
    const auto greek = std::ranges::find_if(set.sensitivities, [](const auto& one) {
        return one.name == "normal_vega" && one.of == "EUR";
    });
    BOOST_TEST_REQUIRE((greek != set.sensitivities.end()));
    const auto price_at = [&](double vol) {
        market.currencies[0].hull_white->vol = vol;
        return price(swaption);
    };
    const double vega =
        credit.loss(0, set.profile.back().time) * (price_at(0.0076) - price_at(0.0074)) / 2e-4;
    check(greek->figure(), vega, 1e-3 * vega, 0.01 * vega);
}

BOOST_AUTO_TEST_CASE(a_set_with_a_right_has_the_risks_of_the_other_currencies_too) {
    const std::vector<Trade> book = {
        {"swaption", option_on(euribor, on(2028, 3, 13))},
        {"swap", swap_on("SOFR", 0.036, on(2027, 2, 1), on(2031, 2, 1))}};
    request.dates = EvenlySpaced{3};
    request.greeks = true;
    const SetExposure set = exposure_of(book);
    BOOST_TEST(set.has_all_sensitivities);
    request.greeks = false;
    const auto cva = [&] {
        build_curves(market);
        return exposure_of(book).cva->value;
    };
    check_slope(set, {"rho_by_quote", "SOFR", {}, 5}, market.curves[0].quotes[3].rate, 1e-4, cva,
                0.01);
    check_slope(set, {"rho_by_quote", "EURIBOR6M", {}, 5}, market.curves[2].quotes[3].rate, 2e-4,
                cva, 0.05);
}

BOOST_AUTO_TEST_CASE(increments_are_those_of_brownian_motions) {
    // One volatility jumps within a day, and then stops.
    market.hull_white = {0.3,
                         std::vector<Pillar>{{0.1, 0.001}, {0.5, 0.02}, {0.7, 0.0}, {1.0, 0.01}}};
    collateral = {.margin_period = 10.0 / 252};
    hold({zero_bond("USD")});
    const std::vector<double> times = {0,    1e-5, 0.0995, 0.1001, 0.1002, 0.55,
                                       0.65, 0.96, 0.9604, 1,      30,     30.0001};
    const exposure::RateIncrements found =
        MixedPaths(*this, std::array{0.0, 1.0}, times, engine, settings).increments;
    BOOST_TEST_REQUIRE(found.drivers == (std::vector<std::string>{"USD", "EUR", "EURUSD"}));
    BOOST_TEST(found.correlations[1] == market.correlations[0].value);
    const std::size_t rows = 3 * (times.size() - 1);
    BOOST_TEST_REQUIRE(found.normals.size() == rows * 8192);
    for (std::size_t i = 0; i < rows; ++i) {
        const std::span<const float> one = row_of(found.normals, i);
        BOOST_TEST(std::abs(std::reduce(one.begin(), one.end())) < 4.5 * std::sqrt(8192), i);
        for (std::size_t j = 0; j <= i; ++j) {
            const double expected = i / 3 == j / 3 ? found.correlations[i % 3 * 3 + j % 3] : 0;
            const double mean =
                std::inner_product(one.begin(), one.end(), row_of(found.normals, j).begin(), 0.0) /
                8192;
            BOOST_TEST(
                std::abs(mean - expected) < 4.5 * std::sqrt((1 + expected * expected) / 8192),
                i << " with " << j << " has " << mean);
        }
    }
}

BOOST_AUTO_TEST_CASE(increments_add_up_to_the_paths_of_the_rate_products) {
    collateral = {.margin_period = 10.0 / 252};
    const std::vector<double> times = {0, 0.3, 0.3001, 0.96, 1 - 10.0 / 252, 0.9604, 1};
    const auto paths_of = [&](const char* currency) {
        hold({zero_bond(currency)});
        return MixedPaths(*this, std::array{0.0, 1.0}, times, engine, settings);
    };
    const auto log_part = [&](const MixedPaths& paths, gaussian::Part part, std::size_t path) {
        return std::log(double{row_of(paths.parts, gaussian::part_count + part)[path]});
    };
    // The first driver's motion after so many steps is `expected`, but for a constant.
    const auto check_motion = [&](const MixedPaths& paths, std::size_t steps,
                                  const auto& expected) {
        std::vector<double> gaps(8192);
        for (std::size_t path = 0; path < gaps.size(); ++path) {
            gaps[path] = expected(path);
            for (std::size_t step = 0; step < steps; ++step)
                gaps[path] -=
                    std::sqrt(times[step + 1] - times[step]) *
                    row_of(paths.increments.normals, step * paths.increments.drivers.size())[path];
        }
        BOOST_TEST(std::ranges::max(gaps) - std::ranges::min(gaps) < 1e-4);
    };
    market.hull_white = {0.1, 0.01};
    const MixedPaths home = paths_of("USD");
    check_motion(home, 6, [&](std::size_t path) {
        const double integral = -log_part(home, gaussian::discount, path);
        const double rate = -(log_part(home, gaussian::kept, path) + integral) /
                            rates::ShortRate::decayed(0.1, 1462.0 / 365);
        return (rate + 0.1 * integral) / 0.01;
    });

    market.hull_white.reset();
    market.currencies[0].hull_white.reset();
    const MixedPaths abroad = paths_of("EUR");
    check_motion(abroad, 4,
                 [&](std::size_t path) { return log_part(abroad, gaussian::called, path) / 0.09; });
}

BOOST_AUTO_TEST_CASE(a_share_by_given_weights_is_the_weighted_mean_of_the_trades_own_parts) {
    collateral = {.margin_period = 10.0 / 252};
    const std::vector<Trade> book = {
        {"swap", euribor}, {"swaption", option_on(euribor, on(2028, 3, 13)), -2}, zero_bond("USD")};
    const auto paths_of = [&](std::vector<Trade> held) {
        hold(std::move(held));
        return MixedPaths(*this, std::array{0.0, 254.0 / 365, 3.0}, {0, 10}, engine, settings);
    };
    const std::vector<double> shares = paths_of(book).shares;
    for (std::size_t i = 0; i < book.size(); ++i) {
        const std::vector<float> parts = paths_of({book[i]}).parts;
        double sum = 0;
        for (std::size_t at = 0; at < parts.size(); ++at) {
            if (at / 8192 % gaussian::part_count != gaussian::discount)
                sum += MixedPaths::weight_at(at) * parts[at];
        }
        // Floats round each notional, and the weights of a path add up to about 18.
        BOOST_TEST(std::abs(shares.at(i) - sum / 8192) < 18 * 2e-7 * million,
                   shares[i] << " for " << sum / 8192);
    }
}

BOOST_AUTO_TEST_CASE(a_model_that_no_paths_can_carry_is_refused) {
    market.currencies[0].hull_white = {-0.2, 0.02};
    euribor.expiry = on(2057, 3, 15);
    BOOST_CHECK_EXCEPTION(exposure_of({{"swap", euribor}}), FieldError,
                          [](const FieldError& error) { return error.field() == "hull_white"; });
}

BOOST_AUTO_TEST_CASE(an_exchange_of_currencies_needs_the_rates_volatility) {
    FxForward forward;
    forward.underlying = "EURUSD";
    forward.notional = million;
    forward.strike = 1.15;
    forward.expiry = on(2028, 1, 5);
    market.currencies[0].fx_vol.reset();
    BOOST_CHECK_EXCEPTION(exposure_of({{"forward", forward}}), FieldError,
                          [](const FieldError& error) { return error.field() == "fx_vol"; });
    BOOST_TEST(exposure_of({{"swap", euribor}}).epe.value > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
