#pragma once

#include <cstddef>

/// Sizes past which an input is refused. docs/formats.md lists them.
namespace ulam::limits {

inline constexpr std::size_t file_bytes = std::size_t{2} << 30;
inline constexpr double years = 200;
inline constexpr std::size_t dates = 100'000;
inline constexpr std::size_t steps = 1'000'000;
inline constexpr std::size_t exercise_dates = 10'000;
/// Dividends of one underlying.
inline constexpr std::size_t dividends = 100'000;
/// Underlyings of one trade, and of a market.
inline constexpr std::size_t assets = 100;
inline constexpr std::size_t underlyings = 1'000'000;
/// A netting set's paths times its exposure dates, margin calls included.
inline constexpr std::size_t path_dates = std::size_t{1} << 27;
/// A netting set's bonds, running coupons and options, summed over its exposure dates.
inline constexpr std::size_t exposure_terms = std::size_t{1} << 24;
/// Of one netting set's rate products. Memory grows with their square.
inline constexpr std::size_t exposure_currencies = 20;
/// The longest payment lag, in business days.
inline constexpr double payment_lag = 260;
/// For the repair of a correlation matrix: its most rows, and how far any entry may move.
inline constexpr std::size_t repaired_rows = 500;
inline constexpr double correlation_repair = 0.1;
inline constexpr double smallest_spot = 1e-12;
inline constexpr double largest_spot = 1e15;
/// A rate of 5 is 500% a year: far likelier a percentage than a rate.
inline constexpr double rate = 3;
inline constexpr double vol = 10;
/// Of a swap's rates and spreads, fixings and par quotes. People write 2.5 for 2.5%.
inline constexpr double coupon = 1;
inline constexpr double notional = 1e18;
/// Of a swaption or a short rate: 1,000 basis points a year.
inline constexpr double normal_vol = 0.1;
inline constexpr double least_mean_reversion = -0.2;
inline constexpr double most_mean_reversion = 1;

}  // namespace ulam::limits
