#pragma once

// The kernel of work on rows. A block is a team. It follows generated code that defines
// `row_stage`.

#include "engine/gaussian/records.hpp"
#include "gpu/kernels/draws.cuh"

#define ULAM_UNROLL _Pragma("unroll 4")
#define ULAM_ONCE _Pragma("unroll 1")
#define ULAM_SHARED __shared__

namespace ulam::rows::block {

using namespace gpu;

constexpr int team_size = cooperating(row_threads);
constexpr int crew_size = warp_size;

ULAM_INLINE int rank() { return static_cast<int>(threadIdx.x); }
ULAM_INLINE void sync() { __syncthreads(); }
ULAM_INLINE unsigned votes(bool vote) { return warp_votes(vote); }
ULAM_INLINE unsigned bits_in(unsigned word) { return __popc(word); }

template <class T, class Operation>
ULAM_INLINE T across_crew(T own, Operation operation) {
#pragma unroll
    for (int bits = crew_size / 2; bits > 0; bits /= 2)
        own = operation(own, warp_exchange(own, bits));
    return own;
}

template <class T>
ULAM_INLINE void add_at_once(T& sum, T term) {
    atomicAdd(&sum, term);
}

ULAM_INLINE void fetch_early(const void* first, const void* last) {
    prefetch(first);
    prefetch(last);
}

/// A thread takes four columns times four others, on its own slice of each tile's rows.
class Products {
public:
    ULAM_INLINE Products(int columns, double* products)
        : blocks_(columns / 4 * (columns / 4 + 1) / 2),
          slices_(team_size > blocks_ ? team_size / blocks_ : 1),
          products_(products) {}

    ULAM_INLINE void add(const float* tile, int pitch, int count) {
        for_own_blocks([&](int block, double(&totals)[16]) {
            const Corner corner(block);
            float sums[16] = {};
#pragma unroll 1
            for (int row = rank() / blocks_ * 4; row < count; row += slices_ * 4) {
                Rows right[4];
#pragma unroll
                for (int j = 0; j < 4; ++j) right[j] = rows_at(tile + (corner.j + j) * pitch + row);
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    const Rows left = rows_at(tile + (corner.i + i) * pitch + row);
#pragma unroll
                    for (int k = 0; k < 16; ++k)
                        sums[4 * i + k % 4] =
                            fmaf(left.at[k / 4], right[k % 4].at[k / 4], sums[4 * i + k % 4]);
                }
            }
#pragma unroll
            for (int k = 0; k < 16; ++k) totals[k] += sums[k];
        });
    }

    /// Adds up the slices. `room` has 8 numbers for each thread of a GPU's block.
    ULAM_INLINE void finish(double* room) {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
            sync();
            for_own_blocks([&](int block, double(&totals)[16]) {
#pragma unroll
                for (int k = 0; k < 8; ++k)
                    room[k * row_threads + rank() / blocks_ * blocks_ + block] =
                        totals[8 * half + k];
            });
            sync();
            for (int entry = rank(); entry < 8 * blocks_; entry += team_size) {
                const int k = entry / blocks_;
                const Corner corner(entry % blocks_);
                const int i = corner.i + 2 * half + k / 4;
                const int j = corner.j + k % 4;
                double sum = 0;
                for (int slice = 0; slice < slices_; ++slice)
                    sum += room[k * row_threads + slice * blocks_ + entry % blocks_];
                if (j <= i) products_[i * (i + 1) / 2 + j] = sum;
            }
        }
    }

private:
    struct alignas(16) Rows {
        float at[4];
    };
    static ULAM_INLINE Rows rows_at(const float* first) {
        return *reinterpret_cast<const Rows*>(first);
    }

    /// The first columns of a block of the lower triangle.
    struct Corner {
        ULAM_INLINE explicit Corner(int block) {
            const int row = static_cast<int>(fast_sqrt(2.0F * block + 1.25F) - 0.5F);
            i = 4 * row;
            j = 4 * (block - row * (row + 1) / 2);
        }
        int i;
        int j;
    };

    /// Where a test makes the team one thread, it has all the blocks.
    static constexpr int most_own = team_size > 1 ? 1 : 78;

    template <class Visit>
    ULAM_INLINE void for_own_blocks(Visit visit) {
        if (rank() >= blocks_ * slices_) return;
#pragma unroll
        for (int own = 0; own < most_own; ++own) {
            if (own < blocks_) visit(rank() % blocks_ + own, totals_[own]);
        }
    }

    int blocks_;
    int slices_;
    double* products_;
    double totals_[most_own][16] = {};
};

#include "engine/rows/stages-inl.hpp"
// It needs the stages.
#include "gpu/kernels/fit_queue.cuh"

template <Stage Of>
ULAM_INLINE void do_block(const RowLaunch& launch) {
    if constexpr (Of == Stage::fit) {
        __shared__ Bench bench;
        __shared__ Bundle next;
        Fitter(launch, bench, next).run();
    } else if constexpr (Of > Stage::fit) {
        draw_block<Of>(launch.draws, launch.first_task + blockIdx.x, launch.work.paths);
    } else {
        do_task<Of>(launch.work, launch.first_task + blockIdx.x);
    }
}

}  // namespace ulam::rows::block

namespace ulam::gpu {

ULAM_KERNEL_OF(row_threads, 2)
void work_on_rows(const RowLaunch launch) { rows::block::do_block<row_stage>(launch); }

}  // namespace ulam::gpu
