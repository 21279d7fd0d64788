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

/// How the step just taken stands to one level, a log return. `side` is 1 if it is an upper one.
struct Approach {
    Approach(const Value& side, const Value& level, const Asset& asset)
        : before(max(-side * asset.bridge_start() + side * level, 0)),
          after(-side * asset.bridge_end() + side * level),
          variance(variance_towards(level, asset)) {}

    [[nodiscard]] Value chance_of_hit() const {
        return exp2(before * max(after, 0) * (-2 * std::numbers::log2e / variance));
    }
    [[nodiscard]] Value hit_time() const { return mean_hit_time(before, abs(after), variance); }

    Value before;
    Value after;
    Value variance;
};

/// In a continuous event: the log return of the level that is watched.
Value watched_level(double written, double factor, const Asset& asset, Payoff& payoff) {
    return against_shifted(asset.log_level(payoff.term(written * factor)), 1 / factor, payoff);
}

/// The chance of being alive at first. `clearance` is how far today's spot is within the written
/// levels. A hit today pays `cash`.
State alive_today(const Window& window, const Value& clearance, const std::optional<Value>& cash,
                  Payoff& payoff) {
    if (window.opens > 0) return payoff.state(1);
    const Condition is_clear = clearance > 0;
    State alive = payoff.state(select(is_clear, 1, 0));
    if (cash) payoff.at(0, [&] { payoff.pay(select(is_clear, 0, *cash)); });
    return alive;
}

std::optional<Value> cash_at_hit(double amount, Payoff& payoff) {
    return amount != 0 ? std::optional(payoff.term(amount)) : std::nullopt;
}

/// In an event that pays at a hit: notes its chance times its time, from which `explain` takes the
/// life of a knock-out. The hit comes when `fraction` of the step just taken had gone by.
void note_hit_time(const Value& chance, const Value& fraction, Payoff& payoff) {
    const Segment& steps = payoff.model().clock().steps();
    payoff.note("time of hit",
                chance * (steps.step_length() * (steps.step - 1 + fraction) + steps.start));
}

/// For a continuous event: 1 in the window's steps and 0 in others, unless it has them all.
std::optional<Value> gate_of(const Window& window, Payoff& payoff) {
    if (window.is_whole_life()) return std::nullopt;
    return payoff.steps_between(window.opens, window.closes);
}

Value continuous_survival(const Knock& knock, const Asset& asset, const Value& side,
                          Payoff& payoff) {
    const double factor = shift_factor(knock.shift, knock.up);
    payoff.watch_level(knock.level * factor);
    const Value written = asset.log_level(payoff.term(knock.level));
    const Value level = factor == 1 ? written : watched_level(knock.level, factor, asset, payoff);
    const std::optional<Value> cash = cash_at_hit(knock.paid_at_hit, payoff);
    State alive = alive_today(knock.window, side * written, cash, payoff);
    const std::optional<Value> is_open = gate_of(knock.window, payoff);

    // A spot that is beyond the level as a step begins hits it then.
    payoff.continuously([&] {
        const Approach step(side, level, asset);
        const Value hit = (is_open ? *is_open * alive : alive) * step.chance_of_hit();
        if (cash) {
            const Value fraction = step.hit_time();
            payoff.pay_within_step(*cash * hit, fraction);
            note_hit_time(hit, fraction, payoff);
        }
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

/// The mean share of the step gone by at the first hit of either level. It leaves out that one
/// path can hit both, which short steps make rare.
Value mean_exit_time(const Value& lower, const Value& upper, const Asset& asset) {
    const Approach down(-1, lower, asset);
    const Approach up(1, upper, asset);
    return (down.chance_of_hit() * down.hit_time() + up.chance_of_hit() * up.hit_time()) /
           (down.chance_of_hit() + up.chance_of_hit() + 1e-9);
}

Value continuous_survival(const Corridor& corridor, const Asset& asset, Payoff& payoff) {
    const double down = shift_factor(corridor.shift, false);
    const double up = shift_factor(corridor.shift, true);
    Value lower = asset.log_level(payoff.term(corridor.lower));
    Value upper = asset.log_level(payoff.term(corridor.upper));
    const std::optional<Value> cash = cash_at_hit(corridor.paid_at_hit, payoff);
    State alive = alive_today(corridor.window, min(-lower, upper), cash, payoff);
    if (corridor.shift != 0) {
        lower = watched_level(corridor.lower, down, asset, payoff);
        upper = watched_level(corridor.upper, up, asset, payoff);
    }
    payoff.watch_level(corridor.lower * down);
    payoff.watch_level(corridor.upper * up);
    const double width = std::log(corridor.upper * up / (corridor.lower * down));
    payoff.limit_step_variance(width * width / (cash ? 16 : 4),
                               std::min(corridor.window.closes, corridor.expiry));
    const std::optional<Value> is_open = gate_of(corridor.window, payoff);
    payoff.continuously([&] {
        Value stays = bridge_stays_inside(lower, upper, asset);
        if (is_open) stays = *is_open * stays + (1 - *is_open);
        if (cash) {
            const Value fraction = mean_exit_time(lower, upper, asset);
            payoff.pay_within_step(*cash * alive * (1 - stays), fraction);
            note_hit_time(alive * (1 - stays), fraction, payoff);
        }
        alive = alive * stays;
    });
    return alive;
}

/// Pays `amount` on the first of the times at which `is_hit`, and returns 1 if there is none.
Value pay_at_first_hit(std::vector<double> times, double amount,
                       const std::function<Condition()>& is_hit, Payoff& payoff) {
    const Value cash = payoff.term(amount);
    State alive = payoff.state(1);
    payoff.at(std::move(times), [&] {
        const Value hit = select(is_hit(), alive, 0);
        payoff.pay(cash * hit);
        note_hit_time(hit, 1, payoff);
        alive = alive - hit;
    });
    return alive;
}

Value watch(const Corridor& corridor, const Asset& asset, Payoff& payoff) {
    const auto* schedule = std::get_if<Schedule>(&corridor.monitoring);
    if (!schedule) return continuous_survival(corridor, asset, payoff);

    const double down = shift_factor(corridor.shift, false);
    const double up = shift_factor(corridor.shift, true);
    const Value lower = asset.log_level(payoff.term(corridor.lower * down));
    const Value upper = asset.log_level(payoff.term(corridor.upper * up));
    const Value low = against_shifted(asset.log_return(), down, payoff);
    const Value high = against_shifted(asset.log_return(), up, payoff);
    auto times = monitoring_times(*schedule, corridor.expiry, payoff);
    if (corridor.paid_at_hit != 0) {
        return pay_at_first_hit(
            std::move(times), corridor.paid_at_hit,
            [&] { return max(lower - low, high - upper) >= 0; }, payoff);
    }
    State lowest = payoff.state(beyond_all);
    State highest = payoff.state(-beyond_all);
    payoff.at(std::move(times), [&] {
        lowest = min(lowest, low);
        highest = max(highest, high);
    });
    return select(min(lowest - lower, upper - highest) > 0, 1, 0);
}

Value watch(const Knock& knock, const Asset& asset, Payoff& payoff) {
    const Value side = payoff.term(knock.up ? 1 : -1);
    const auto* schedule = std::get_if<Schedule>(&knock.monitoring);
    if (!schedule) return continuous_survival(knock, asset, side, payoff);

    const double factor = shift_factor(knock.shift, knock.up);
    const Value level = asset.log_level(payoff.term(knock.level * factor));
    const Value seen = against_shifted(asset.log_return(), factor, payoff);
    auto times = monitoring_times(*schedule, knock.expiry, payoff);
    if (knock.paid_at_hit != 0) {
        return pay_at_first_hit(
            std::move(times), knock.paid_at_hit, [&] { return side * seen >= side * level; },
            payoff);
    }
    // One test of the running extreme, so that trades with other levels share the path too.
    State extreme = payoff.state(knock.up ? -beyond_all : beyond_all);
    payoff.at(std::move(times),
              [&] { extreme = knock.up ? max(extreme, seen) : min(extreme, seen); });
    return select(knock.up ? extreme < level : extreme > level, 1, 0);
}

Value noted(const Value& never_hit, double expiry, Payoff& payoff) {
    payoff.at(expiry, [&] { payoff.note("barrier_hit", 1 - never_hit); });
    return never_hit;
}

}  // namespace

void check_shift(double shift) {
    require_finite(shift, "barrier_shift");
    require(std::abs(shift) < 1, "barrier_shift",
            "is a share of the level, within ±1, so write 2% or 0.02, not 2");
}

void check_levels(double lower, double upper, double shift) {
    require_positive(lower, "lower");
    require_finite(upper, "upper");
    require(upper > lower, "upper", "must be above `lower`");
    check_shift(shift);
    require(upper * shift_factor(shift, true) > lower * shift_factor(shift, false), "barrier_shift",
            "draws `lower` and `upper` past each other");
}

Value against_shifted(const Value& log_level, double factor, Payoff& payoff) {
    const Clock& clock = payoff.model().clock();
    if (factor == 1 || !clock.waits()) return log_level;
    // The scenario's own spot comes a moment after its last close.
    const Condition is_to_come = scheme_less(1.5 * moment, clock.model_time(clock.steps().end));
    return log_level + select(is_to_come, 0, payoff.term(std::log(factor)));
}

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
