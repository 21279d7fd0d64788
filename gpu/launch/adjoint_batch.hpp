#pragma once

#include "gpu/launch/batch.hpp"

namespace ulam::gpu {

/// A batch of adjoint kernels, whose sums go to a workspace that starts as zeros.
struct AdjointBatch {
    struct Tapes {
        AdjointLaunch arguments;
        unsigned blocks;
    };

    LaunchBatch batch;
    /// The tapes of each of the batch's launches.
    std::vector<Tapes> tapes;
    std::size_t tape_bytes = 0;
    /// Where in the batch's data its `FoldRecord`s are.
    unsigned fold_records = 0;
    unsigned jobs = 0;
    /// Where its `PullBackRecord`s are, and how many.
    unsigned pull_back_records = 0;
    unsigned pull_backs = 0;
    /// Likewise its `WeightsRecord`s, which go before the launches.
    unsigned weights_records = 0;
    unsigned weighings = 0;
    std::size_t workspace_bytes = 0;
};

/// Copies `bytes` from an offset in the workspace.
using Fetch = std::function<void(void* to, std::size_t offset, std::size_t bytes)>;

/// Host memory that serves one batch after another, since fresh pages cost more than filling them.
struct AdjointScratch {
    std::vector<char> data;
    std::vector<double> sums;
};

/// Packs jobs into batches of bounded memory, for a card that holds `resident_blocks` at once.
/// `run` sets a batch going, and the next is packed before anything is fetched.
std::vector<AdjointSums> differentiate_in_batches(
    std::span<const Job> jobs, std::uint64_t seed, unsigned resident_blocks,
    const std::function<void(const AdjointBatch&)>& run, const Fetch& fetch,
    AdjointScratch& scratch, std::size_t most_tape_bytes = std::size_t{2} << 30);

}  // namespace ulam::gpu
