#pragma once

// The normals that a netting set's simulations share: see `rows::Draws`. They are correlated as
// they are drawn. A matrix product would first write and read the independent ones.

#include "gpu/kernels/math.cuh"
#include "gpu/kernels/row_launch.hpp"

namespace ulam::gpu {

/// A thread's path.
struct DrawnPath {
    ULAM_INLINE DrawnPath(const DrawLaunch& launch, unsigned place)
        : replicate(place / launch.paths),
          path(launch.first_path + place % launch.paths),
          first(in_device(launch.made) + place),
          stride(replicates * launch.paths) {}

    ULAM_INLINE float& at(long long row) const { return first[row * stride]; }

    unsigned replicate;
    unsigned path;
    float* first;
    long long stride;
};

/// Writes the rows from `step` on, or with a negative one a point of the skeleton.
/// `draw(stream, normals)` gives a stream's normal for each.
template <int Steps, class Draw>
ULAM_INLINE void blend_steps(const DrawLaunch& launch, const rows::Blend& blend,
                             const DrawnPath& own, int step, Draw draw) {
    struct alignas(16) Weights {
        float at[rows::blend_motions];
    };
    float sums[rows::blend_motions][Steps] = {};
    const auto* weights =
        reinterpret_cast<const Weights*>(in_device(launch.weights) + blend.first_weight);
#pragma unroll 1
    for (unsigned stream = blend.first_stream; stream < blend.end_stream; ++stream) {
        const Weights row = *weights++;
        float normals[Steps];
        draw(stream, normals);
#pragma unroll
        for (int i = 0; i < rows::blend_motions * Steps; ++i)
            sums[i / Steps][i % Steps] =
                fmaf(row.at[i / Steps], normals[i % Steps], sums[i / Steps][i % Steps]);
    }
#pragma unroll
    for (int motion = 0; motion < rows::blend_motions; ++motion) {
        const int steps = blend.steps[motion];
        const long long row = blend.first_rows[motion] + static_cast<long long>(step);
#pragma unroll
        for (int k = 0; k < Steps; ++k) {
            if (steps > 0 && step + k < steps) own.at(row + k) = sums[motion][k];
        }
    }
}

ULAM_INLINE void draw_stretch(const DrawLaunch& launch, const rows::Blend& blend, unsigned stretch,
                              unsigned place, unsigned all_paths) {
    const DrawnPath own(launch, place);
    const unsigned word = replicate_word(own.replicate, Purpose::training);
    for (int point = stretch; point < launch.points; point += launch.stretches) {
        blend_steps<1>(launch, blend, own, point - launch.points, [&](unsigned i, float(&to)[1]) {
            const unsigned* table =
                launch.sobol + (point * launch.stream_count + i) * sobol_table_words;
            const unsigned bits = table[own.path & 255] ^ table[256 + (own.path >> 8 & 255)] ^
                                  table[512 + (own.path >> 16 & 255)] ^
                                  table[768 + (own.path >> 24)];
            const unsigned words[] = {
                __brev(scrambled(bits, scramble_of(point, launch.streams[i], word, launch.keys)))};
            quantiles(words, to);
        });
    }
    int steps = 0;
    for (const int one : blend.steps) steps = one > steps ? one : steps;
    const int end = min(steps, static_cast<int>(stretch + 1) * drawn_steps);
#pragma unroll 1
    for (int step = stretch * drawn_steps; step < end; step += 4) {
        blend_steps<4>(launch, blend, own, step, [&](unsigned i, float(&to)[4]) {
            if (i < launch.given_streams) {
#pragma unroll
                for (int k = 0; k < 4; ++k) {
                    const unsigned long long row =
                        min(step + k, launch.steps - 1) * launch.given_streams + i;
                    to[k] = launch.given[row * all_paths +
                                         own.replicate * (all_paths / replicates) + own.path];
                }
                return;
            }
            const PhiloxWords words =
                philox({step / 4U, launch.streams[i], own.path, word}, launch.keys);
            box_muller(words.x, words.y, to[0], to[1]);
            box_muller(words.z, words.w, to[2], to[3]);
        });
    }
}

/// Makes a motion's normals pass through its skeleton, as `Bridge` says.
ULAM_INLINE void bridge_motion(const DrawLaunch& launch, long long first_row, int steps,
                               unsigned place) {
    const DrawnPath own(launch, place);
    float skeleton[sobol_points(1)];
    skeleton[0] = own.at(first_row - launch.points);
    for (int point = 1; point < launch.points; ++point) {
        const Split split = launch.splits[point - 1];
        const auto c = static_cast<float>(split.c);
        const auto s = static_cast<float>(split.s);
        const float whole = skeleton[split.left];
        const float fresh = own.at(first_row - launch.points + point);
        skeleton[split.left] = fmaf(s, fresh, c * whole);
        skeleton[split.right] = fmaf(-c, fresh, s * whole);
    }
    for (int point = 0; point < launch.points; ++point) {
        const int end = point + 1 < launch.points ? launch.knots[point + 1] : launch.steps;
        float mean = skeleton[point] / sqrtf(static_cast<float>(end - launch.knots[point]));
#pragma unroll 4
        for (int step = launch.knots[point]; step < min(end, steps); ++step) {
            const auto left = static_cast<float>(end - step);
            const float pull = left > 1 ? 1 / sqrtf(left * (left - 1)) : 0;
            const float fresh = own.at(first_row + step);
            own.at(first_row + step) = fmaf((left - 1) * pull, fresh, mean);
            mean = fmaf(-pull, fresh, mean);
        }
    }
}

template <rows::Stage Of>
ULAM_INLINE void draw_block(const DrawLaunch& launch, unsigned block, unsigned all_paths) {
    const unsigned blocks_a_row = replicates * launch.paths / row_threads;
    const unsigned item = block / blocks_a_row;
    for (unsigned i = threadIdx.x; i < row_threads; i += cooperating(row_threads)) {
        const unsigned place = block % blocks_a_row * row_threads + i;
        if constexpr (Of == rows::Stage::draw) {
            draw_stretch(launch, in_device(launch.blends)[item / launch.stretches],
                         item % launch.stretches, place, all_paths);
        } else {
            const rows::Blend& blend = launch.blends[item / rows::blend_motions];
            const int steps = blend.steps[item % rows::blend_motions];
            if (steps > 0)
                bridge_motion(launch, blend.first_rows[item % rows::blend_motions], steps, place);
        }
    }
}

}  // namespace ulam::gpu
