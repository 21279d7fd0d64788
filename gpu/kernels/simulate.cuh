#pragma once

// The fused kernel: random numbers, steps, payoffs and sums, for many trades of one kernel key.

#include "gpu/kernels/job.cuh"

namespace ulam::gpu {

/// In double, a step of few factors is one long chain, which only more warps can overlap. So is a
/// step that reads tables, and so is a bridge's skeleton. A small payoff can spare the registers.
constexpr int fewest_blocks = sizeof(Real) == sizeof(double) ? (factors > 3 ? 1 : 3)
                              : factors > 5 || first_carried > 4 * factors || has_long_steps ||
                                      (rule_lanes > 0 && tables == 0)
                                  ? 1
                              : factors == 1 ? (tables > 0 ? 10 : 8)
                                             : 4;

ULAM_KERNEL_OF(warps_per_block* warp_size, fewest_blocks)
void simulate(const Launch launch, const char* __restrict__ data,
              const unsigned* __restrict__ sobol, Partial* __restrict__ partials,
              char* __restrict__ workspace) {
    const unsigned block = launch.first_block + blockIdx.x;
    const JobRecord& job = job_of(table_at<JobRecord>(data, launch.jobs), launch.job_count, block);
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    const unsigned chunk = (block - job.first_block) / blocks_per_chunk;
    const unsigned replicate = block % blocks_per_chunk * warps_per_block + warp;

    __shared__ Dimensions dimensions[warps_per_block];
    const Common common = begin_replicate(launch, job, replicate, data, sobol, dimensions[warp]);

    const unsigned first = chunk * job.chunk_paths;
    const unsigned end = min(first + job.chunk_paths, job.paths);
    for (unsigned tile = first; tile < end; tile += job.paths_per_thread * warp_size) {
        const int paths =
            min(job.paths_per_thread, static_cast<int>((end - tile + warp_size - 1) / warp_size));
        Real carried[most_paths_per_thread(carried_lanes)][carried_lanes > 0 ? carried_lanes : 1];
#pragma unroll 1
        for (int i = 0; i < paths; ++i) {
            const unsigned path = job.first_path + tile + i * warp_size + lane;
            Skeleton skeleton;
            if constexpr (uses_sobol(sampling))
                place_skeleton(common, job.first_path + tile + i * warp_size,
                               tile == first && i == 0, skeleton);
            // A training has whole warps of paths, so every lane has its place.
            Memory<Real> memory = memory_of(job, data);
            memory.output = reinterpret_cast<float*>(workspace + job.outputs) +
                            (replicate * job.written_paths + path);
            memory.output_stride = replicates * job.written_paths;
            if constexpr (sampling == Sampling::given) {
                memory.draws = reinterpret_cast<const float*>(workspace) +
                               (replicate * job.paths + path - job.first_path);
                memory.draw_stride = replicates * job.paths;
            }
            Path(common, path, skeleton, memory).simulate(carried[i]);
        }

#pragma unroll 1
        for (unsigned trade = 0; trade < job.trades; ++trade) {
            ParameterView<own_lanes> own;
            own.load(table_at<Real>(data, job.own) + trade * padded_lanes(own_lanes));
            Partial sums{};
#pragma unroll 1
            for (int i = 0; i < paths && tile + i * warp_size + lane < end; ++i) {
                const Real value = settle(carried[i], own.values());
                const auto rough = static_cast<float>(value);
                sums = {sums.sum + value, sums.magnitudes + fabsf(rough),
                        fmaf(rough, rough, sums.squares)};
            }
            sums = {warp_sum(sums.sum), warp_sum(sums.magnitudes), warp_sum(sums.squares)};
            if (lane != 0) continue;
            // This warp alone owns the place, so the order of additions is fixed.
            Partial& total =
                partials[job.first_partial + (trade * job.chunks + chunk) * replicates + replicate];
            const Partial before = tile == first ? Partial{} : total;
            total = {before.sum + sums.sum, before.magnitudes + sums.magnitudes,
                     before.squares + sums.squares};
        }
    }
}

}  // namespace ulam::gpu
