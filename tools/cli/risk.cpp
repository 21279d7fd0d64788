#include "tools/cli/commands.hpp"

namespace ulam::cli {

void add_risk(CommandLine& /*line*/) {}

}  // namespace ulam::cli
