#pragma once

#include "engine/exposure/rates/dated_set.hpp"
#include "engine/exposure/rates/dynamics.hpp"
#include "engine/gaussian/program.hpp"

namespace ulam::exposure {

/// A program whose forms are the increments of the drivers' Brownian motions between a set's
/// `joint_times`, each over its deviation: by step, then driver. Its normals are from Philox.
///
/// Between two nodes of the `StateTree`, σ·ΔW = Δx + a·ΔI. A Brownian bridge divides a day, since
/// over minutes a bridge of the states would amplify the rounding of I past the noise itself.
gaussian::Program increments_program(const DatedSet& dated, const Dynamics& dynamics);

}  // namespace ulam::exposure
