#pragma once

#include <span>

#include "api/commands/call.hpp"

namespace ulam::cli {

/// Runs a call, with its `ranks` set if a launcher gave it to several processes. Only the first of
/// those writes. One that fails says why, and ends them all.
commands::ExitStatus run_on_ranks(commands::Call& call, std::span<const std::string> words);

}  // namespace ulam::cli
