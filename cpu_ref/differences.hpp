#pragma once

#include <string_view>

#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {

/// "delta", "gamma" or "vega" in one of the market's underlyings, or "rho" or "theta", as a
/// difference of references. `base` is the trade's own reference. The error counts theirs in full,
/// except that an American's or a Bermudan's is measured on the difference, over grids and bumps.
Reference greek_reference(std::string_view greek, std::string_view name, const Terms& terms,
                          const Market& market, const Reference& base, const Effort& effort);

}  // namespace ulam::cpu_ref
