#include "tools/cli/commands.hpp"

namespace ulam::cli {

void add_stress(CommandLine& /*line*/) {}

}  // namespace ulam::cli
