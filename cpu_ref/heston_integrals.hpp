#pragma once

#include <cstddef>
#include <vector>

#include "cpu_ref/quantlib_market.hpp"
#include "cpu_ref/reference.hpp"

/// QuantLib's Fourier integrals for one Heston or Bates asset, whose forward is known. Strikes
/// must be positive. Each value is computed by two quadratures, and their difference is its bias.
namespace ulam::cpu_ref {

enum class Quadrature : std::uint8_t { fixed, adaptive };

Reference heston_option(OptionType option, double strike, double expiry, Quadrature quadrature,
                        const QuantLibMarket& market);

/// Pays 1 in the money, or the asset. From the slope of the option's value in its strike.
Reference heston_digital(OptionType option, DigitalPayment pays, double strike, double expiry,
                         Quadrature quadrature, const QuantLibMarket& market);

/// On the geometric average of `fixings`, which has at least one time after today. No jumps.
Reference heston_geometric_asian(OptionType option, double strike,
                                 const std::vector<double>& fixings, double expiry,
                                 const QuantLibMarket& market);

}  // namespace ulam::cpu_ref
