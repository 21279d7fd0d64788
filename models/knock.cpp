#include "models/knock.hpp"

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
    const Condition clear_today = side * level > 0;
    State alive = payoff.state(select(clear_today, 1, 0));
    const bool pays = knock.paid_at_hit != 0;
    const Value cash = pays ? payoff.term(knock.paid_at_hit) : 0;
    if (pays) payoff.at(0, [&] { payoff.pay(select(clear_today, 0, cash)); });

    payoff.continuously([&] {
        const Value before = max(-side * asset.log_return_before() + side * level, 0);
        const Value after = -side * asset.log_return() + side * level;
        // A path that hits the level has, on average, the variance found half way to it.
        const Value to_level = side / 4 * asset.step_skew() * (before + after);
        const Value variance = max(asset.step_variance() + to_level, 1e-30);
        const Value hit =
            alive * exp2(before * max(after, 0) * (-2 * std::numbers::log2e / variance));
        if (pays) payoff.pay_within_step(cash * hit, mean_hit_time(before, abs(after), variance));
        alive = alive - hit;
    });
    return alive;
}

}  // namespace

Value survival(const Knock& knock, const Asset& asset, Payoff& payoff) {
    const Value side = payoff.term(knock.up ? 1 : -1);
    const Value level = asset.log_level(payoff.term(knock.level));
    const auto* schedule = std::get_if<Schedule>(&knock.monitoring);
    if (!schedule) return continuous_survival(knock, asset, side, level, payoff);

    auto times = payoff.timeline().years(*schedule, knock.expiry, "monitoring");
    require(!times.empty(), "monitoring", "has no dates");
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
    constexpr double far = 1e30;
    State extreme = payoff.state(knock.up ? -far : far);
    payoff.at(std::move(times), [&] {
        extreme = knock.up ? max(extreme, asset.log_return()) : min(extreme, asset.log_return());
    });
    return select(knock.up ? extreme < level : extreme > level, 1, 0);
}

}  // namespace ulam
