#pragma once

// The kernel that solves grids, a warp to each. It follows generated code that defines `grid_nodes`
// and `has_two_factors`.

#include "gpu/kernels/double_math.cuh"
#include "gpu/kernels/grid_launch.hpp"

#define ULAM_UNROLL _Pragma("unroll")
#define ULAM_KEEP_LOOP _Pragma("unroll 1")

namespace ulam::pde::warp {

using namespace gpu;

using Lanes = double;
constexpr int lane_count = gpu::warp_size;
constexpr int place_stride = lane_count;

ULAM_INLINE int first_place() { return threadIdx.x; }
ULAM_INLINE void meet() { __syncwarp(); }

ULAM_INLINE Lanes splat(double number) { return number; }
ULAM_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return fma(a, b, c); }
ULAM_INLINE Lanes larger(Lanes a, Lanes b) { return a > b ? a : b; }
ULAM_INLINE Lanes smaller(Lanes a, Lanes b) { return a < b ? a : b; }

/// A third-order step takes the hardware's 19 bits to all of them.
ULAM_INLINE Lanes inverse(Lanes x) {
    const double rough = gpu::rough_reciprocal(x);
    const double miss = fma(-x, rough, 1.0);
    return fma(fma(miss, miss, miss), rough, rough);
}

ULAM_INLINE Lanes load(const double* line, int row) {
    return line[row * lane_count + first_place()];
}
ULAM_INLINE void store(Lanes value, double* line, int row) {
    line[row * lane_count + first_place()] = value;
}
ULAM_INLINE void fetch_ahead(const double* line, int count) {
    // The cache is filled in sectors of four numbers.
    ULAM_UNROLL
    for (int first = 0; first < count; first += 4 * lane_count)
        prefetch(line + (first + 4 * first_place()) % count);
}
ULAM_INLINE Lanes from_above(Lanes value, int distance) { return gpu::warp_shift(value, distance); }
ULAM_INLINE Lanes from_below(Lanes value, int distance) {
    return gpu::warp_shift(value, -distance);
}

#include "engine/pde/solver-inl.hpp"

}  // namespace ulam::pde::warp

namespace ulam::gpu {

ULAM_KERNEL(warp_size)
void solve_grids(const GridLaunch launch, char* data, pde::Reading* readings, double* memory) {
    __shared__ double busy[pde::busy_numbers(grid_nodes, has_two_factors)];
    memory += static_cast<unsigned long long>(blockIdx.x) * launch.room;
    auto* counter = reinterpret_cast<unsigned*>(data + launch.counter);
    while (true) {
        const unsigned next = warp_first(threadIdx.x == 0 ? atomicAdd(counter, 1U) : 0);
        if (next >= launch.item_count) return;
        const GridItem item = reinterpret_cast<const GridItem*>(data + launch.items)[next];
        const auto& problem = *reinterpret_cast<const ProblemRecord*>(data + item.problem);
        const pde::View view = {
            &problem.record,
            reinterpret_cast<const pde::Step*>(data + problem.steps),
            reinterpret_cast<const pde::Period*>(data + problem.periods),
            reinterpret_cast<const pde::Knot*>(data + problem.knots),
            problem.smiles == 0 ? nullptr
                                : reinterpret_cast<const ir::SmileColumn*>(data + problem.smiles),
            reinterpret_cast<const double*>(data + problem.levels),
            readings + problem.first_reading,
            problem.step_count,
            problem.knot_count,
            problem.level_count,
            item.fineness};
        if constexpr (has_two_factors) {
            pde::warp::solve<pde::warp::TwoFactors<grid_nodes>>(view, busy, memory);
        } else {
            pde::warp::solve<pde::warp::OneFactor<grid_nodes>>(view, busy, memory);
        }
    }
}

}  // namespace ulam::gpu
