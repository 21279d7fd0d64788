#pragma once

// What the host passes to the kernels of netting sets on a Gaussian market. GPU kernels include
// this file, so it includes no library.

#include "engine/gaussian/records.hpp"
#include "engine/random/streams.hpp"

namespace ulam::gpu {

/// A `gaussian::Set`. Its arrays are offsets in bytes within the launch's data.
struct SetRecord {
    unsigned items;
    unsigned terms;
    unsigned loadings;
    unsigned factors;
    unsigned gates;
    unsigned decisions;
    unsigned cells;
    unsigned sweeps;
    unsigned steps;
    unsigned uses;
    unsigned spans;
    unsigned first_item;
    unsigned first_term;
    unsigned first_sweep_sum;
    int gate_row;
};

/// An item, a gate or a sweep: its set, and its position there.
struct InSet {
    unsigned set;
    unsigned place;
};

constexpr unsigned net_warps = 4;

enum class NetStage : unsigned char {
    simulate,  ///< a warp for each node of one level, replicate and tile
    read,      ///< for each form, replicate and tile
    decide,    ///< for each gate, replicate and tile
    measure,   ///< for each item and replicate
    share,     ///< the same, for `gaussian::Adjoints::given`
    seed,      ///< as `measure`, and it keeps the adjoints of the parts
    sweep,     ///< for each sweep and replicate
    rank,      ///< for each item and replicate, and one more for each item
    add_up,    ///< a thread for each term, which adds the replicates' adjoints to the first's
};

struct NetLaunch {
    PhiloxKeys keys;
    /// Offsets in bytes within the workspace. Those that are not wanted are −1.
    long long sums;
    long long quantiles;
    long long adjoints;
    long long sweep_sums;
    long long parts;
    long long values_of_forms;
    long long exposures;
    long long rows;
    /// Offsets in bytes within the data.
    unsigned nodes;
    unsigned matrices;
    unsigned forms;
    unsigned loadings;
    unsigned seeds;
    unsigned sets;
    unsigned items;
    unsigned gates;
    unsigned sweeps;
    unsigned drivers;
    int states;
    unsigned item_count;
    unsigned term_count;
    unsigned sweep_sum_count;
    /// The rows of the parts' adjoints come last, by item.
    unsigned seed_row;
    unsigned row_count;
    /// The tiles of each replicate, and those of them that have rows at present.
    unsigned tiles;
    unsigned first_tile;
    unsigned present_tiles;
    unsigned replicate_rank;
    unsigned rank;
    gaussian::Adjoints kind;
    NetStage stage;
    /// The stage's nodes, forms, gates, items, sweeps or terms that this launch takes.
    unsigned first;
    unsigned count;
};

}  // namespace ulam::gpu
