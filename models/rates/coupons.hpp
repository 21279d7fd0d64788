#pragma once

#include "models/rates/cash_flows.hpp"
#include "models/rates/indices.hpp"
#include "models/rates/periods.hpp"

namespace ulam::rates {

/// The dates from which a trade is seen.
struct Viewpoint {
    explicit Viewpoint(Date date) : today(date), since(date) {}

    [[nodiscard]] Day day(Date date) const { return static_cast<Day>((date - today).count()); }

    Date today;
    /// The trade has been held since this day. Payments count from it, and so do a start that the
    /// trade does not give and an expiry that is a tenor.
    Date since;
    /// Today's fixing is projected even if it is given.
    bool projects_today = false;
};

/// A floating coupon's terms. A negative notional pays it.
struct Coupon {
    Date start;
    Date end;
    Date paid;
    double notional;
    double spread;
};

/// Appends the coupon to `leg`. A fixing before today must be given, and today's is projected
/// unless it is. Throws `FieldError`.
void add_floating_coupon(const Coupon& coupon, const RateIndex& index, const FloatingTerms& terms,
                         const Viewpoint& view, Leg& leg);

}  // namespace ulam::rates
