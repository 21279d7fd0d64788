#pragma once

// Records that both devices read. GPU kernels include this file, so it includes nothing.

namespace ulam {

/// Independent copies of every simulation. Their spread is the error bar, and sums over trades
/// within each give the book's. More paths lengthen them and never add any.
constexpr unsigned replicates = 32;

/// Where a kernel's normals come from.
enum class Sampling : unsigned char {
    philox,
    bridge,  ///< Sobol points place the path's skeleton, and Philox fills in between them
    sobol,   ///< so few steps that each has its own Sobol dimensions
    forked,  ///< Philox, and a replicate's paths are one path until a given step
    given,   ///< rows in memory, one for each step, which many simulations share
};

constexpr bool uses_sobol(Sampling sampling) {
    return sampling == Sampling::bridge || sampling == Sampling::sobol;
}

/// Steps that a kernel takes in one tight loop.
struct Run {
    int steps;
    /// Which of the kernel's loop bodies each step is.
    int loop;
    /// Bit i: the kernel's event i runs after the last step.
    unsigned events;
    int segment;
    /// Steps of that segment taken before this run.
    int steps_before;
    /// If an interval of the Brownian bridge starts here, its steps; otherwise 0.
    int interval_steps;

    bool operator==(const Run&) const = default;
};

/// Adds a point to the bridge. An interval's normalised increment g, held at `left`, and a fresh
/// normal e become those of its parts: c·g + s·e at `left`, and s·g − c·e at `right`.
struct Split {
    int left;
    int right;
    double c;
    double s;

    bool operator==(const Split&) const = default;
};

}  // namespace ulam
