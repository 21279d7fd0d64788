#pragma once

#include "engine/gaussian/program.hpp"

namespace ulam::cpu {

/// `Device::net` on the CPU. A thread takes a replicate at a time, and has the rows of one tile.
gaussian::Results net_sets(const gaussian::Program& program, std::uint64_t seed, unsigned threads);

}  // namespace ulam::cpu
