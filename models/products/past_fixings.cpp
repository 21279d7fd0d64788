// The past of products that remember levels: averages, extremes, strikes and returns.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/limits.hpp"
#include "models/dates/history.hpp"
#include "models/products/asian.hpp"
#include "models/products/cliquet.hpp"
#include "models/products/forward_start.hpp"
#include "models/products/lookback.hpp"
#include "models/products/variance_swap.hpp"

namespace ulam {
namespace {

/// Levels this close are one level, rounded twice.
constexpr double same_level = 1e-4;

/// Makes `levels` those of the times `past`. If the trade gives them itself, they must fit.
void fix_levels(std::vector<double>& levels, const std::vector<double>& past, History& history) {
    if (past.empty()) return;
    if (levels.empty()) {
        levels.reserve(past.size());
        for (const double time : past) levels.push_back(history.close(time));
        return;
    }
    const std::string span =
        fmt::format("{} to {}", history.describe(past.front()), history.describe(past.back()));
    if (levels.size() != past.size()) {
        throw FieldError("past_fixings",
                         fmt::format("has {} values, but {} of the trade's dates have passed ({}): "
                                     "give one for each, or none and use --fixings",
                                     levels.size(), past.size(), span));
    }
    bool confirmed = true;
    for (std::size_t i = 0; i < past.size(); ++i) {
        const std::optional<double> close = history.find_close(past[i]);
        confirmed = confirmed && close;
        if (!close || std::abs(levels[i] / *close - 1) <= same_level) continue;
        throw FieldError("past_fixings", fmt::format("has {} for {}, but the close was {}",
                                                     levels[i], history.describe(past[i]), *close));
    }
    if (!confirmed) {
        history.warn(fmt::format(
            "`past_fixings` are taken to be those of its dates from {}, not earlier ones", span));
    }
}

/// Fixes the past of products that pay on the returns between a start and the dates of `schedule`.
void fix_periods(Schedule& schedule, std::string_view field, std::vector<double>& levels,
                 History& history) {
    history.require_after_start(schedule, field);
    require(levels.empty() || history.start() <= 0, "past_fixings",
            "cannot be given, since `start` is in the future");
    if (levels.empty()) history.depend_on_start();
    std::vector<double> past = History::take_past(schedule);
    // The schedule holds only the dates to come.
    if (past.empty() && levels.size() > 1) return;
    if (!past.empty() && !history.has_start()) {
        throw FieldError("start", fmt::format("is missing, and {} has passed: the first period "
                                              "needs its start",
                                              history.describe(past.front())));
    }
    // A schedule that lists the start has no period that ends there.
    auto* times = std::get_if<std::vector<Time>>(&schedule);
    if (history.has_start() && past.empty() && times && !times->empty() &&
        years_of(times->front()) <= history.start() + same_time && history.start() >= 0) {
        times->erase(times->begin());
    }
    if (history.start() < 0 && (past.empty() || past.front() > history.start() + same_time)) {
        past.insert(past.begin(), history.start());
    }
    fix_levels(levels, past, history);
    if (levels.empty() && history.is_struck_today()) levels = {history.close(0)};
}

/// A trade with no first level yet is a quote, whose first period has not begun.
void fix_periods_to_today(Schedule& schedule, std::string_view field, std::vector<double>& levels,
                          History& history) {
    fix_periods(schedule, field, levels, history);
    if (!levels.empty() && history.take_today(schedule)) levels.push_back(history.close(0));
}

/// +1 if it is the highest level that counts, and −1 if the lowest.
double side_of(const Lookback& terms) {
    return (terms.option == OptionType::call) == terms.strike.has_value() ? 1 : -1;
}

void fix_past_extreme(Lookback& terms, History& history) {
    std::vector<double> past = history.take_past(terms.monitoring);
    if (history.start() < 0 && !terms.extreme) past.insert(past.begin(), history.start());
    if (past.empty() && !terms.extreme) history.depend_on_start();
    if (past.empty() || (terms.extreme && !history.has_closes())) return;

    const double side = side_of(terms);
    double furthest = history.close(past.front());
    const bool is_continuous = std::holds_alternative<Continuous>(terms.monitoring);
    for (const double time : past) {
        const double level = history.furthest(side, time, is_continuous ? history.start() : time);
        furthest = side * std::max(side * furthest, side * level);
    }
    if (terms.extreme && side * *terms.extreme >= side * furthest) return;
    if (terms.extreme) {
        history.warn(fmt::format("`extreme` is {}, but a fixing has reached {}, which is used",
                                 *terms.extreme, furthest));
    } else if (is_continuous) {
        history.warn(fmt::format(
            "its extreme so far, {}, is that of the daily closes since {}, and any lows and highs "
            "in the fixings: if it went further between closes, set `extreme`",
            furthest, history.describe(history.start())));
    }
    terms.extreme = furthest;
}

}  // namespace

void age(Asian& terms, History& history) {
    fix_levels(terms.past_fixings, History::take_past(terms.fixings), history);
    if (history.take_today(terms.fixings)) terms.past_fixings.push_back(history.close(0));
    // On its last day, all the fixings of a count fall at once.
    auto* even = std::get_if<EvenlySpaced>(&terms.fixings);
    if (even && even->count > 1 && even->count <= limits::dates &&
        years_of(terms.expiry) <= same_time) {
        terms.past_fixings.insert(terms.past_fixings.end(), even->count - 1, history.spot());
        even->count = 1;
    }
}

void age(Lookback& terms, History& history) {
    require(history.start() <= 0, "start", "is in the future, which a lookback does not support");
    fix_past_extreme(terms, history);
    auto* schedule = std::get_if<Schedule>(&terms.monitoring);
    const bool is_watched = schedule ? history.take_today(*schedule) : history.fixes_today();
    if (!is_watched && !(history.is_struck_today() && !terms.extreme)) return;
    const double side = side_of(terms);
    const double level = history.close(0);
    const double before = terms.extreme.value_or(history.has_start() ? level : history.spot());
    terms.extreme = side * std::max(side * before, side * level);
}

std::optional<European> age(ForwardStart& terms, History& history) {
    const double reset = years_of(terms.reset);
    if (reset > same_time || (reset >= 0 && !history.fixes_today())) return std::nullopt;
    return European{terms.underlying, terms.option, terms.moneyness * history.close(reset),
                    terms.expiry};
}

void age(Cliquet& terms, History& history) {
    fix_periods_to_today(terms.resets, "resets", terms.past_fixings, history);
}

void age(VarianceSwap& terms, History& history) {
    require(terms.past_fixings.size() < 2 || history.start() < 0, "start",
            "must be given, and past, to turn `past_fixings` into a yearly variance");
    fix_periods_to_today(terms.fixings, "fixings", terms.past_fixings, history);
}

}  // namespace ulam
