#pragma once

#include <optional>
#include <vector>

#include "engine/compile/kernel.hpp"
#include "models/payoff.hpp"

namespace ulam {

/// The times at which one trade is simulated. It depends on that trade alone.
struct Grid {
    /// Today, then the end of each step.
    std::vector<double> times;
    /// The events at each of `times`.
    std::vector<EventSet> events;
    /// The segments cover the steps in order. A grid without steps has one segment, of no steps.
    std::vector<SegmentTimes> segments;
    double longest_step = 0;
    /// Its longest step, over the longest that resolves the model.
    double coarseness = 0;

    [[nodiscard]] int steps() const { return static_cast<int>(times.size()) - 1; }
    /// Makes a segment end after so many steps.
    void cut_segment_at(int step);
};

/// A trade's grid. Steps go from event to event, and are shortened only for an inexact scheme.
Grid make_grid(const Recording& recording, std::optional<double> steps_per_year);

}  // namespace ulam
