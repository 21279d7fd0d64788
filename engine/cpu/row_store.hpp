#pragma once

#include "engine/cpu/bytecode.hpp"
#include "engine/device/row_store.hpp"

namespace ulam::cpu {

/// What it returns lasts as long as the store.
using BytecodeOf = std::function<const Bytecode&(const std::shared_ptr<const Kernel>&)>;

/// Rows in the host's memory.
std::unique_ptr<RowStore> make_row_store(std::size_t paths, std::uint64_t seed, unsigned threads,
                                         BytecodeOf bytecode_of);

}  // namespace ulam::cpu
