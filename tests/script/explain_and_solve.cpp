#include <map>

#include "api/explain.hpp"
#include "api/solve.hpp"
#include "tests/script/desk.hpp"

namespace ulam::test {
namespace {

struct Analyst : Desk {
    Explanation explained(const std::string& members) {
        const io::Book book = read(members);
        return explain(book.trades.at(0), book.market, settings, engine);
    }

    Solution solved(const std::string& members, std::string_view term, Target target) {
        const io::Book book = read(members);
        return solve(book.trades.at(0), term, target, book.market, settings, engine);
    }

    std::string unsolved(const std::string& members, std::string_view term, Target target) {
        try {
            return std::to_string(solved(members, term, target).value);
        } catch (const FieldError& error) {
            return error.what();
        }
    }
};

Estimate chance_of(const Explanation& explanation, const std::string& name) {
    const auto& all = explanation.probabilities;
    return std::map<std::string, Estimate>(all.begin(), all.end()).at(name);
}

double total_of(const Explanation& explanation) {
    double total = 0;
    for (const CashFlow& flow : explanation.cash_flows) total += flow.present_value.mean;
    return total;
}

const std::string call =
    R"("type": "european", "underlying": "A", "option": "call", "strike": 100, "expiry": 1)";
/// It can be called only after half a year, and always pays its coupon.
const std::string note_terms = R"("underlying": "A", "expiry": 1, "notional": 1000,
    "observations": 2, "autocall_level": [1.05, 9], "coupon": 0.03, "coupon_level": 0,
    "knock_in_level": 0.9, "monitoring": [0.5])";
const std::string note = R"("type": "autocallable", )" + note_terms;
const std::string scripted_note =
    Desk::scripted("data/scripts/builtin/autocallable.payoff", note_terms);

}  // namespace

BOOST_FIXTURE_TEST_SUITE(explain_and_solve, Analyst)

BOOST_AUTO_TEST_CASE(an_autocallables_figures_match_closed_forms) {
    const double called = chance_above(105, 0.5);
    for (const std::string& members : {note, scripted_note}) {
        const Explanation found = explained(members);
        const auto check = [](const Estimate& estimate, double expected, double widest) {
            check_near(estimate.mean, estimate.std_error, expected, widest);
        };
        check(chance_of(found, "autocall"), called, 2e-3);
        check(chance_of(found, "knock_in"), 1 - chance_above(90, 0.5), 2e-3);
        check(found.life, 1 - called / 2, 2e-3);
        BOOST_TEST_REQUIRE(found.cash_flows.size() == 2U);
        check(found.cash_flows[0].ends, called, 2e-3);
        check(found.cash_flows[0].amount, 30 + 1000 * called, 2);
        check(found.cash_flows[0].present_value, (30 + 1000 * called) * std::exp(-0.025), 2);
        BOOST_TEST(total_of(found) == found.price.value, boost::test_tools::tolerance(1e-5));
        BOOST_TEST(found.grid == (std::vector{0.0, 0.5, 1.0}));
    }
}

BOOST_AUTO_TEST_CASE(many_dates_are_gathered_and_still_add_up) {
    settings.paths = 1024;
    for (const std::string monitoring : {"100", R"("continuous")"}) {
        const std::string terms = R"("underlying": "A", "expiry": 1, "barrier": 110, "cash": 10,
            "barrier_type": "up_in", "paid": "at_hit", "monitoring": )" +
                                  monitoring;
        const Explanation own = explained(R"("type": "touch", )" + terms);
        const Explanation found = explained(scripted("data/scripts/builtin/touch.payoff", terms));
        BOOST_TEST(found.cash_flows.size() <= 40U);
        BOOST_TEST(total_of(found) == found.price.value, boost::test_tools::tolerance(1e-5));
        BOOST_TEST(chance_of(found, "barrier_hit").mean == chance_of(own, "barrier_hit").mean,
                   boost::test_tools::tolerance(1e-5));
    }
}

BOOST_AUTO_TEST_CASE(a_knock_out_ends_at_its_hit_and_a_knock_in_does_not) {
    const std::string watched = R"("underlying": "A", "expiry": 1, "monitoring": [0.5], )";
    const std::string option = R"("option": "call", "strike": 100, )";
    const std::string barrier = R"("type": "barrier", "barrier": 95, )" + option;
    const std::string touch = R"("type": "touch", "barrier": 95, "cash": 5, )";
    const std::string levels = R"("lower": 95, "upper": 1000, "knock": "out")";
    const std::string corridor = R"("type": "double_barrier", )" + option + levels;
    const double hit = 1 - chance_above(95, 0.5);
    for (const std::string& terms : {barrier + R"("barrier_type": "down_out")",
                                     barrier + R"("barrier_type": "down_out", "rebate": 3)",
                                     touch + R"("barrier_type": "down_out")",
                                     touch + R"("barrier_type": "down_in", "paid": "at_hit")",
                                     corridor, R"("type": "double_touch", "cash": 5, )" + levels}) {
        const Explanation found = explained(watched + terms);
        check_near(found.life.mean, found.life.std_error, 1 - hit / 2, 2e-3);
        BOOST_TEST(found.cash_flows.at(0).last == 0.5);
        check_near(found.cash_flows[0].ends.mean, found.cash_flows[0].ends.std_error, hit, 2e-3);
        BOOST_TEST(total_of(found) == found.price.value, boost::test_tools::tolerance(1e-5));
        BOOST_TEST(found.probabilities.size() == 1U);
    }
    for (const std::string& terms : {barrier + R"("barrier_type": "down_in")",
                                     touch + R"("barrier_type": "down_in", "paid": "at_expiry")"})
        BOOST_TEST(explained(watched + terms).life.mean == 1);
}

BOOST_AUTO_TEST_CASE(a_continuous_knock_outs_life_is_the_integral_of_its_survival) {
    // By reflection, with a drift of 0.03 and a variance of 0.04 in the log spot.
    const auto survives = [](double years) {
        return chance_above(90, years) - std::pow(0.9, 1.5) * chance_above(100 / 0.9, years);
    };
    constexpr int pieces = 2000;
    double life = 0;
    for (int i = 0; i < pieces; ++i) life += survives((i + 0.5) / pieces) / pieces;
    const std::string option = R"("underlying": "A", "expiry": 1, "monitoring": "continuous",
        "option": "call", "strike": 100, )";
    for (const std::string terms :
         {R"("type": "barrier", "barrier": 90, "barrier_type": "down_out")",
          R"("type": "double_barrier", "lower": 90, "upper": 1000, "knock": "out")"}) {
        const Explanation found = explained(option + terms);
        check_near(found.life.mean, found.life.std_error, life, 2e-3);
        Estimate ends;
        for (const CashFlow& flow : found.cash_flows) {
            ends.mean += flow.ends.mean;
            ends.std_error = std::hypot(ends.std_error, flow.ends.std_error);
        }
        check_near(ends.mean, ends.std_error, 1 - survives(1), 5e-3);
        BOOST_TEST(total_of(found) == found.price.value, boost::test_tools::tolerance(1e-5));
    }
}

BOOST_AUTO_TEST_CASE(exercise_shortens_the_life) {
    // Waiting gains nothing but costs interest, so the holder takes 100 at the first chance.
    const Explanation found = explained(scripted("holder may exercise on 4 dates for 100"));
    BOOST_TEST(chance_of(found, "holder_exercise").mean == 1);
    BOOST_TEST(found.life.mean == 0.25, boost::test_tools::tolerance(1e-6));
    BOOST_TEST(total_of(found) == 100 * std::exp(-0.0125), boost::test_tools::tolerance(1e-6));
}

BOOST_AUTO_TEST_CASE(a_strike_and_a_volatility_come_back_from_their_prices) {
    settings.paths = 65'536;
    const Solution strike = solved(call, "strike", {call_on_a(135, 1)});
    check_near(strike.value, strike.std_error, 135, 0.05);
    const Solution vol = solved(call + R"(, "vol": 0.7)", "vol", {call_on_a(100, 1)});
    check_near(vol.value, vol.std_error, 0.2, 2e-4);
    // The error is the price's over the vega, 37.52.
    BOOST_TEST(vol.std_error == vol.price.std_error / 37.52, boost::test_tools::tolerance(0.02));
    const Solution exact = solved(R"("type": "stock", "underlying": "A")", "spot", {3});
    BOOST_TEST(exact.value == 3, boost::test_tools::tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(a_coupon_meets_a_share_of_the_notional) {
    const double annuity =
        1000 * (std::exp(-0.025) + (1 - chance_above(105, 0.5)) * std::exp(-0.05));
    const double expected = 0.03 + (980 - price(note).value) / annuity;
    for (const std::string& members : {note, scripted_note}) {
        const Solution found = solved(members, "coupon", {0.98, true});
        BOOST_TEST(found.target == 980);
        check_near(found.value, found.std_error, expected, 2e-4);
    }
}

BOOST_AUTO_TEST_CASE(a_coupon_is_solved_more_closely_than_its_note_is_priced) {
    const std::string phoenix = R"("type": "autocallable", "underlyings": ["A", "B", "C"],
        "expiry": 2, "notional": 100, "observations": 8, "autocall_level": 1, "coupon": 0.01,
        "coupon_level": 0.7, "knock_in_level": 0.6)";
    std::vector<double> coupons;
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
        settings = {.seed = seed};
        const Solution found = solved(phoenix, "coupon", {0.98, true});
        BOOST_TEST(found.std_error < 0.003 * found.value);
        BOOST_TEST(std::abs(found.price.value - 98) < 3 * found.price.std_error);
        coupons.push_back(found.value);
    }
    BOOST_TEST(std::ranges::max(coupons) < 1.01 * std::ranges::min(coupons));
}

BOOST_AUTO_TEST_CASE(what_cannot_be_solved_is_refused) {
    settings.paths = 1024;
    check_has(unsolved(call, "strik", {5}), "no numeric term 'strik': did you mean 'strike'?");
    check_has(unsolved(call, "coupon", {5}), "it has strike, funding_spread, spot, vol");
    check_has(unsolved(call, "strike", {150}), "strike: no value tried from 0 to");
    check_has(unsolved(call, "strike", {0.05, true}), "no numeric term 'notional'");
    check_has(unsolved(call, "strike", {0}), "hardly moves");
    check_has(unsolved(note, "autocall_level", {980}), "needs one value for it");
    check_has(unsolved(scripted("parameter k on expiry if spot > k then pay 1 end end",
                                R"("k": 90, "expiry": 0)"),
                       "k", {0.5}),
              "the price jumps past 0.5 at 100");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
