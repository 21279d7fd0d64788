#pragma once

#include "api/commands/delivery.hpp"
#include "api/commands/shared_options.hpp"

/// The commands that only the program has. Each writes its own results.
namespace ulam::commands {

Command bench_command();
Command study_command();
Command demo_command();
Command live_command();
Command devices_command();

}  // namespace ulam::commands
