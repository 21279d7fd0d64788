#pragma once

#include <string>
#include <vector>

#include "models/market.hpp"
#include "models/trade.hpp"

namespace ulam::bench {

/// Spot 100, rate 5%, one year, 252 steps.
enum class Workload : std::uint8_t {
    /// An arithmetic Asian call, at a volatility of 20%.
    asian,
    /// An up-and-out call at 130, watched daily, with v0 = θ = 0.04, κ = 1.5, ξ = 0.5, ρ = −0.7.
    heston_barrier,
};

struct Batch {
    std::string name;
    std::vector<Trade> trades;
    Market market;
};

/// Strikes start at 100. On distinct underlyings, no two trades share a path.
Batch make_batch(Workload workload, std::size_t trades, bool distinct_underlyings = true);

}  // namespace ulam::bench
