#pragma once

#include "tools/cli/command_line.hpp"

namespace ulam::cli {

ExitStatus run_price(const Options& options);
ExitStatus run_solve(const Options& options);
ExitStatus run_explain(const Options& options);
ExitStatus run_validate(const Options& options);
ExitStatus run_bench(const Options& options);
ExitStatus run_devices(const Options& options);

/// These keep their own options.
void add_calibrate(CommandLine& line);
void add_risk(CommandLine& line);
void add_stress(CommandLine& line);
void add_pnl(CommandLine& line);
void add_exposure(CommandLine& line);
void add_study(CommandLine& line);
void add_demo(CommandLine& line);

}  // namespace ulam::cli
