#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ulam::gpu {

struct Card {
    std::string name;
    /// 90 is compute capability 9.0.
    int architecture = 0;
    int multiprocessors = 0;
    std::size_t memory_bytes = 0;
};

/// Quick: it does not start CUDA, which may still fail.
bool has_driver();

/// Starts CUDA. Throws `MachineError` with the cause if there is no card to use.
std::vector<Card> find_cards();

/// The version of each of CUDA's libraries, or why it cannot be loaded: a line for each.
std::vector<std::string> describe_libraries();

}  // namespace ulam::gpu
