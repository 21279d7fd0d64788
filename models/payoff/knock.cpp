#include "models/knock.hpp"

#include <cmath>
#include <numbers>

namespace ulam {
namespace {

/// The mean share of a step gone by when a Brownian bridge first hits a level, given that it
/// does. Its ends are `before` and `after` away from the level, on either side.
/// This is before/(before + after) · s·Φ(−s)/φ(s), with s = (before + after)/√variance.
Value mean_hit_time(const Value& before, const Value& after, const Value& variance) {
    constexpr double far = 6;
    const Value both = before + after + 1e-30;
    const Value s = both / sqrt(variance);
    const Value near = min(s, far);
    const Value root_two_pi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;
    const Value exact = root_two_pi * near * normal_cdf(-near) * exp(0.5 * near * near);
    const Value t = variance / (both * both + 1e-30);
    const Value asymptotic = (1 + 5 * t) / (1 + t * (6 + 3 * t));
    return before / both * select(scheme_less(s, far), exact, asymptotic);
}

Value continuous_survival(const Knock& knock, const Asset& asset, const Value& side,
                          const Value& level, Payoff& payoff) {
    payoff.watch_level(knock.level);
    const Condition clear_today = side * level > 0;
    State alive = payoff.state(select(clear_today, 1, 0));
    const bool pays = knock.paid_at_hit != 0;
    const Value cash = pays ? payoff.term(knock.paid_at_hit) : 0;
    if (pays) payoff.at(0, [&] { payoff.pay(select(clear_today, 0, cash)); });

    payoff.continuously([&] {
        const Value before = max(-side * asset.bridge_start() + side * level, 0);
        const Value after = -side * asset.bridge_end() + side * level;
        const Value variance = variance_towards(level, asset);
        const Value hit =
            alive * exp2(before * max(after, 0) * (-2 * std::numbers::log2e / variance));
        if (pays) payoff.pay_within_step(cash * hit, mean_hit_time(before, abs(after), variance));
        alive = alive - hit;
    });
    return alive;
}

/// The chance that the bridge stays between two levels, by the method of images. The images left
/// out add under exp(−8·width²/variance).
Value bridge_stays_inside(const Value& lower, const Value& upper, const Asset& asset) {
    const Value width = upper - lower;
    const Value before = min(max(asset.bridge_start() - lower, 0), width);
    const Value after = min(max(asset.bridge_end() - lower, 0), width);
    const auto image = [](const Value& a, const Value& b, const Value& variance) {
        return exp2(a * b * (-2 * std::numbers::log2e / variance));
    };
    const Value variance = max(asset.step_variance(), 1e-30);
    Value chance = 1 - image(before, after, variance_towards(lower, asset)) -
                   image(width - before, width - after, variance_towards(upper, asset));
    for (const double turns : {-2.0, -1.0, 1.0, 2.0}) {
        chance = chance + image(turns * width, turns * width + (after - before), variance);
    }
    for (const double turns : {-2.0, 1.0}) {
        chance = chance - image(turns * width + before, turns * width + after, variance);
    }
    return select(scheme_less(0, min(after, width - after)), max(chance, 0), 0);
}

Value watch(const Corridor& corridor, const Asset& asset, Payoff& payoff) {
    const Value lower = asset.log_level(payoff.term(corridor.lower));
    const Value upper = asset.log_level(payoff.term(corridor.upper));
    if (const auto* schedule = std::get_if<Schedule>(&corridor.monitoring)) {
        State lowest = payoff.state(beyond_all);
        State highest = payoff.state(-beyond_all);
        payoff.at(monitoring_times(*schedule, corridor.expiry, payoff), [&] {
            lowest = min(lowest, asset.log_return());
            highest = max(highest, asset.log_return());
        });
        return select(min(lowest - lower, upper - highest) > 0, 1, 0);
    }
    payoff.watch_level(corridor.lower);
    payoff.watch_level(corridor.upper);
    const double width = std::log(corridor.upper / corridor.lower);
    payoff.limit_step_variance(width * width / 4, corridor.expiry);
    State alive = payoff.state(select(min(-lower, upper) > 0, 1, 0));
    payoff.continuously([&] { alive = alive * bridge_stays_inside(lower, upper, asset); });
    return alive;
}

Value watch(const Knock& knock, const Asset& asset, Payoff& payoff) {
    const Value side = payoff.term(knock.up ? 1 : -1);
    const Value level = asset.log_level(payoff.term(knock.level));
    const auto* schedule = std::get_if<Schedule>(&knock.monitoring);
    if (!schedule) return continuous_survival(knock, asset, side, level, payoff);

    auto times = monitoring_times(*schedule, knock.expiry, payoff);
    if (knock.paid_at_hit != 0) {
        const Value cash = payoff.term(knock.paid_at_hit);
        State alive = payoff.state(1);
        payoff.at(std::move(times), [&] {
            const Value hit = select(side * asset.log_return() >= side * level, alive, 0);
            payoff.pay(cash * hit);
            alive = alive - hit;
        });
        return alive;
    }
    // One test of the running extreme, so that trades with other levels share the path too.
    State extreme = payoff.state(knock.up ? -beyond_all : beyond_all);
    payoff.at(std::move(times), [&] {
        extreme = knock.up ? max(extreme, asset.log_return()) : min(extreme, asset.log_return());
    });
    return select(knock.up ? extreme < level : extreme > level, 1, 0);
}

Value noted(const Value& never_hit, double expiry, Payoff& payoff) {
    payoff.at(expiry, [&] { payoff.note("barrier_hit", 1 - never_hit); });
    return never_hit;
}

}  // namespace

Value variance_towards(const Value& level, const Asset& asset) {
    const Value way = 2 * level - (asset.bridge_start() + asset.bridge_end());
    return max(0.25 * asset.step_skew() * way + asset.step_variance(), 1e-30);
}

std::vector<double> monitoring_times(const Schedule& schedule, double expiry,
                                     const Payoff& payoff) {
    std::vector<double> times = payoff.timeline().years(schedule, expiry, "monitoring");
    require(!times.empty(), "monitoring", "has no dates");
    return times;
}

Value survival(const Corridor& corridor, const Asset& asset, Payoff& payoff) {
    return noted(watch(corridor, asset, payoff), corridor.expiry, payoff);
}

Value survival(const Knock& knock, const Asset& asset, Payoff& payoff) {
    return noted(watch(knock, asset, payoff), knock.expiry, payoff);
}

}  // namespace ulam
