#pragma once

#include "models/market.hpp"

namespace ulam {

/// Sets `TradeRates::misfit` in a trade's own market, whose rates are random and whose surfaces
/// have been read. Throws `FieldError` if the rates leave a spot too little variance of its own.
void set_misfit(Market& own);

}  // namespace ulam
