#pragma once

#include "io/ore/leg.hpp"
#include "io/ore/trade.hpp"

/// Swaps whose notionals change hands. Both throw `FieldError`.
namespace ulam::io::ore {

/// Whether any leg pays a notional, at either end or as it falls.
bool exchanges_notionals(std::span<const LegData> legs);

/// A `cross_currency_swap` with the notionals, and with the coupons that it can hold. A floating
/// leg that it cannot is a swap of its own. Caps and floors are left out.
Translation cross_currency_swap_of(std::span<LegData> legs, const Market& market);

}  // namespace ulam::io::ore
