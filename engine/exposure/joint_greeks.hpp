#pragma once

#include "engine/exposure/joint_set.hpp"
#include "engine/exposure/row_valuer.hpp"

namespace ulam::exposure {

/// Adds to `exposure` the sensitivities of a set's CVA to its market, by central differences on the
/// same draws. Only the trades that an input reaches are valued again. A trade's value jumps where
/// it is knocked out or called, and an adjoint would miss what that does to the set's exposure.
///
/// The set has a credit curve, and its net is on the device. `nets` is other memory. `on_done` gets
/// each further share of the work.
void add_market_greeks(const JointSet& set, const Job& job, RowValuer& valuer, Pool& nets,
                       SetExposure& exposure, const std::function<void(double)>& on_done);

}  // namespace ulam::exposure
