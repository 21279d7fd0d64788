#pragma once

#include "io/ore/leg.hpp"
#include "io/ore/trade.hpp"

/// Ulam's trades that pay what ORE's legs do. All throw `FieldError`.
namespace ulam::io::ore {

/// The swap of these two legs, without the floating one's cap and floor.
Swap swap_of(const LegData& fixed, const LegData& floating);

/// Adds a floating leg's coupons, without its cap and floor, as a swap against a rate of 0.
void add_coupons(const LegData& leg, std::string ending, Translation& result);

/// Adds `quantity` of a floating leg's cap, or of its floor, if it has one.
void add_cap(const LegData& leg, double quantity, std::string ending, Translation& result);
void add_floor(const LegData& leg, double quantity, std::string ending, Translation& result);
/// Adds both, as the leg's holder has them.
void add_leg_options(const LegData& leg, const std::string& ending, Translation& result);

/// What follows a trade's id in that of its leg at this `position`.
std::string leg_ending(std::size_t position);

/// Makes a trade of one part keep ORE's id.
void drop_lone_ending(Translation& result);

}  // namespace ulam::io::ore
