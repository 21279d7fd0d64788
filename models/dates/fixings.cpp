#include "models/dates/fixings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ulam {

double Fixings::Series::split_ratio(Date first, Date last) const {
    double ratio = 1;
    for (const ShareSplit& split : splits) {
        if (first < split.date && split.date <= last) ratio *= split.ratio;
    }
    return ratio;
}

double Fixings::add(std::string_view underlying, Date date, std::optional<TimeOfDay> time,
                    double level) {
    auto series = series_.find(underlying);
    if (series == series_.end()) series = series_.emplace(underlying, Series()).first;
    return series->second.levels.emplace(std::pair(date, time), level).first->second;
}

void Fixings::add_range(std::string_view underlying, Date date, DayRange range) {
    DayRange& held = series_.find(underlying)->second.ranges.emplace(date, range).first->second;
    held = {std::min(held.low, range.low), std::max(held.high, range.high)};
}

void Fixings::find_splits(const std::map<std::string, SplitEvidence>& evidence) {
    std::vector<Closes> all;
    for (auto& [name, series] : series_) {
        for (const auto& [when, level] : series.levels) {
            if (series.dates.empty() || series.dates.back() != when.first) {
                series.dates.push_back(when.first);
                series.closes.push_back(level);
            } else if (!series.levels.contains({when.first, std::nullopt})) {
                series.closes.back() = level;
            }
        }
        all.push_back({series.dates, series.closes});
        const auto own = evidence.find(name);
        if (own == evidence.end()) continue;
        all.back().heavy_falls = own->second.heavy_falls;
        for (const ShareSplit& mark : own->second.marked) {
            if (const auto split = shown_split(all.back(), mark)) {
                series.splits.push_back(*split);
                adjust_for(*split, series.dates, series.closes);
            } else if (mark.date > series.dates.back()) {
                // No close can show it, but the spot is in the new shares.
                series.splits.push_back(mark);
                adjust_for(mark, series.dates, series.closes);
            }
        }
    }
    std::vector<std::vector<PriceJump>> jumps = find_jumps(all);
    auto next = jumps.begin();
    for (auto& entry : series_) entry.second.jumps = std::move(*next++);
}

bool Fixings::has(std::string_view underlying) const { return series_.contains(underlying); }

std::optional<double> Fixings::find(std::string_view underlying, DateTime when, TimeOfDay close,
                                    Date today) const {
    const auto named = series_.find(underlying);
    if (named == series_.end()) return std::nullopt;
    const auto& levels = named->second.levels;
    auto found =
        levels.find({when.date, when.time == close ? std::nullopt : std::optional(when.time)});
    if (found == levels.end() && when.time == close) found = levels.lower_bound({when.date, close});
    if (found == levels.end() || found->first.first != when.date) return std::nullopt;
    return found->second / named->second.split_ratio(when.date, today);
}

std::optional<DayRange> Fixings::find_range(std::string_view underlying, Date date,
                                            Date today) const {
    const auto named = series_.find(underlying);
    if (named == series_.end()) return std::nullopt;
    const auto found = named->second.ranges.find(date);
    if (found == named->second.ranges.end()) return std::nullopt;
    const double ratio = named->second.split_ratio(date, today);
    return DayRange{found->second.low / ratio, found->second.high / ratio};
}

std::vector<std::string> Fixings::split_warnings(const std::string& underlying, Date first,
                                                 Date today, double spot) const {
    std::vector<std::string> warnings;
    const auto named = series_.find(underlying);
    if (named == series_.end()) return warnings;
    const Series& series = named->second;
    for (const auto& [date, ratio] : series.splits) {
        if (date <= first || date > today) continue;
        warnings.push_back(fmt::format(
            "the closes of {} before {} are divided by {:g} for the {} split that {} marks: the "
            "trade's strike, other levels and quantity must be in the new shares",
            underlying, to_string(date), ratio, split_terms(ratio), source_));
    }
    for (const PriceJump& jump : series.jumps) {
        if (!jump.ratio || jump.date <= first || jump.date >= today) continue;
        warnings.push_back(fmt::format(
            "{}, and its closes are used as they are: if it was one, give its ratio in a `split` "
            "column of {}",
            describe(underlying, jump), source_));
    }

    const auto past = std::ranges::lower_bound(series.dates, today) - series.dates.begin();
    if (past == 0 || today - series.dates[past - 1] > std::chrono::days(7)) return warnings;
    const double level = spot / series.split_ratio(today, Date::max());
    if (const auto jump = split_after({series.dates, series.closes}, past - 1, today, level)) {
        warnings.push_back(fmt::format(
            "from its last close in {} to its spot, {}: check that the two are in the same shares "
            "and units",
            source_, describe(underlying, *jump)));
    }
    return warnings;
}

std::optional<DayRange> watched_range(const Timeline& timeline, std::string_view underlying,
                                      double time, double since) {
    const Fixings* fixings = timeline.rules().fixings.get();
    const std::optional<Date> today = timeline.today();
    if (!fixings || !today || time <= since) return std::nullopt;
    const Date date = timeline.date_at(time).date;
    if (date >= *today || date <= timeline.date_at(since).date) return std::nullopt;
    return fixings->find_range(underlying, date, *today);
}

}  // namespace ulam
