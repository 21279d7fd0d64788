#include "engine/random/bridge.hpp"

#include <algorithm>
#include <cmath>

namespace ulam {
namespace {

struct Segment {
    int first;
    int last;
};

int middle_of(std::span<const double> times, Segment segment) {
    const double length = times[segment.last] - times[segment.first];
    const double half_way = times[segment.first] + length / 2;
    auto middle = static_cast<int>(std::lower_bound(times.begin() + segment.first + 1,
                                                    times.begin() + segment.last - 1, half_way) -
                                   times.begin());
    if (middle - 1 > segment.first && half_way - times[middle - 1] < times[middle] - half_way) {
        --middle;
    }
    // Philox serves four steps a call, so kernels are fastest on segments that start with one.
    const int aligned = (middle + 2) / 4 * 4;
    const bool inside = aligned > segment.first && aligned < segment.last;
    return inside && std::abs(times[aligned] - times[middle]) < 0.15 * length ? aligned : middle;
}

}  // namespace

Bridge make_bridge(std::span<const double> times, int points) {
    const auto steps = static_cast<int>(times.size()) - 1;
    const auto length = [&](Segment segment) { return times[segment.last] - times[segment.first]; };
    const auto priority = [&](Segment segment) {
        return segment.last - segment.first > 1 ? length(segment) : 0;
    };
    Bridge bridge;
    std::vector<Segment> segments = {{0, steps}};
    while (std::ssize(segments) < std::min(points, steps)) {
        Segment& longest =
            *std::max_element(segments.begin(), segments.end(),
                              [&](Segment a, Segment b) { return priority(a) < priority(b); });
        const double whole = length(longest);
        const Segment right = {middle_of(times, longest), longest.last};
        longest.last = right.first;
        bridge.splits.push_back({longest.first, right.first, std::sqrt(length(longest) / whole),
                                 std::sqrt(length(right) / whole)});
        segments.push_back(right);
    }

    for (const Segment& segment : segments) bridge.knots.push_back(segment.first);
    std::sort(bridge.knots.begin(), bridge.knots.end());
    for (Split& split : bridge.splits) {
        for (int* step : {&split.left, &split.right}) {
            *step =
                static_cast<int>(std::lower_bound(bridge.knots.begin(), bridge.knots.end(), *step) -
                                 bridge.knots.begin());
        }
    }
    return bridge;
}

Fill fill_weights(int left) {
    if (left < 2) return {0, 0};
    const double pull = 1 / std::sqrt(left * (left - 1.0));
    return {(left - 1) * pull, pull};
}

}  // namespace ulam
