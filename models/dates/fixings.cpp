#include "models/dates/fixings.hpp"

namespace ulam {

double Fixings::add(std::string_view underlying, Date date, std::optional<TimeOfDay> time,
                    double level) {
    auto series = series_.find(underlying);
    if (series == series_.end()) series = series_.emplace(underlying, Series()).first;
    return series->second.emplace(std::pair(date, time), level).first->second;
}

bool Fixings::has(std::string_view underlying) const { return series_.contains(underlying); }

std::optional<double> Fixings::find(std::string_view underlying, DateTime when,
                                    TimeOfDay close) const {
    const auto named = series_.find(underlying);
    if (named == series_.end()) return std::nullopt;
    const Series& series = named->second;
    auto found =
        series.find({when.date, when.time == close ? std::nullopt : std::optional(when.time)});
    if (found == series.end() && when.time == close) found = series.lower_bound({when.date, close});
    if (found == series.end() || found->first.first != when.date) return std::nullopt;
    return found->second;
}

}  // namespace ulam
