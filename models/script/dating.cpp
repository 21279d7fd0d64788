#include "models/script/dating.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace ulam::script {

std::optional<std::size_t> find_time(const std::vector<double>& times, double time) {
    const auto found = std::lower_bound(times.begin(), times.end(), time - same_time);
    if (found == times.end() || *found > time + same_time) return std::nullopt;
    return found - times.begin();
}

const Times& Dating::of(Index dates) {
    if (const auto found = known_.find(dates); found != known_.end()) return found->second;
    const Dates& written = terms_.tree->dates[dates];
    if (++depth_ > 2 * most::nesting) terms_.tree->source.fail(written.place, "nests too deep");
    Times times = work_out(written);
    --depth_;
    return known_[dates] = std::move(times);
}

const std::vector<double>& Dating::listed(Index dates) {
    const Times& result = of(dates);
    if (result.continuous) {
        terms_.tree->source.fail(terms_.tree->dates[dates].place,
                                 "this needs dates: only a trigger, highest, lowest and a right "
                                 "to exercise can be continuous");
    }
    return result.times;
}

double Dating::single(Index dates) {
    const std::vector<double>& times = listed(dates);
    if (times.size() != 1) {
        terms_.tree->source.fail(terms_.tree->dates[dates].place,
                                 fmt::format("expected one date, not {}", times.size()));
    }
    return times.front();
}

double Dating::maturity(Index dates) {
    const Dates& written = terms_.tree->dates[dates];
    const bool is_parameter = written.kind == Dates::Kind::parameter;
    const std::optional<Monitoring> given =
        is_parameter ? terms_.arguments[written.a].dates : written.literal;
    const auto* schedule = given ? std::get_if<Schedule>(&*given) : nullptr;
    const auto* times = schedule ? std::get_if<std::vector<Time>>(schedule) : nullptr;
    if (!times || times->size() != 1) return single(dates);
    return timeline_.signed_years(
        times->front(), is_parameter ? terms_.tree->parameters[written.a].name : "script");
}

double Dating::start() {
    depends_on_start_ = true;
    return timeline_.start();
}

Times Dating::resolved(const Monitoring& monitoring, std::string_view field) {
    const auto* schedule = std::get_if<Schedule>(&monitoring);
    if (!schedule) return {true, {start(), expiry_}};
    if (!std::holds_alternative<std::vector<Time>>(*schedule)) depends_on_start_ = true;
    return {false, timeline_.whole(*schedule, expiry_, field)};
}

Times Dating::work_out(const Dates& dates) {
    switch (dates.kind) {
        case Dates::Kind::start: return {false, {start()}};
        case Dates::Kind::expiry: return {false, {expiry_}};
        case Dates::Kind::parameter: return of_parameter(dates);
        case Dates::Kind::literal: try { return resolved(dates.literal, "dates");
            } catch (const FieldError& error) {
                terms_.tree->source.fail(dates.place, error.cause());
            }
        default: return joined(dates);
    }
}

Times Dating::of_parameter(const Dates& dates) {
    const Parameter& parameter = terms_.tree->parameters[dates.a];
    if (const auto& given = terms_.arguments[dates.a].dates) {
        Times result = resolved(*given, parameter.name);
        require(!result.times.empty(), parameter.name, "has no dates");
        return result;
    }
    if (parameter.fallback != absent) return of(parameter.fallback);
    terms_.tree->source.fail(
        dates.place, fmt::format("'{0}' is not given: test given({0}) first", parameter.name));
}

Times Dating::joined(const Dates& dates) {
    const auto earlier = [](double a, double b) { return a < b - same_time; };
    if (dates.kind == Dates::Kind::both || dates.kind == Dates::Kind::except) {
        const std::vector<double>& a = listed(dates.a);
        const std::vector<double>& b = listed(dates.b);
        Times result;
        const auto out = std::back_inserter(result.times);
        if (dates.kind == Dates::Kind::both) {
            std::set_union(a.begin(), a.end(), b.begin(), b.end(), out, earlier);
        } else {
            std::set_difference(a.begin(), a.end(), b.begin(), b.end(), out, earlier);
        }
        return result;
    }
    Times result = of(dates.a);
    const double limit = single(dates.b);
    const bool from = dates.kind == Dates::Kind::from;
    if (result.continuous) {
        for (double& end : result.times) end = from ? std::max(end, limit) : std::min(end, limit);
    } else {
        std::erase_if(result.times, [&](double time) {
            return from ? earlier(time, limit) : earlier(limit, time);
        });
    }
    return result;
}

}  // namespace ulam::script
