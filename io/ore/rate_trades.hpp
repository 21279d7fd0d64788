#pragma once

#include "io/ore/trade.hpp"

/// ORE's rate products. Each takes its section, such as `SwapData`, and reads just the elements
/// that it applies or that cannot change the price. All throw `FieldError`.
namespace ulam::io::ore {

/// In one currency or several.
Translation translate_swap(Elements& data, const Market& market);
Translation translate_cap_floor(Elements& data, const Market& market);
Translation translate_swaption(Elements& data, const Market& market);
Translation translate_bond(Elements& data, const Market& market);
Translation translate_callable_bond(Elements& data, const Market& market);

}  // namespace ulam::io::ore
