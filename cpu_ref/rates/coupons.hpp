#pragma once

#include "cpu_ref/rates/curves.hpp"

namespace ulam::cpu_ref::quantlib_rates {

/// Days over which an index is still to be observed. The coupon earns `weight` times their
/// interest, which is not 1 where a lookback or a lockout applies a rate to other days.
struct Observation {
    ql::Date start;
    ql::Date end;
    double weight = 1;
};

/// A floating rate for one accrual period.
struct FloatingRate {
    /// Fixed or projected.
    double rate = 0;
    /// The years over which it is observed: the index makes 1 + `rate`·`years` of 1.
    double years = 0;
    /// In order: each follows the one before without a gap, or repeats it. None once it is fixed.
    std::vector<Observation> observations = {};
    /// The day on which an IBOR rate is fixed. An overnight rate moves until its period ends.
    std::optional<ql::Date> fixed_in_advance = {};
};

/// By QuantLib's own coupon where that has the conventions, and otherwise day by day on its curve.
/// Throws `FieldError` if a past fixing is not given.
FloatingRate floating_rate(const ProjectedIndex& index, const FloatingTerms& terms,
                           const ql::Date& start, const ql::Date& end);

}  // namespace ulam::cpu_ref::quantlib_rates
