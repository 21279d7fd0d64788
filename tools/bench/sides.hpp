#pragma once

#include "api/engine.hpp"

namespace ulam::bench {

/// Ulam's engines, which stay warm from one table to the next.
struct Sides {
    /// Adds to `notes` what they are, or why there is no GPU. Throws `MachineError` if a GPU that
    /// was asked for cannot be used.
    Sides(const DeviceChoice& device, unsigned threads, std::vector<std::string>& notes);

    Engine one_core;
    Engine all_cores;
    /// May be null.
    std::unique_ptr<Engine> gpu;
};

}  // namespace ulam::bench
