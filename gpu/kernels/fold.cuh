#pragma once

#include "gpu/kernels/hardware.cuh"
#include "gpu/kernels/launch.hpp"

namespace ulam::gpu {

ULAM_KERNEL(fold_threads)
void fold(const FoldRecord* __restrict__ records, char* __restrict__ workspace) {
    constexpr unsigned threads = cooperating(fold_threads);
    const FoldRecord record = records[blockIdx.x / fold_blocks];
    const auto* from = reinterpret_cast<const double*>(workspace + record.from);
    for (unsigned i = blockIdx.x % fold_blocks * threads + threadIdx.x; i < record.numbers;
         i += fold_blocks * threads) {
        double sum = 0;
#pragma unroll 32
        for (unsigned chunk = 0; chunk < record.chunks; ++chunk)
            sum += from[chunk * record.numbers + i];
        reinterpret_cast<double*>(workspace + record.to)[i] = sum;
    }
}

}  // namespace ulam::gpu
