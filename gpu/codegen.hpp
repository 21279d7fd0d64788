#pragma once

#include <string>

#include "engine/kernel.hpp"

namespace ulam::gpu {

/// CUDA C++ that defines the entry point `simulate`. No text of the user's is in it.
std::string generate_source(const Kernel& kernel);

}  // namespace ulam::gpu
