#pragma once

#include <array>

#include "api/engine.hpp"

/// Pseudo-random paths of a market's underlyings: each spot today, and after each of `steps` equal
/// steps. These throw `FieldError`, and what `Engine::price` throws.
namespace ulam {

/// In the memory of the device that made them.
struct SimulatedPaths {
    Resident spots;
    /// By underlying, then path, then time. Strides are in numbers, and leave no gaps.
    std::array<std::size_t, 3> shape = {};
    std::array<std::size_t, 3> strides = {};
    RunInfo run = {};
};

SimulatedPaths simulate_paths(const Market& market, double years, std::size_t steps,
                              std::size_t paths, const Settings& settings, Engine& engine);

/// The same on the host, with no gaps between them.
std::vector<double> sample_paths(const Market& market, double years, std::size_t steps,
                                 std::size_t paths, const Settings& settings, Engine& engine);

}  // namespace ulam
