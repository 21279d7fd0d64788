#pragma once

// The fused kernel: random numbers, steps, payoffs and sums, for many trades of one shape.

#include "gpu/kernels/path.cuh"

namespace ulam::gpu {

template <class T>
ULAM_INLINE const T* table_at(const char* data, unsigned offset) {
    return reinterpret_cast<const T*>(data + offset);
}

ULAM_INLINE const JobRecord& job_of(const JobRecord* jobs, unsigned count, unsigned block) {
    while (count > 1) {
        const unsigned half = count / 2;
        if (jobs[half].first_block <= block) jobs += half;
        count -= half;
    }
    return *jobs;
}

ULAM_KERNEL(warps_per_block* warp_size)
void simulate(const Launch launch, const char* __restrict__ data,
              const unsigned* __restrict__ sobol, Partial* __restrict__ partials,
              char* __restrict__ workspace) {
    const JobRecord& job =
        job_of(table_at<JobRecord>(data, launch.jobs), launch.job_count, blockIdx.x);
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    const unsigned chunk = (blockIdx.x - job.first_block) / blocks_per_chunk;
    const unsigned replicate = blockIdx.x % blocks_per_chunk * warps_per_block + warp;

    __shared__ Scramble
        scrambles[warps_per_block][uses_sobol(sampling) ? most_points * factors : 1];
    const Common common{launch.keys,
                        sobol,
                        scrambles[warp],
                        table_at<FillRecord<Real>>(data, launch.fills),
                        table_at<Run>(data, job.runs),
                        table_at<SplitRecord<Real>>(data, job.splits),
                        table_at<unsigned>(data, job.streams),
                        table_at<Real>(data, job.shared),
                        table_at<Real>(data, job.stretches),
                        {data, table_at<unsigned>(data, job.tables)},
                        table_at<float>(data, job.rule),
                        job.fork,
                        job.run_count,
                        job.points,
                        replicate_word(replicate, job.purpose)};
    if constexpr (uses_sobol(sampling)) {
        for (unsigned dimension = lane; dimension < job.points * unsigned{factors};
             dimension += warp_size) {
            scrambles[warp][dimension] =
                scramble_of(dimension / factors, common.streams[dimension % factors],
                            common.replicate, launch.keys);
        }
        __syncwarp();
    }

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
            if constexpr (uses_sobol(sampling)) place_skeleton(common, path, skeleton);
            // A training has whole warps of paths, so every lane has its place.
            const Writer writer = {
                reinterpret_cast<float*>(workspace + job.outputs) + (replicate * job.paths + path),
                replicates * job.paths};
            Path(common, path, skeleton, writer).simulate(carried[i]);
        }

#pragma unroll 1
        for (unsigned trade = 0; trade < job.trades; ++trade) {
            Table<own_lanes> own;
            own.load(table_at<Real>(data, job.own) + trade * own_lanes);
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
