#include "tools/cli/commands.hpp"

namespace ulam::cli {

void add_exposure(CommandLine& /*line*/) {}

}  // namespace ulam::cli
