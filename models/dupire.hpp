#pragma once

#include <functional>
#include <span>

#include "models/dynamics.hpp"
#include "models/surface.hpp"

namespace ulam {

/// The local volatility of each lane's smiles, in the middle of the current step, as a function of
/// log(spot / forward). It is read from a table that all trades on the surface share.
std::function<Value(const Value&)> dupire_volatility(std::span<const Smiles> lanes,
                                                     Recorder& recorder, ir::TableCache& cache,
                                                     const Stretch& stretch);

}  // namespace ulam
