#pragma once

#include <vector>

#include "api/engine.hpp"
#include "io/page/book_pages.hpp"

namespace ulam::cli {

/// Prices the report's simulated trades again on fewer paths, for about the work of the report's
/// own run, which comes last. Empty if no trade was simulated.
std::vector<page::Stage> trace_convergence(const io::Report& report, Engine& engine);

}  // namespace ulam::cli
