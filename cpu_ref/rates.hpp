#pragma once

#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {

/// QuantLib's value of one unit of a rate product, in the currency of its price. `market` is the
/// whole book's, as it was read: QuantLib lays out the coupons, bootstraps the quotes and fits the
/// swaptions itself.
Reference rate_reference(const Trade& trade, const Market& market);

}  // namespace ulam::cpu_ref
