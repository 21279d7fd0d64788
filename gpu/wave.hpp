#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/device.hpp"
#include "gpu/kernels/launch.hpp"

namespace ulam::gpu {

/// Work for the GPU that takes one upload, a launch for each kernel, and one download.
struct Wave {
    struct KernelLaunch {
        std::shared_ptr<const Kernel> kernel;
        Launch arguments;
        unsigned blocks;
    };

    std::vector<char> data;
    std::vector<KernelLaunch> launches;
    /// Where in `data` the `TradeRecord`s are.
    unsigned trade_records = 0;
    std::size_t trades = 0;
    std::size_t partials = 0;
    double path_steps = 0;
};

/// Packs jobs into waves of bounded memory and time, which hold their trades in order. A job
/// with too many trades is split.
void for_each_wave(std::span<const Job> jobs, std::uint64_t seed,
                   const std::function<void(const Wave&)>& run);

}  // namespace ulam::gpu
