#pragma once

// The adjoint kernel. A warp takes tiles of paths forwards, queues those that become active, and
// takes them back a full warp at a time.

#include "gpu/kernels/adjoint_path.cuh"
#include "gpu/kernels/job.cuh"

namespace ulam::gpu {

struct ActivePath {
    /// The path's number among the job's.
    unsigned path;
    int run;
};

/// A warp's queue, with room for less than a warp of paths, and for one more tile.
using Queue = ActivePath[2 * warp_size];

/// `of_warp.tape` is the start of the warp's room.
ULAM_INLINE void differentiate_chunk(const Common& common, const JobRecord& job, unsigned first,
                                     const Memory<Real>& of_warp, Queue& queue, double* sums) {
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned end = min(first + job.chunk_paths, job.paths);
    const unsigned room = job.tape_length + kept_numbers(first_segment_sum, sampling, factors);
    const auto memory_for = [&](unsigned path, bool counts) {
        Memory<Real> memory = of_warp;
        memory.tape += path / warp_size % job.kept_tiles * room * warp_size + path % warp_size;
        memory.counts = counts;
        return memory;
    };
    unsigned taken = 0;
    unsigned queued = 0;
#pragma unroll 1
    for (unsigned tile = first; tile < end || taken < queued;) {
        const auto at = [&](unsigned place) -> ActivePath& {
            return queue[place % (2 * warp_size)];
        };
        Skeleton skeleton;
        // The next tile would write over the oldest tapes.
        const bool is_full =
            queued - taken >= warp_size ||
            (taken < queued && at(taken).path / warp_size + job.kept_tiles <= tile / warp_size);
        if (tile < end && !is_full) {
            const unsigned path = tile + lane;
            if constexpr (uses_sobol(sampling))
                place_skeleton(common, job.first_path + tile, tile == first, skeleton);
            const int run =
                AdjointPath(common, job.first_path + path, skeleton, memory_for(path, path < end))
                    .go_forwards(sums);
            const unsigned active = warp_votes(run != inactive);
            if (run != inactive) at(queued + __popc(active & ((1U << lane) - 1))) = {path, run};
            queued += __popc(active);
            tile += warp_size;
        } else {
            // A lane without a path follows the first lane's, and adds nothing.
            const bool counts = taken + lane < queued;
            const ActivePath active = at(counts ? taken + lane : taken);
            Memory<Real> memory = memory_for(active.path, counts);
            memory.tape += job.tape_length * warp_size;
            AdjointPath(common, job.first_path + active.path, skeleton, memory)
                .go_back(active.run, sums);
            taken = min(taken + warp_size, queued);
        }
        __syncwarp();
    }
}

/// Steps that read tables wait on memory, so small ones gain more from warps than from registers.
constexpr int state_bytes = first_carried * sizeof(Real);
constexpr int fewest_blocks = tables == 0 || state_bytes > 128  ? 1
                              : factors > 1 || state_bytes > 96 ? 3
                                                                : 6;

ULAM_KERNEL_OF(warps_per_block* warp_size, fewest_blocks)
void differentiate(const Launch launch, const AdjointLaunch adjoint, const char* __restrict__ data,
                   const unsigned* __restrict__ sobol, char* __restrict__ workspace,
                   char* __restrict__ tapes) {
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    const unsigned long long tape = (blockIdx.x * warps_per_block + warp) * warp_size;
    __shared__ Dimensions dimensions[warps_per_block];
    __shared__ Queue queues[warps_per_block];
    __shared__ TableStage stages[warps_per_block][staged_tables > 0 ? staged_tables : 1];
    for (int i = 0; i < staged_tables; ++i) stages[warp][i].clear();
    while (true) {
        auto* counter = reinterpret_cast<unsigned*>(workspace + adjoint.counter);
        const unsigned item = warp_first(lane == 0 ? atomicAdd(counter, 1U) : 0);
        if (item >= adjoint.items) return;
        const JobRecord& job = job_of(table_at<JobRecord>(data, launch.jobs), launch.job_count,
                                      item / warps_per_block);
        const unsigned part = item - job.first_block * warps_per_block;
        const unsigned replicate = part % replicates;
        __syncwarp();
        const Common common =
            begin_replicate(launch, job, replicate, data, sobol, dimensions[warp]);

        unsigned long long* table_sums[tables > 0 ? tables : 1] = {};
#pragma unroll lane_unroll
        for (int i = 0; i < tables; ++i) {
            const TableSums sums = table_at<TableSums>(data, job.table_sums)[i];
            if (sums.first == 0) continue;
            table_sums[i] = reinterpret_cast<unsigned long long*>(workspace + sums.first +
                                                                  replicate * sums.each_replicate);
        }
        Memory<Real> memory = memory_of(job, data);
        memory.tape = reinterpret_cast<Real*>(tapes) + tape * adjoint.tape_room;
        memory.table_sums = table_sums;
        if constexpr (staged_tables > 0) memory.stages = stages[warp];

        differentiate_chunk(common, job, part / replicates * job.chunk_paths, memory, queues[warp],
                            reinterpret_cast<double*>(workspace + job.outputs) + part * job.width);
        for (int i = 0; i < staged_tables; ++i)
            stages[warp][i].move_to(TableStage::no_band, table_sums[i]);
    }
}

}  // namespace ulam::gpu
