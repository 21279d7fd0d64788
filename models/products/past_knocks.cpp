// The past of products that watch a level: barriers, touches and autocallables.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "models/dates/history.hpp"
#include "models/products/autocallable.hpp"
#include "models/products/barrier.hpp"
#include "models/products/double_barrier.hpp"
#include "models/products/double_touch.hpp"

namespace ulam {
namespace {

struct Watch {
    /// The time at which the closes show a hit.
    std::optional<double> hit_at = {};
    /// Whether the level is hit, if nothing that is still to come can change that.
    std::optional<bool> outcome = {};
    /// Whether only that day's low or high shows it.
    bool is_between_closes = false;

    [[nodiscard]] std::string when(const History& history) const {
        const std::string day = history.describe(hit_at.value());
        return is_between_closes ? "by the low or the high of " + day : "at the close of " + day;
    }
};

/// Whether a level is hit on the day of `time`, if it is watched continuously from `since`.
using HitTest = std::function<bool(double time, double since)>;

/// Removes the past from `monitoring`. `flag` is the field by which the trade says that it was hit.
/// A continuous `window` may have opened, or closed, in the past.
Watch watch(Monitoring& monitoring, std::string_view flag, bool flagged, History& history,
            const HitTest& hits_since, const std::optional<Window>& window = {}) {
    const auto hits = [&](double time) { return hits_since(time, time); };
    const bool continuous = std::holds_alternative<Continuous>(monitoring);
    const std::vector<double> past = window ? history.closes_between(window->opens, window->closes)
                                            : history.take_past(monitoring);
    if (flagged && past.empty()) return {};
    if (flagged) {
        const auto is_clear = [&](double time) {
            for (std::size_t i = 0; i < history.underlyings(); ++i) {
                if (!history.find_close(time, i)) return false;
            }
            return !hits(time);
        };
        // A continuous barrier may have been hit between closes.
        if (!continuous && std::all_of(past.begin(), past.end(), is_clear)) {
            throw FieldError(
                flag, fmt::format("is true, but no close of the monitoring dates from "
                                  "{} to {} is beyond the level",
                                  history.describe(past.front()), history.describe(past.back())));
        }
        return {.outcome = true};
    }
    const auto [opens, closes] = window.value_or(Window{history.start()});
    for (const double time : past) {
        if (hits_since(time, continuous ? opens : time)) return {time, true, !hits(time)};
    }
    const bool is_open = !window || (opens <= same_time && closes >= -same_time);
    const bool is_over = closes < -same_time || (closes <= same_time && history.fixes_today());
    const bool is_watched = continuous ? is_open && history.fixes_today()
                                       : history.take_today(std::get<Schedule>(monitoring));
    if (is_watched && (hits(0) || (continuous && !is_over && hits(History::after_the_close))))
        return {0.0, true};
    if (continuous && (!past.empty() || is_over)) {
        history.warn(
            fmt::format("its level is judged not hit by the daily closes since {}, and any lows "
                        "and highs in the fixings: if it was hit between closes, set `{}`",
                        history.describe(opens), flag));
    }
    return is_over || ((is_watched || !past.empty()) && has_no_dates(monitoring))
               ? Watch{.outcome = false}
               : Watch{};
}

/// The window as written, checked. It may lie in the past.
template <class Product>
Window written_window(const Product& terms, const History& history) {
    const double expiry = years_of(terms.expiry);
    const double start =
        history.starts_after_today() ? history.start() : std::min(history.start(), 0.0);
    const Window window = {years_of(terms.monitoring_start.value_or(start)),
                           years_of(terms.monitoring_end.value_or(expiry))};
    require(!history.has_start() || window.opens >= start - same_time, "monitoring_start",
            "is before `start`");
    require(window.opens <= expiry + same_time, "monitoring_start", "is after the expiry");
    require(window.closes <= expiry + same_time, "monitoring_end", "is after the expiry");
    require(window.closes >= window.opens - same_time, "monitoring_end",
            terms.monitoring_start ? "is before `monitoring_start`"
            : history.has_start()
                ? "is before `start`"
                : "is past, so the trade needs a `start` or a `monitoring_start`");
    require(!terms.breached || !terms.monitoring_start || window.opens <= same_time, "breached",
            "is true, but `monitoring_start` is still to come");
    return window;
}

/// Leaves a schedule only its times within the window.
void keep_within(const Window& window, double expiry, Schedule& schedule, const History& history) {
    require(window.opens >= 0 || history.has_start() || !history.depends_on_start(), "start",
            "is missing, and the dates of `monitoring` since `monitoring_start` count from it");
    if (std::holds_alternative<EvenlySpaced>(schedule)) {
        const std::vector<double> years = Timeline({}).whole(schedule, expiry, "monitoring");
        schedule = std::vector<Time>(years.begin(), years.end());
    }
    auto& times = std::get<std::vector<Time>>(schedule);
    std::erase_if(times, [&](const Time& time) {
        return years_of(time) < window.opens - same_time ||
               years_of(time) > window.closes + same_time;
    });
    require(!times.empty(), "monitoring",
            "has no dates from `monitoring_start` to `monitoring_end`");
}

/// Watches the past of a barrier or a touch. What is left of its window is in the future, and only
/// under continuous monitoring.
template <class Product>
Watch watch_barrier(Product& terms, History& history) {
    const auto hits = [&](double time, double since) {
        const auto reaches_level = [&](double side, double level) {
            return side * history.furthest(side, time, since) >= side * level;
        };
        if constexpr (requires { terms.barrier; }) {
            return reaches_level(is_up(terms.barrier_type) ? 1 : -1, terms.barrier);
        } else {
            return reaches_level(-1, terms.lower) || reaches_level(1, terms.upper);
        }
    };
    // All that a trade which ends today observes is past.
    if (!history.fixes_today()) terms.barrier_shift = 0;
    const bool is_continuous = std::holds_alternative<Continuous>(terms.monitoring);
    if (!terms.monitoring_start && !terms.monitoring_end &&
        !(is_continuous && history.starts_after_today()))
        return watch(terms.monitoring, "breached", terms.breached, history, hits);

    Window window = written_window(terms, history);
    const double expiry = years_of(terms.expiry);
    if (is_continuous && terms.monitoring_start) history.forget_start();
    // A list may have dates before a start that is not given.
    if (!is_continuous && !terms.monitoring_start && !history.depends_on_start())
        window.opens = -HUGE_VAL;
    terms.monitoring_start.reset();
    terms.monitoring_end.reset();
    if (is_continuous && window.closes <= window.opens + same_time)
        terms.monitoring = Schedule(std::vector{Time(window.closes)});
    if (auto* schedule = std::get_if<Schedule>(&terms.monitoring)) {
        if (!is_continuous) keep_within(window, expiry, *schedule, history);
        return watch(terms.monitoring, "breached", terms.breached, history, hits);
    }
    if (window.opens > same_time) terms.monitoring_start = window.opens;
    if (window.closes < expiry - same_time) terms.monitoring_end = window.closes;
    return watch(terms.monitoring, "breached", terms.breached, history, hits, window);
}

std::string story_of(const Watch& past, const History& history) {
    if (past.hit_at) return "its barrier was hit " + past.when(history);
    return *past.outcome ? "its barrier was hit"
                         : "its barrier was never hit, and is no longer monitored";
}

template <class Product>
std::optional<European> option_left(const Product& terms, bool in, double rebate, const Watch& past,
                                    History& history) {
    if (!past.outcome) return std::nullopt;
    if (*past.outcome == in) {
        history.warn(story_of(past, history) + ", so it is a european");
        return European{terms.underlying, terms.option, terms.strike, terms.expiry};
    }
    if (in) history.owe(rebate, years_of(terms.expiry));
    if (!in && past.hit_at) history.owe(rebate, *past.hit_at);
    history.settle(story_of(past, history));
    return std::nullopt;
}

template <class Product>
void age_touch(Product& terms, History& history) {
    const Watch past = watch_barrier(terms, history);
    if (!past.outcome) return;
    if (terms.paid == Paid::at_hit) {
        if (past.hit_at) history.owe(terms.cash, *past.hit_at);
    } else if (*past.outcome == is_one_touch(terms)) {
        history.owe(terms.cash, years_of(terms.expiry));
    }
    history.settle(story_of(past, history));
}

/// So that a close of exactly 70% is at a level of 70%, however the division rounds.
bool reaches(double worst, double level) { return worst >= level * (1 - 1e-13); }

/// At the close, or at the lows of that day if the trade is watched `since` an earlier one.
double worst_level(const Autocallable& terms, const History& history, double time, double since) {
    if (terms.initial.empty() && time >= 0) {
        // A quote is struck at the spots.
        double worst = HUGE_VAL;
        for (std::size_t i = 0; i < history.underlyings(); ++i)
            worst = std::min(worst,
                             history.close(time, i) / history.close(History::after_the_close, i));
        return worst;
    }
    if (terms.initial.empty()) {
        throw FieldError("initial", fmt::format("is missing, and {} has passed: give the levels, "
                                                "or the `start` on which they were fixed",
                                                history.describe(time)));
    }
    double worst = HUGE_VAL;
    for (std::size_t i = 0; i < terms.initial.size(); ++i)
        worst = std::min(worst, history.furthest(-1, time, since, i) / terms.initial[i]);
    return worst;
}

/// Takes these times out of the terms. Returns the coupons missed since the last one earned.
double observe(Autocallable& terms, const std::vector<double>& times, double missed,
               History& history) {
    std::vector<double>& levels = terms.autocall_level;
    const std::size_t count = times.size() + std::get<std::vector<Time>>(terms.observations).size();
    if (levels.size() != 1 && levels.size() != count) {
        throw FieldError("autocall_level",
                         fmt::format("must be one level, or one for each of the {} observations, "
                                     "past ones included",
                                     count));
    }
    for (std::size_t i = 0; i < times.size(); ++i) {
        const double worst = worst_level(terms, history, times[i], times[i]);
        const bool earned = reaches(worst, terms.coupon_level);
        const double coupons = terms.memory ? missed + 1 : 1;
        if (earned) history.owe(coupons * terms.coupon * terms.notional, times[i]);
        missed = earned ? 0 : missed + 1;
        if (static_cast<double>(i + 1) >= terms.first_call &&
            reaches(worst, levels[i % levels.size()])) {
            history.owe(terms.notional, times[i]);
            history.settle("it was called on " + history.describe(times[i]));
            return 0;
        }
    }
    terms.first_call = std::max(terms.first_call - static_cast<double>(times.size()), 1.0);
    if (levels.size() > 1) levels.erase(levels.begin(), levels.begin() + std::ssize(times));
    return missed;
}

void replay_observations(Autocallable& terms, History& history) {
    require(!has_no_dates(terms.observations), "observations", "has no dates");
    const std::vector<double> past = History::take_past(terms.observations);
    if (past.empty()) return;
    const double missed = observe(terms, past, 0, history);
    if (history.is_settled()) return;
    if (terms.memory && terms.missed_coupons > 0) {
        if (terms.missed_coupons != missed) {
            throw FieldError("missed_coupons",
                             fmt::format("is {}, but the closes of the observations from {} to {} "
                                         "make it {}: list every observation, and leave this out",
                                         terms.missed_coupons, history.describe(past.front()),
                                         history.describe(past.back()), missed));
        }
        if (missed == static_cast<double>(past.size())) {
            history.warn(
                "`missed_coupons` is taken to be those of the observations that have "
                "passed, not of earlier ones");
        }
    }
    terms.missed_coupons = missed;
}

void replay_knock_in(Autocallable& terms, History& history) {
    if (!history.fixes_today()) terms.barrier_shift = 0;
    if (!terms.monitoring) return;
    const Watch past = watch(
        *terms.monitoring, "knocked_in", terms.knocked_in, history, [&](double time, double since) {
            return !reaches(worst_level(terms, history, time, since), terms.knock_in_level);
        });
    if (past.hit_at) history.warn("it knocked in " + past.when(history));
    if (!past.outcome) return;
    terms.monitoring.reset();
    terms.knocked_in = *past.outcome;
    if (!terms.knocked_in) terms.knock_in_level = 0;
}

}  // namespace

std::optional<European> age(Barrier& terms, History& history) {
    const Watch past = watch_barrier(terms, history);
    return option_left(terms, knocks_in(terms.barrier_type), terms.rebate, past, history);
}

std::optional<European> age(DoubleBarrier& terms, History& history) {
    const Watch past = watch_barrier(terms, history);
    return option_left(terms, terms.knock == KnockType::in, 0, past, history);
}

void age(Touch& terms, History& history) { age_touch(terms, history); }

void age(DoubleTouch& terms, History& history) { age_touch(terms, history); }

void age(Autocallable& terms, History& history) {
    history.require_after_start(terms.observations, "observations");
    if (const auto* schedule =
            terms.monitoring ? std::get_if<Schedule>(&*terms.monitoring) : nullptr) {
        history.require_after_start(*schedule, "monitoring");
    }
    if (terms.initial.empty()) {
        history.depend_on_start();
        const bool is_struck = history.start() < 0 || history.is_struck_today();
        for (std::size_t i = 0; is_struck && i < history.underlyings(); ++i)
            terms.initial.push_back(history.close(history.start(), i));
    }
    replay_observations(terms, history);
    if (!history.is_settled() && history.take_today(terms.observations))
        terms.missed_coupons = observe(terms, {0}, terms.missed_coupons, history);
    if (history.is_settled()) return;
    replay_knock_in(terms, history);
    terms.owed.insert(terms.owed.end(), history.owed().begin(), history.owed().end());
}

}  // namespace ulam
