#pragma once

#include "models/rates/cash_flows.hpp"
#include "models/rates/short_rate.hpp"

/// How the logarithm of a flow's growth moves with the short rate.
namespace ulam::rates {

/// Its loading on x before its rate starts to fix, over that of a plain growth from `Flow::start`
/// to `Flow::end`. It is 1 unless nights are weighted, as under a lockout.
double growth_scale(const Flow& flow, const Leg& leg, const ShortRate& model);

/// Its variance once it is known.
double growth_variance(const Flow& flow, const Leg& leg, const ShortRate& model);

}  // namespace ulam::rates
