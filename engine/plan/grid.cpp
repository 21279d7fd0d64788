#include "engine/plan/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/plan/excursions.hpp"
#include "models/base/limits.hpp"

namespace ulam {
namespace {

/// Steps between periodic events: a float sum of this many terms keeps six digits.
constexpr std::size_t period = 256;

struct Anchor {
    double time;
    EventSet events;
};

void merge_in(std::vector<Anchor>& anchors, const std::vector<double>& times, EventSet events) {
    std::vector<Anchor> merged;
    merged.reserve(anchors.size() + times.size());
    auto old = anchors.begin();
    for (const double time : times) {
        while (old != anchors.end() && old->time <= time + same_time) merged.push_back(*old++);
        if (merged.back().time >= time - same_time) {
            merged.back().events |= events;
        } else {
            merged.push_back({time, events});
        }
    }
    merged.insert(merged.end(), old, anchors.end());
    anchors = std::move(merged);
}

EventSet events_of_kind(const Recording& recording, EventTimes::Kind kind) {
    EventSet result = 0;
    for (std::size_t i = 0; i < recording.events.size(); ++i) {
        if (recording.events[i].kind == kind) result |= 1U << i;
    }
    return result;
}

double resolving_step(const Stepping& needs, double horizon) {
    return needs.resolving_step + needs.resolving_growth * std::max(horizon, same_time);
}

double longest_step(const Recording& recording, double horizon,
                    std::optional<double> steps_per_year) {
    const Stepping& needs = recording.stepping;
    if (std::isinf(needs.accurate_step)) return needs.stable_step;
    double usual = std::min(needs.accurate_step, horizon / std::max(needs.fewest_steps, 1));
    const double shortest = std::max(horizon / 16'384, same_time);
    const double wanted =
        std::min(resolving_step(needs, horizon), ExcursionBias(recording, horizon).longest_step());
    while (usual > wanted && usual / 2 >= shortest) usual /= 2;
    return std::min(needs.stable_step, steps_per_year ? 1 / *steps_per_year : usual);
}

/// The longest step on the way to a date or a node at this time.
double graded_step(const Stepping& needs, double time) {
    if (!needs.is_graded) return HUGE_VAL;
    // Before an event, theta is a small difference of the first days' variance and later days'. A
    // fitted leverage, which changes fast in those days, would leave it several per cent off.
    const bool is_early_leverage = needs.vol_error > 0 && time < 1.0 / 24;
    return time / (is_early_leverage ? 16 : 4);
}

std::vector<SegmentTimes> find_segments(const std::vector<double>& times,
                                        const std::vector<double>& kinks) {
    constexpr double same_length = 1e-12;
    std::vector<SegmentTimes> segments;
    double length = 0;
    double linear_until = 0;
    for (std::size_t i = 1; i < times.size(); ++i) {
        const double start = times[i - 1];
        const double end = times[i];
        if (i > 1 && std::abs(end - start - length) <= same_length && end <= linear_until) {
            segments.back().end = end;
            ++segments.back().steps;
            continue;
        }
        segments.push_back({start, end, 1});
        length = end - start;
        const auto kink = std::upper_bound(kinks.begin(), kinks.end(), start + same_time);
        linear_until = kink == kinks.end() ? times.back() : *kink + same_time;
    }
    if (segments.empty()) segments.push_back({0, 0, 0});
    return segments;
}

}  // namespace

Grid make_grid(const Recording& recording, std::optional<double> steps_per_year) {
    require(recording.events.size() <= std::numeric_limits<EventSet>::digits, "type",
            "has too many kinds of event");
    std::vector<Anchor> anchors = {{0, 0}};
    for (std::size_t i = 0; i < recording.events.size(); ++i) {
        merge_in(anchors, recording.events[i].times, 1U << i);
    }
    const double horizon = anchors.back().time;

    std::vector<double> kinks;
    for (const ir::Curve& curve : recording.inputs.curves) curve.append_kinks(kinks);
    std::erase_if(kinks, [&](double kink) { return kink <= 0 || kink >= horizon; });
    std::sort(kinks.begin(), kinks.end());
    if (recording.stepping.to_nodes) merge_in(anchors, kinks, 0);

    const double longest = longest_step(recording, horizon, steps_per_year);
    const EventSet continuous = events_of_kind(recording, EventTimes::Kind::continuous);
    if (continuous != 0 && recording.stepping.jump_intensity > 0 && horizon > 0) {
        // A level a tick away is hit at once, before the jumps that a step puts at its start.
        const double first = std::min(longest, anchors[1].time);
        merge_in(anchors, std::vector{first / 36, first / 6}, 0);
    }
    Grid grid;
    grid.times.reserve(anchors.size());
    grid.events.reserve(anchors.size());
    grid.times.push_back(0);
    grid.events.push_back(anchors.front().events);
    for (std::size_t i = 1; i < anchors.size(); ++i) {
        const double start = anchors[i - 1].time;
        const double length = anchors[i].time - start;
        const double limit = std::min(longest, graded_step(recording.stepping, anchors[i].time));
        const double steps = length > limit ? std::ceil(length / limit - 1e-6) : 1;
        if (static_cast<double>(grid.steps()) + steps > limits::steps) {
            throw FieldError("expiry", fmt::format("needs more than {} time steps of {:.3g} years",
                                                   limits::steps, longest));
        }
        grid.longest_step = std::max(grid.longest_step, length / steps);
        for (int step = 1; step < static_cast<int>(steps); ++step) {
            grid.times.push_back(start + length * (step / steps));
            grid.events.push_back(continuous);
        }
        grid.times.push_back(anchors[i].time);
        grid.events.push_back(continuous | anchors[i].events);
    }
    const EventSet periodic = events_of_kind(recording, EventTimes::Kind::periodic);
    for (std::size_t step = period; step + 1 < grid.events.size(); step += period) {
        grid.events[step] |= periodic;
    }
    grid.coarseness = grid.longest_step / resolving_step(recording.stepping, horizon);
    grid.segments = find_segments(grid.times, kinks);
    return grid;
}

void Grid::cut_segment_at(int step) {
    int first = 0;
    for (auto segment = segments.begin(); segment != segments.end(); first += segment++->steps) {
        if (step <= first || step >= first + segment->steps) continue;
        const SegmentTimes head = {segment->start, times[step], step - first};
        *segment = {head.end, segment->end, segment->steps - head.steps};
        segments.insert(segment, head);
        return;
    }
}

}  // namespace ulam
