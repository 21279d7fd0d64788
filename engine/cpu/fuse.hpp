#pragma once

#include <span>

#include "engine/cpu/bytecode.hpp"

namespace ulam::cpu {

/// Gives polynomials and `pairs` one routine each, which rounds as the single ones do. For each
/// code, bit i of `last_reads` says that nothing reads its operand i again.
void fuse(std::span<Code> codes, std::span<const int> last_reads);

}  // namespace ulam::cpu
