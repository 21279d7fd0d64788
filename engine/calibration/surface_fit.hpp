#pragma once

#include <span>

#include "engine/calibration/chain.hpp"

namespace ulam::calibration {

/// SVI smiles, on strikes so close that the market's splines follow them. Each quote gets the
/// volatility that the surface then gives, and any arbitrage that is left in it a warning.
Surface fit_surface(std::span<Slice> slices, const Timeline& timeline,
                    std::vector<std::string>& warnings);

}  // namespace ulam::calibration
