#pragma once

#include "engine/exact/grid_steps.hpp"
#include "engine/pde/problem.hpp"

namespace ulam::exact {

/// A vanilla as a solver takes it, without the levels at which to read it. `table` is that of its
/// surface, if it has one. Unless it has, the problem does not depend on today's spot.
pde::Problem pose(const Vanilla& vanilla, const Dispersion& dispersion, const GridNodes& nodes,
                  const GridSteps& steps, ir::SharedTable table);

}  // namespace ulam::exact
