#pragma once

#include "api/engine.hpp"

namespace ulam {

/// The spot of each underlying of `market` today and after each of `steps` equal steps, by
/// underlying, then path, then time. Throws `FieldError`, and what `Engine::price` throws.
std::vector<double> sample_paths(const Market& market, double years, std::size_t steps,
                                 std::size_t paths, const Settings& settings, Engine& engine);

}  // namespace ulam
