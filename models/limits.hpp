#pragma once

#include <cstddef>

/// Sizes past which an input is refused. docs/formats.md lists them.
namespace ulam::limits {

inline constexpr double years = 200;
inline constexpr std::size_t dates = 100'000;
inline constexpr std::size_t steps = 1'000'000;
inline constexpr std::size_t assets = 100;
inline constexpr double smallest_spot = 1e-12;
inline constexpr double largest_spot = 1e15;
/// A rate of 5 is 500% a year: far likelier a percentage than a rate.
inline constexpr double rate = 3;
inline constexpr double vol = 10;

}  // namespace ulam::limits
