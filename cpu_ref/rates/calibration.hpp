#pragma once

#include "cpu_ref/rates/short_rate.hpp"

namespace ulam::cpu_ref::quantlib_rates {

/// A bound on the relative error of a fitted model's standard deviations.
inline constexpr double fit_error = 1e-8;

/// A currency's short rate, with its given volatilities or with those that fit its swaptions.
/// Throws if it has no `hull_white`.
ShortRateModel short_rate_of(const std::string& code, Curves& curves);

}  // namespace ulam::cpu_ref::quantlib_rates
