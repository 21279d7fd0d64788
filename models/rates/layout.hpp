#pragma once

#include "models/products.hpp"
#include "models/rates/coupons.hpp"

namespace ulam::rates {

class RateMarket;

/// The payments of a checked rate product. `currency` is the trade's own, or empty. Throws
/// `FieldError`.
CashFlows lay_out(const Terms& terms, const std::string& currency, const Market& market,
                  const RateMarket& rates, const Viewpoint& view);

struct SwapDates {
    /// Not yet rolled.
    Date start;
    Date end;
    /// Periods that start before this day are left out.
    Date first_entry = Date::min();
};

/// These append to `leg` the coupons that are still to be paid. They throw `FieldError`.
void add_fixed_leg(const Swap& terms, const SwapDates& dates, const RateIndex& index,
                   const Viewpoint& view, Leg& leg);
void add_floating_leg(const Swap& terms, const SwapDates& dates, const RateIndex& index,
                      const Viewpoint& view, Leg& leg);

/// An option's expiry or a deposit's end. A tenor counts from `from`, and is rolled.
Date rolled_end(const DateOrTenor& end, Date from, const Calendar& calendar);

/// One curve for everything is a choice, but an overnight index's is no term rate's.
std::optional<std::string> basis_warning(const RateIndex& index, const Market& market,
                                         const RateMarket& rates);

}  // namespace ulam::rates
