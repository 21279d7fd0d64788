#pragma once

#include "api/commands/call.hpp"

namespace ulam::commands {

Command price_command();
Command explain_command();
Command validate_command();
Command calibrate_command();
Command risk_command();
Command stress_command();
Command pnl_command();
Command exposure_command();
Command backtest_command();
Command diff_command();

}  // namespace ulam::commands
