#include "api/commands/commands.hpp"

namespace ulam::commands {

const std::vector<Command>& shared_commands() {
    static const std::vector<Command> all = {
        price_command(),    explain_command(), validate_command(), calibrate_command(),
        risk_command(),     stress_command(),  pnl_command(),      exposure_command(),
        backtest_command(), diff_command()};
    return all;
}

}  // namespace ulam::commands
