#pragma once

#include "tools/cli/options.hpp"

namespace ulam::cli {

ExitStatus run_price(const Options& options);
ExitStatus run_solve(const Options& options);
ExitStatus run_explain(const Options& options);
ExitStatus run_validate(const Options& options);
ExitStatus run_bench(const Options& options);
ExitStatus run_devices(const Options& options);

}  // namespace ulam::cli
