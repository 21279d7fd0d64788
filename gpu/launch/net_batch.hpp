#pragma once

#include <functional>
#include <string>

#include "engine/gaussian/program.hpp"
#include "gpu/kernels/net_launch.hpp"

namespace ulam::gpu {

/// Only a sweep's depends on the number of `drivers`.
std::string net_source(NetStage stage, std::size_t drivers);

/// A `gaussian::Program`, packed for the kernel `net`.
class NetBatch {
public:
    /// Its paths are simulated a few tiles at a time if their rows would take more than
    /// `most_row_bytes`. No result depends on that. `memory` is that of an earlier batch's data.
    NetBatch(const gaussian::Program& program, std::uint64_t seed, std::size_t most_row_bytes,
             std::vector<char> memory);

    /// The stages that `for_each_launch` may give.
    [[nodiscard]] std::vector<NetStage> stages() const;
    /// Calls `launch` with the arguments and the warps of each launch, in order. Unless
    /// `in_one_go`, none takes more than about a tenth of a second on a small card.
    void for_each_launch(unsigned lanes, bool in_one_go,
                         const std::function<void(const NetLaunch&, unsigned warps)>& launch) const;
    /// `download` copies bytes from an offset in the workspace.
    [[nodiscard]] gaussian::Results collect(
        const std::function<void(void* to, std::size_t offset, std::size_t bytes)>& download) const;

    std::vector<char> data;
    /// The workspace must start with `zeroed_bytes` of zeros.
    std::size_t zeroed_bytes = 0;
    std::size_t workspace_bytes = 0;

private:
    [[nodiscard]] NetStage item_stage() const;

    const gaussian::Program& program_;
    NetLaunch arguments_ = {};
    unsigned gate_count_ = 0;
    unsigned sweep_count_ = 0;
    /// The work of the longest sweep on a tile.
    double sweep_work_ = 1;
};

}  // namespace ulam::gpu
