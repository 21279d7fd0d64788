#pragma once

#include "engine/exposure/net_values.hpp"
#include "engine/exposure/results.hpp"

namespace ulam::exposure {

/// Fills in the profile and the figures made from it. `rate` is the reporting currency's.
void add_measures(const NetValues& net, const NettingSet& set, const Request& request,
                  const ir::Curve& rate, unsigned threads, SetExposure& result);

}  // namespace ulam::exposure
