#pragma once

// What the host passes to the kernels of rows. GPU kernels include this file, so it includes no
// library. Its pointers are addresses on the card.

#include "engine/random/streams.hpp"
#include "engine/rows/records.hpp"

namespace ulam::gpu {

constexpr int row_threads = 256;
/// The paths that one block gathers, and the steps that one thread draws.
constexpr unsigned gathered_paths = 1024;
constexpr int drawn_steps = 16;

/// The draws of some paths of each replicate. `Stage::draw` has a block for each `row_threads` of
/// the paths, `drawn_steps` and blend, and `Stage::bridge` for each such paths and blend's place.
struct DrawLaunch {
    PhiloxKeys keys;
    const unsigned* sobol;
    const unsigned* streams;
    const rows::Blend* blends;
    const float* weights;
    const int* knots;
    const Split* splits;
    const float* given;
    float* made;
    unsigned stream_count;
    unsigned given_streams;
    int points;
    int steps;
    /// The stretches of `drawn_steps` that some motion needs.
    unsigned stretches;
    unsigned first_path;
    unsigned paths;
};

/// A place in the ring of bundles that wait for a block. `ticket` is 0 while it is free.
struct WaitingBundle {
    rows::Bundle bundle;
    unsigned ticket;
};

/// It starts as zeros.
struct FitQueue {
    unsigned taken;
    unsigned offered;
    unsigned finished;
};

/// Each trade goes on by so many marks. The fits are `Work::items`.
struct FitRounds {
    FitQueue* queue;
    /// For each fit, the paths that have been through its present mark's steps. It starts as zeros.
    unsigned* done;
    WaitingBundle* ring;
    /// A power of two.
    unsigned ring_size;
    unsigned fits;
    int first_round;
    int rounds;
};

struct RowLaunch {
    rows::Work work;
    unsigned first_task;
    DrawLaunch draws;
    FitRounds fit;
};

}  // namespace ulam::gpu
