#include "models/dates/history.hpp"

#include <algorithm>

#include "models/dates/fixings.hpp"

namespace ulam {

History::History(const Timeline& timeline, std::vector<Spot> underlyings, double expiry,
                 std::vector<std::string>& warnings)
    : timeline_(timeline),
      underlyings_(std::move(underlyings)),
      now_(std::min(expiry, 0.0)),
      fixes_today_(expiry > same_time),
      warnings_(warnings) {}

bool History::starts_after_today() const {
    return start() > 0 &&
           (!timeline_.today() || timeline_.date_at(timeline_.start()).date > *timeline_.today());
}

double History::spot() const { return underlyings_.front().spot; }

std::size_t History::underlyings() const { return underlyings_.size(); }

void History::require_after_start(const Schedule& schedule, std::string_view field) const {
    const auto* times = std::get_if<std::vector<Time>>(&schedule);
    if (!has_start() || !times || times->empty()) return;
    const double first = years_of(times->front());
    if (first < start() - same_time)
        throw FieldError(field, describe(first) + " is before `start`");
}

std::vector<double> History::take_past(Schedule& schedule) {
    std::vector<double> past;
    auto* times = std::get_if<std::vector<Time>>(&schedule);
    if (!times) return past;
    auto next = times->begin();
    while (next != times->end() && years_of(*next) < 0) past.push_back(years_of(*next++));
    times->erase(times->begin(), next);
    return past;
}

std::vector<double> History::take_past(Monitoring& monitoring) const {
    if (auto* schedule = std::get_if<Schedule>(&monitoring)) return take_past(*schedule);
    require(
        !starts_after_today(), "start",
        "is in the future, so `monitoring` cannot be continuous: give a schedule such as daily");
    return closes_between(start(), 0);
}

std::vector<double> History::closes_between(double from, double until) const {
    if (from >= 0) return {};
    if (!timeline_.today()) return {from};
    std::vector<double> past;
    for (const Date date : timeline_.rules().calendar.business_days(
             timeline_.date_at(from + now_).date, timeline_.date_at(now_).date)) {
        const double time = timeline_.years_to(date) - now_;
        if (time >= from - same_time && time <= until + same_time && time < -same_time)
            past.push_back(time);
    }
    return past;
}

bool History::take_today(Schedule& schedule) const {
    auto* times = std::get_if<std::vector<Time>>(&schedule);
    if (!fixes_today_ || !times || times->empty() || years_of(times->front()) > same_time)
        return false;
    times->erase(times->begin());
    return true;
}

bool History::has_closes() const {
    const Fixings* fixings = timeline_.rules().fixings.get();
    return fixings && std::any_of(underlyings_.begin(), underlyings_.end(),
                                  [&](const Spot& one) { return fixings->has(one.name); });
}

double History::close(double time, std::size_t underlying) const {
    const Spot& one = underlyings_[underlying];
    return time > same_time ? one.spot : timeline_.fixed_level(one.name, time + now_, one.spot);
}

std::optional<double> History::find_close(double time, std::size_t underlying) const {
    return timeline_.find_close(underlyings_[underlying].name, time + now_);
}

double History::furthest(double side, double time, double since, std::size_t underlying) const {
    const double level = close(time, underlying);
    if (time > same_time) return level;
    const std::optional<DayRange> range =
        watched_range(timeline_, underlyings_[underlying].name, time + now_, since + now_);
    if (!range) return level;
    return side > 0 ? std::max(range->high, level) : std::min(range->low, level);
}

std::string History::describe(double time) const { return timeline_.describe(time + now_); }

void History::owe(double amount, double time) {
    const double due = timeline_.paid(time + now_);
    if (due >= 0 && amount != 0) owed_.push_back({amount, due});
}

void History::settle(const std::string& why) {
    settled_ = true;
    warn(owed_.empty() ? why + ", so it is worth 0"
                       : why + ", so it is worth only what it pays by " +
                             timeline_.describe(owed_.back().due));
}

void History::depend_on_start() {
    require(now_ == 0 || has_start(), "start",
            "is missing, and what the trade pays for its expiry depends on it");
    depends_on_start_ = true;
}

bool has_no_dates(const Schedule& schedule) {
    if (const auto* even = std::get_if<EvenlySpaced>(&schedule)) return even->count == 0;
    const auto* times = std::get_if<std::vector<Time>>(&schedule);
    return times && times->empty();
}

bool has_no_dates(const Monitoring& monitoring) {
    const auto* schedule = std::get_if<Schedule>(&monitoring);
    return schedule && has_no_dates(*schedule);
}

}  // namespace ulam
