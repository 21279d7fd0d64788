#pragma once

// The kernel of netting sets on a Gaussian market. A warp works on one tile at a time.

#include "gpu/kernels/math.cuh"
#include "gpu/kernels/net_launch.hpp"

#define ULAM_UNROLL _Pragma("unroll")

namespace ulam::gaussian::warp {

using namespace gpu;

using Lanes = float;
constexpr int lane_count = warp_size;

ULAM_INLINE unsigned lane() { return threadIdx.x % warp_size; }
ULAM_INLINE bool is_first_lane() { return lane() == 0; }
ULAM_INLINE float float_of_bits(unsigned bits) { return __uint_as_float(bits); }

ULAM_INLINE Lanes splat(float number) { return number; }
ULAM_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return fmaf(a, b, c); }
ULAM_INLINE Lanes larger(Lanes a, Lanes b) { return fmaxf(a, b); }
ULAM_INLINE Lanes smaller(Lanes a, Lanes b) { return fminf(a, b); }
ULAM_INLINE Lanes if_above(Lanes a, Lanes b, Lanes yes, Lanes no) { return a > b ? yes : no; }
ULAM_INLINE Lanes rounded_down(Lanes x) { return floorf(x); }
ULAM_INLINE Lanes power_of_two(Lanes x) { return op_exp2(x); }
ULAM_INLINE Lanes normal_below(Lanes x) { return op_normal_cdf(x); }
ULAM_INLINE Lanes cell_at(const float* cells, Lanes place) {
    return cells[static_cast<int>(place)];
}
ULAM_INLINE Lanes load(const float* row, int part) { return row[part * lane_count + lane()]; }
ULAM_INLINE void store(Lanes value, float* row, int part) {
    row[part * lane_count + lane()] = value;
}
ULAM_INLINE float total(Lanes value) { return warp_sum(value); }

#include "engine/gaussian/tiles-inl.hpp"

/// A warp's strip is a whole tile. Where a test makes a warp one thread, it is not.
template <class Work>
ULAM_INLINE void for_each_strip(const Work& work) {
    for (int first = 0; first < tile_paths; first += strip_paths) work(first);
}

using Size = unsigned long long;

struct Memory {
    template <class T>
    ULAM_INLINE const T* given(unsigned offset) const {
        return reinterpret_cast<const T*>(data + offset);
    }
    /// Null for an array that is not wanted.
    template <class T>
    ULAM_INLINE T* made(long long offset, Size place) const {
        return offset < 0 ? nullptr : reinterpret_cast<T*>(workspace + offset) + place;
    }
    /// `tile` counts those that are present, of all the replicates.
    ULAM_INLINE float* rows_of(unsigned tile) const {
        return made<float>(launch.rows, Size{tile} * launch.row_count * tile_paths);
    }
    ULAM_INLINE float* seeds_of(unsigned tile, unsigned item) const {
        return rows_of(tile) + (launch.seed_row + Size{item} * part_count) * tile_paths;
    }
    ULAM_INLINE const SetRecord& record_of(unsigned set) const {
        return given<SetRecord>(launch.sets)[set];
    }
    ULAM_INLINE SetView view_of(const SetRecord& set) const {
        return {given<Item>(set.items),
                given<Term>(set.terms),
                given<Loading>(set.loadings),
                given<Factor>(set.factors),
                given<Decision>(set.decisions),
                given<float>(set.cells),
                set.gate_row};
    }

    const NetLaunch& launch;
    const char* data;
    char* workspace;
};

ULAM_INLINE void draw_sobol(const NetLaunch& launch, const unsigned* sobol, unsigned dimension,
                            unsigned replicate, unsigned first_path, float* row) {
    const unsigned* table = sobol + dimension * sobol_table_words;
    const Scramble scramble = scramble_of(dimension, 0, replicate, launch.keys);
    const unsigned upper = table[256 + (first_path >> 8 & 255)] ^
                           table[512 + (first_path >> 16 & 255)] ^ table[768 + (first_path >> 24)];
    unsigned words[strip_parts];
    ULAM_UNROLL
    for (int i = 0; i < strip_parts; ++i)
        words[i] =
            __brev(scrambled(table[first_path % 256 + i * lane_count + lane()] ^ upper, scramble));
    Strip normals;
    quantiles(words, normals.at);
    store_row(normals, row);
}

/// Fills the rows of up to four states, from `state` on.
ULAM_INLINE void draw_philox(const NetLaunch& launch, unsigned counter, int state,
                             unsigned replicate, unsigned first_path, float* row) {
    for (int i = 0; i < strip_parts; ++i) {
        const PhiloxWords words = philox(
            {counter, state / 4U, first_path + i * lane_count + lane(), replicate}, launch.keys);
        float normals[4];
        box_muller(words.x, words.y, normals[0], normals[1]);
        box_muller(words.z, words.w, normals[2], normals[3]);
        ULAM_UNROLL
        for (int j = 0; j < 4; ++j) {
            if (state + j < launch.states) store(normals[j], row + j * tile_paths, i);
        }
    }
}

ULAM_INLINE void simulate_node(const Memory& memory, const unsigned* sobol, unsigned place,
                               unsigned tile) {
    const NetLaunch& launch = memory.launch;
    const Node node = memory.given<Node>(launch.nodes)[place];
    const unsigned replicate = tile / launch.present_tiles;
    const int own = static_cast<int>(place) * launch.states;
    for_each_strip([&](int first) {
        const unsigned path =
            (launch.first_tile + tile % launch.present_tiles) * tile_paths + first;
        float* rows = memory.rows_of(tile) + first;
        for (int state = 0; state < launch.states; ++state) {
            float* row = rows + (own + state) * tile_paths;
            if (node.dimension >= 0) {
                draw_sobol(launch, sobol, node.dimension + state, replicate, path, row);
            } else if (state % 4 == 0) {
                draw_philox(launch, node.counter, state, replicate, path, row);
            }
        }
        place_node(node, launch.states, memory.given<float>(launch.matrices), own, rows);
    });
}

ULAM_INLINE void read_tile(const Memory& memory, unsigned place, unsigned tile) {
    const NetLaunch& launch = memory.launch;
    const Size first_tile = (Size{place} * replicates + tile / launch.present_tiles) * launch.tiles;
    const Size path = (first_tile + launch.first_tile + tile % launch.present_tiles) * tile_paths;
    for_each_strip([&](int first) {
        read_form(memory.given<Form>(launch.forms)[place], memory.given<Loading>(launch.loadings),
                  memory.rows_of(tile) + first,
                  memory.made<float>(launch.values_of_forms, path + first));
    });
}

ULAM_INLINE void decide_gate(const Memory& memory, unsigned place, unsigned tile) {
    const InSet gate = memory.given<InSet>(memory.launch.gates)[place];
    const SetRecord& set = memory.record_of(gate.set);
    for_each_strip([&](int first) {
        decide(memory.given<Gate>(set.gates)[gate.place], static_cast<int>(gate.place),
               memory.view_of(set), memory.rows_of(tile) + first);
    });
}

ULAM_INLINE void measure_item(const Memory& memory, unsigned place, unsigned replicate) {
    const NetLaunch& launch = memory.launch;
    const InSet item = memory.given<InSet>(launch.items)[place];
    const SetRecord& record = memory.record_of(item.set);
    const SetView set = memory.view_of(record);
    const unsigned paths = replicates * launch.tiles * tile_paths;
    for (unsigned first = 0; first < launch.present_tiles * tile_paths; first += strip_paths) {
        const unsigned path = (replicate * launch.tiles + launch.first_tile) * tile_paths + first;
        const unsigned tile = replicate * launch.present_tiles + first / tile_paths;
        const float* rows = memory.rows_of(tile) + first % tile_paths;
        const Size first_part = Size{place} * part_count * paths + path;
        float* adjoints = memory.made<float>(
            launch.adjoints, Size{replicate} * launch.term_count + record.first_term);
        if constexpr (net_stage == NetStage::share) {
            share_out(set.items[item.place], set, rows,
                      memory.given<float>(launch.seeds) + first_part, paths, adjoints);
        } else {
            measure(set.items[item.place], set, rows, launch.kind,
                    {memory.made<double>(launch.sums,
                                         (Size{replicate} * launch.item_count + place) * sum_count),
                     memory.made<float>(launch.exposures, Size{place} * paths + path),
                     memory.made<float>(launch.parts, first_part), paths, adjoints,
                     net_stage == NetStage::seed ? memory.seeds_of(tile, place) + first % tile_paths
                                                 : nullptr});
        }
    }
}

ULAM_INLINE void run_sweep(const Memory& memory, unsigned place, unsigned replicate) {
    const NetLaunch& launch = memory.launch;
    const InSet sweep = memory.given<InSet>(launch.sweeps)[place];
    const SetRecord& record = memory.record_of(sweep.set);
    const SweepView view = {memory.given<Step>(record.steps),
                            memory.given<Use>(record.uses),
                            memory.given<float>(record.spans),
                            memory.given<Driver>(launch.drivers),
                            net_drivers,
                            launch.states};
    float* results = memory.made<float>(
        launch.sweep_sums, Size{replicate} * launch.sweep_sum_count + record.first_sweep_sum);
    for (unsigned first = 0; first < launch.present_tiles * tile_paths; first += strip_paths) {
        const unsigned tile = replicate * launch.present_tiles + first / tile_paths;
        sweep_back<net_drivers>(memory.given<Sweep>(record.sweeps)[sweep.place], view,
                                memory.view_of(record), memory.rows_of(tile) + first % tile_paths,
                                memory.seeds_of(tile, record.first_item) + first % tile_paths,
                                results);
    }
}

/// A `replicate` past the last stands for all of them.
ULAM_INLINE void rank_item(const Memory& memory, unsigned place, unsigned replicate) {
    const NetLaunch& launch = memory.launch;
    const bool is_all = replicate == replicates;
    const Size first = (Size{place} * replicates + (is_all ? 0 : replicate)) * launch.tiles;
    const float found = ranked(memory.made<float>(launch.exposures, first * tile_paths),
                               is_all ? replicates * launch.tiles : launch.tiles,
                               is_all ? launch.rank : launch.replicate_rank);
    if (is_first_lane())
        *memory.made<float>(launch.quantiles, Size{place} * (replicates + 1) + replicate) = found;
}

ULAM_INLINE void add_replicates(const Memory& memory, unsigned term) {
    float* adjoints = memory.made<float>(memory.launch.adjoints, term);
    for (Size r = 1; r < replicates; ++r) adjoints[0] += adjoints[r * memory.launch.term_count];
}

}  // namespace ulam::gaussian::warp

namespace ulam::gpu {

/// The blocks of a multiprocessor: the most that leave a stage the registers that it needs.
constexpr int net_blocks = net_stage == NetStage::sweep ? 4 : net_stage == NetStage::seed ? 5 : 6;

/// It follows generated code that defines `net_stage` and `net_drivers`.
ULAM_KERNEL_OF(net_warps* warp_size, net_blocks)
void net(const NetLaunch launch, const char* __restrict__ data, const unsigned* __restrict__ sobol,
         char* workspace) {
    using namespace gaussian::warp;
    const Memory memory = {launch, data, workspace};
    const unsigned warp = blockIdx.x * net_warps + threadIdx.x / warp_size;
    if constexpr (net_stage == NetStage::add_up) {
        const unsigned term = warp * warp_size + lane();
        if (term < launch.count) add_replicates(memory, launch.first + term);
    } else if constexpr (net_stage == NetStage::rank) {
        // The long searches go first, so that none starts last.
        if (warp < launch.count) return rank_item(memory, launch.first + warp, replicates);
        const unsigned rest = warp - launch.count;
        if (rest / replicates < launch.count)
            rank_item(memory, launch.first + rest / replicates, rest % replicates);
    } else if constexpr (net_stage == NetStage::sweep) {
        if (warp / replicates < launch.count)
            run_sweep(memory, launch.first + warp / replicates, warp % replicates);
    } else {
        constexpr bool is_of_items = net_stage == NetStage::measure ||
                                     net_stage == NetStage::share || net_stage == NetStage::seed;
        const unsigned each = replicates * (is_of_items ? 1 : launch.present_tiles);
        if (warp / each >= launch.count) return;
        const unsigned place = launch.first + warp / each;
        if (net_stage == NetStage::simulate) simulate_node(memory, sobol, place, warp % each);
        if (net_stage == NetStage::read) read_tile(memory, place, warp % each);
        if (net_stage == NetStage::decide) decide_gate(memory, place, warp % each);
        if (is_of_items) measure_item(memory, place, warp % each);
    }
}

}  // namespace ulam::gpu
