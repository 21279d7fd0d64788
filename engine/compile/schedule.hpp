#pragma once

#include <vector>

#include "engine/kernel.hpp"

namespace ulam {

/// Fuses multiply-adds, drops what `stores` do not need, finds the work that a `branch` may skip,
/// and orders the rest into passes over the asset axis.
Block schedule(std::vector<ir::Instruction> code, ir::Section stores, std::vector<ir::Id> effects);

}  // namespace ulam
