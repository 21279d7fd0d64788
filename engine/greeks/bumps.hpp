#pragma once

#include <span>

#include "engine/greeks/inputs.hpp"
#include "engine/greeks/pilot.hpp"

namespace ulam {

/// Sizes a trade's bumps: large enough to show above the noise, and small enough, or one-sided,
/// to keep within the range over which its value is smooth.
struct BumpSizer {
    const Recording& recording;
    const Grid& grid;
    const Market& market;
    const MarketInputs& inputs;
    const Breakpoints& breakpoints;
    /// Samples of the breakpoints' gaps, or null if none were drawn.
    const GapSamples* samples;
    /// Some steps have next to no variance, so a small fall in a volatility would leave none.
    bool has_quiet_spans;
    /// A factor on the size of every bump.
    double narrowing;
    /// Whether the paths are so few that trades had better share their bumps.
    bool is_draft;

    /// Sets each direction's `step` and `stencil`.
    void size(std::span<BumpDirection> directions) const;
};

/// Whether a spot's bump depends on its distance from these breakpoints, which takes samples.
bool bumps_need_samples(const Breakpoints& breakpoints, const Grid& grid);

}  // namespace ulam
