#pragma once

// How a warp finds its job.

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

using Dimensions = Dimension[uses_sobol(sampling) ? most_points * factors : 1];

/// `dimensions` are the warp's, in shared memory.
ULAM_INLINE Common begin_replicate(const Launch& launch, const JobRecord& job, unsigned replicate,
                                   const char* data, const unsigned* sobol,
                                   Dimensions& dimensions) {
    const Common common{launch.keys,
                        sobol,
                        dimensions,
                        table_at<FillRecord<Real>>(data, launch.fills),
                        table_at<Run>(data, job.runs),
                        table_at<SplitRecord<Real>>(data, job.splits),
                        table_at<unsigned>(data, job.streams),
                        table_at<Real>(data, job.shared),
                        table_at<Real>(data, job.segments),
                        job.fork,
                        job.run_count,
                        job.steps,
                        job.points,
                        replicate_word(replicate, job.purpose),
                        job.parameter_sums};
    if constexpr (uses_sobol(sampling)) {
        for (unsigned dimension = threadIdx.x % warp_size;
             dimension < job.points * unsigned{factors}; dimension += warp_size) {
            dimensions[dimension].scramble =
                scramble_of(dimension / factors, common.streams[dimension % factors],
                            common.replicate, launch.keys);
        }
    }

    return common;
}

ULAM_INLINE Memory<Real> memory_of(const JobRecord& job, const char* data) {
    Memory<Real> memory = {data, table_at<unsigned>(data, job.tables),
                           table_at<float>(data, job.rule)};
    for (int i = 0; i < held_tables; ++i) memory.held_offsets[i] = memory.table_offsets[i];
    return memory;
}

}  // namespace ulam::gpu
