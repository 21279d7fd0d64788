#pragma once

#include "api/commands/call.hpp"

namespace ulam::cli {

/// Runs the one of `all` that the words after the program's name ask for, and returns the exit
/// status. It says any failure. `front` need have only what reads and writes Parquet.
int run(const std::vector<std::string>& words, std::span<const commands::Command> all,
        commands::FrontEnd front = {});

}  // namespace ulam::cli
