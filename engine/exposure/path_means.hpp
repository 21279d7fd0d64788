#pragma once

#include "engine/exposure/measures.hpp"
#include "engine/exposure/net_values.hpp"

namespace ulam::exposure {

/// The exposures on each date of the profile. `rate` is the reporting currency's.
std::vector<DateMeans> means_of(const NetValues& net, const NettingSet& set, double confidence,
                                const ir::Curve& rate, unsigned threads);

/// The set's value today.
Figure value_today(const NetValues& net);

}  // namespace ulam::exposure
