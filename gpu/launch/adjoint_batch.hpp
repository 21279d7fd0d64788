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

/// The jobs of a batch, with the sums that are to be filled in for them.
struct AdjointWork {
    std::vector<const Job*> jobs;
    std::vector<AdjointSums*> results;
    /// The offset within the workspace of each table's adjoints, job by job.
    std::vector<std::size_t> tables;
};

/// Packs jobs into batches of bounded memory, and gathers their sums.
class AdjointBatcher {
public:
    /// Host memory that serves one batch after another, since fresh pages cost more than filling
    /// them.
    struct Scratch {
        std::vector<char> data;
        std::vector<double> sums;
    };

    /// Packs the first batch, for a card that holds `resident_blocks` at once. `jobs` must outlive
    /// it.
    AdjointBatcher(std::span<const Job> jobs, std::uint64_t seed, unsigned resident_blocks,
                   std::size_t most_tape_bytes = std::size_t{2} << 30, Scratch memory = {});

    /// `start` sets a batch going, and the next is packed before anything is fetched.
    std::vector<AdjointSums> run(const std::function<void(const AdjointBatch&)>& start,
                                 const Fetch& fetch);

    Scratch scratch;

private:
    void pack_next();

    std::span<const Job> jobs_;
    std::uint64_t seed_;
    unsigned resident_blocks_;
    std::size_t most_tape_bytes_;
    std::vector<AdjointSums> results_;
    /// The jobs that are still to be packed, the next one last.
    std::vector<const Job*> waiting_;
    AdjointWork work_;
    AdjointBatch batch_;
};

}  // namespace ulam::gpu
