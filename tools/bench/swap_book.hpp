#pragma once

#include "engine/exposure/netting.hpp"
#include "tools/bench/workloads.hpp"

namespace ulam::bench {

/// A bank's swaps on SOFR, EURIBOR and SONIA, of up to 30 years and nearly all in mid-life, in
/// netting sets of 100. Curves are bootstrapped from 12 quotes each, and each currency's short rate
/// is fitted to 6 swaptions. Every set has a credit curve, and the same 120 quarterly dates.
struct SwapBook {
    /// With `has_bermudans`, every 50th trade is a Bermudan swaption that is exercised yearly.
    SwapBook(std::size_t trades, bool has_bermudans);

    Batch book;
    exposure::Request request;
};

}  // namespace ulam::bench
