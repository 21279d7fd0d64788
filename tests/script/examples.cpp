// The worked examples in data/scripts, each against a fact found without the engine.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "tests/script/desk.hpp"

namespace ulam::test {
namespace {

/// Compares with the mean of a plain loop, which draws normals from its argument.
void check_against_loop(const Price& price, double widest,
                        const std::function<double(const std::function<double()>&)>& path) {
    constexpr int paths = 100'000;
    std::mt19937_64 bits(1);
    std::normal_distribution<double> normal;
    const std::function<double()> draw = [&] { return normal(bits); };
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < paths; ++i) {
        const double value = path(draw);
        sum += value;
        squares += value * value;
    }
    const double mean = sum / paths;
    const double error = std::sqrt((squares / paths - mean * mean) / paths);
    check_near(price.value, std::hypot(error, price.std_error), mean, widest);
}

double growth(double vol, double years, double normal) {
    return std::exp((0.05 - vol * vol / 2) * years + vol * std::sqrt(years) * normal);
}

double discount(double years) { return std::exp(-0.05 * years); }

std::string example(const std::string& name, const std::string& members) {
    return Desk::scripted("data/scripts/" + name + ".payoff", members);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(examples, Desk)

BOOST_AUTO_TEST_CASE(the_example_book_prices) {
    const io::Book book = io::read_book({"data/scripts/book.json", "data/market.json"});
    BOOST_TEST(book.refused.size() + book.warnings.size() == 0U);
    BOOST_TEST(book.trades.size() == 6U);
    settings.paths = 1024;
    for (const Outcome& one : engine.price(book.trades, book.market, settings).valuation.trades)
        BOOST_TEST(std::get<Price>(one).std_error > 0);
}

BOOST_AUTO_TEST_CASE(accumulator) {
    const Price found = price(example(
        "accumulator", R"("strike": 92, "knock_out": 110, "shares_per_date": 3, "dates": 12)"));
    check_against_loop(found, 1.5, [](const auto& normal) {
        double spot = 100;
        double value = 0;
        for (int month = 1; month <= 12 && (spot *= growth(0.2, 1.0 / 12, normal())) < 110; ++month)
            value += discount(month / 12.0) * (spot < 92 ? 6 : 3) * (spot - 92);
        return value;
    });
}

BOOST_AUTO_TEST_CASE(target_redemption_forward) {
    const Price found =
        price(example("target_redemption_forward",
                      R"("notional": 2, "strike": 95, "target": 25, "fixings": 12)"));
    check_against_loop(found, 1.2, [](const auto& normal) {
        double spot = 100;
        double room = 25;
        double value = 0;
        for (int month = 1; month <= 12 && room > 0; ++month) {
            const double gain = (spot *= growth(0.2, 1.0 / 12, normal())) - 95;
            value += 2 * discount(month / 12.0) * (gain < 0 ? 2 * gain : std::min(gain, room));
            room -= std::max(gain, 0.0);
        }
        return value;
    });
}

BOOST_AUTO_TEST_CASE(range_accrual_is_a_strip_of_digitals) {
    double expected = 100 * discount(1);
    for (int date = 1; date <= 24; ++date) {
        const double inside = chance_above(90, date / 24.0) - chance_above(115, date / 24.0);
        expected += 2 * inside / 6 * discount(std::ceil(date / 6.0) / 4);
    }
    check_near(price(example("range_accrual", R"("notional": 100, "coupon": "2%", "lower": 90,
                                                 "upper": 115, "observations": 24, "payments": 4)")),
               expected, 0.02);
}

BOOST_AUTO_TEST_CASE(parisian_barrier) {
    const Price found = price(example("parisian_barrier", R"("option": "put", "strike": 105,
        "barrier": 92, "window": 3, "monitoring": 12)"));
    check_against_loop(found, 0.04, [](const auto& normal) {
        double spot = 100;
        for (int month = 1, last_above = 0; month <= 12; ++month) {
            if ((spot *= growth(0.2, 1.0 / 12, normal())) > 92) last_above = month;
            if (month - last_above == 3) return 0.0;
        }
        return discount(1) * std::max(105 - spot, 0.0);
    });
}

BOOST_AUTO_TEST_CASE(himalaya) {
    const Price found = price(example("himalaya", R"("underlyings": "C|A|B", "correlation": 0,
        "expiry": 3, "notional": 100, "dates": 3)"));
    check_against_loop(found, 0.08, [](const auto& normal) {
        std::vector<std::array<double, 2>> left = {{1, 0.2}, {1, 0.3}, {1, 0.25}};
        double locked = 0;
        while (!left.empty()) {
            for (auto& share : left) share[0] *= growth(share[1], 1, normal());
            const auto best = std::max_element(left.begin(), left.end());
            locked += (*best)[0];
            left.erase(best);
        }
        return 100 * discount(3) * std::max(locked / 3 - 1, 0.0);
    });
}

BOOST_AUTO_TEST_CASE(callable_reverse_convertible_against_a_tree) {
    // Watched on the coupon dates, it has one value if touched and one if not at each node.
    constexpr int steps = 2000;
    const double up = std::exp(0.2 * std::sqrt(2.0 / steps));
    const double rise = (1 / discount(2.0 / steps) - 1 / up) / (up - 1 / up);
    // Half way between two nodes, where a tree is most accurate.
    const double barrier = std::pow(up, -35);
    std::vector<double> clear(steps + 1, 100);
    std::vector<double> touched(steps + 1);
    for (int i = 0; i <= steps; ++i) touched[i] = 100 * std::min(std::pow(up, 2 * i - steps), 1.0);
    for (int step = steps; step > 0; --step) {
        for (int i = 0; i <= step && step % (steps / 4) == 0; ++i) {
            if (std::pow(up, 2 * i - step) <= barrier) clear[i] = touched[i];
            for (double* value : {&clear[i], &touched[i]})
                *value = 5 + (step < steps ? std::min(*value, 100.0) : *value);
        }
        for (std::vector<double>* values : {&clear, &touched}) {
            for (int i = 0; i < step; ++i) {
                (*values)[i] =
                    discount(2.0 / steps) * (rise * (*values)[i + 1] + (1 - rise) * (*values)[i]);
            }
        }
    }
    settings.paths = 65'536;
    check_near(price(example("callable_reverse_convertible",
                             R"("expiry": 2, "notional": 100, "coupon": "5%", "coupons": 4,
                                "monitoring": 4, "barrier": )" +
                                 std::to_string(barrier))),
               clear[0], 0.03);
}

BOOST_AUTO_TEST_CASE(a_strips_default_tolerance_goes_by_all_its_dates) {
    const auto accumulator = [&](double strike) {
        settings = {};
        return price(scripted(
            "data/scripts/accumulator.payoff",
            fmt::format(R"("strike": {}, "knock_out": 105, "shares_per_date": 1, "dates": 52)",
                        strike)));
    };
    // Its notional is about 10,000, and the second is worth far more than one date's payment.
    const Price near_zero = accumulator(90);
    BOOST_TEST((std::abs(near_zero.value) < 100 &&
                near_zero.std_error > 1e-3 * std::abs(near_zero.value)));
    const Price costly = accumulator(100);
    BOOST_TEST(costly.std_error <= 1e-3 * std::abs(costly.value));
    BOOST_TEST(costly.std_error > 0.6e-3 * std::abs(costly.value));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
