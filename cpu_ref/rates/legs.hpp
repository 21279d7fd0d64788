#pragma once

#include "cpu_ref/rates/coupons.hpp"
#include "models/products/swap.hpp"

namespace ulam::cpu_ref::quantlib_rates {

/// One payment, which is negative if we make it.
struct CashFlow {
    ql::Date paid;
    double amount = 0;
    /// What the amount is a share of. Its rounding is in proportion to this.
    double notional = 0;
    ql::Date accrual_start = {};
    /// Notional times accrual: the amount moves by this times the floating rate.
    double accrued_notional = 0;
    FloatingRate floating = {};
};

using CashFlows = std::vector<CashFlow>;

/// Of the flows that are paid today or later.
double present_value(const CashFlows& flows, const CurveHandle& discount);
/// A bound on the rounding of that, and of a bootstrap.
double rounding_of(const CashFlows& flows, const CurveHandle& discount);

/// The notional of a period, from one number or one for each.
double notional_in(const std::vector<double>& notionals, std::size_t period);

CashFlow fixed_coupon(const Accruals& periods, std::size_t period, const LegRules& rules,
                      double notional, double rate, DayCount day_count);
/// The `spread` is added after compounding.
CashFlow floating_coupon(const Accruals& periods, std::size_t period, const LegRules& rules,
                         double notional, double spread, const ProjectedIndex& index,
                         const FloatingTerms& terms);

/// The rules and the periods of a floating leg, where what the terms leave out is the index's.
struct FloatingSchedule {
    /// Without a `given_start`, the leg starts at spot from the day of the `deal`.
    FloatingSchedule(const FloatingTerms& terms, const std::optional<DateOrTenor>& given_start,
                     const DateOrTenor& end, const ProjectedIndex& index, const ql::Date& deal);

    LegRules rules;
    /// Not rolled.
    ql::Date start;
    Accruals periods;
};

/// Both legs' coupons that are not yet paid, and that start on or after `first_start`.
CashFlows swap_flows(const Swap& terms, const DateOrTenor& end, const ProjectedIndex& index,
                     const ql::Date& deal, const ql::Date& first_start);

}  // namespace ulam::cpu_ref::quantlib_rates
