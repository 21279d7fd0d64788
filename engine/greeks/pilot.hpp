#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/greeks/breakpoints.hpp"
#include "engine/plan/plan.hpp"

namespace ulam {

/// The steps after today at whose end any of `events` runs.
std::vector<int> steps_of(EventSet events, const Grid& grid);

/// A few of the first steps on which a level is watched, each half as late again as the last.
std::vector<int> early_watching_steps(const Breakpoints& breakpoints, const Grid& grid);

/// The value that `share` of `values` lie below. They must not be empty.
double sample_quantile(std::vector<float> values, double share);

/// The gaps of a recording's breakpoints on a few thousand paths, at a few of their dates: the
/// first two, two in the middle and the last two, and at the `early_watching_steps`.
class GapSamples {
public:
    /// One number for each path.
    using Sample = std::span<const float>;

    /// Draws the samples. Nothing if there are too many breakpoints or events to sample. The paths
    /// have a seed of their own, so that what is chosen from them does not change with the user's.
    /// They are at most a quarter of the Greeks' own paths, since they run on the host.
    static std::optional<GapSamples> draw(const Recording& recording, const Grid& grid,
                                          const Breakpoints& breakpoints,
                                          const ir::SharedTable& rule, Precision precision,
                                          std::size_t greeks_paths, Planner& planner, Device& cpu);

    /// The steps that were sampled for the breakpoints' own dates, in order.
    [[nodiscard]] const std::vector<int>& steps() const { return steps_; }
    /// The gap as its own events last found it. It is empty if the step was not sampled, before
    /// the breakpoint's first date, and while its level is switched off.
    [[nodiscard]] Sample last_gap(int step, std::size_t breakpoint, int lane) const;
    /// The gap as it would be if it were evaluated after all the events of that step.
    [[nodiscard]] Sample current_gap(int step, std::size_t breakpoint, int lane) const;
    /// Whether the step was sampled, and there the breakpoint's level was off for every path.
    [[nodiscard]] bool is_switched_off(int step, std::size_t breakpoint, int lane) const;
    /// See `Recording::variance_rate`.
    [[nodiscard]] Sample variance_rates(int step) const { return output(step, 0); }

private:
    [[nodiscard]] Sample raw_output(int step, std::size_t index) const;
    /// One output of every path at a step. Empty unless every number is set.
    [[nodiscard]] Sample output(int step, std::size_t index) const;

    std::size_t paths_ = 0;
    std::vector<int> steps_;
    /// Those, and the `early_watching_steps`.
    std::vector<int> all_steps_;
    /// The first output of each breakpoint, and one past the last. Each lane has two outputs.
    std::vector<std::size_t> first_output_;
    /// The samples, by step, then output, then path.
    std::vector<float> numbers_;
};

}  // namespace ulam
