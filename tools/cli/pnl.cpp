#include "tools/cli/commands.hpp"

namespace ulam::cli {

void add_pnl(CommandLine& /*line*/) {}

}  // namespace ulam::cli
