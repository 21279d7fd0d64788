#pragma once

#include <functional>
#include <span>

#include "tools/cli/options.hpp"

namespace ulam::cli {

/// Runs a command, with `options.ranks` set if a launcher gave it to several processes. Only the
/// first of those writes. One that fails says why, and ends them all.
ExitStatus run_on_ranks(Options& options, std::span<char* const> arguments,
                        const std::function<ExitStatus()>& command);

}  // namespace ulam::cli
