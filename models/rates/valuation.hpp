#pragma once

#include "models/rates/rate_market.hpp"

/// Values on curves. A payment of today counts, and so in full does any that has been made since
/// the trade's `Viewpoint::since`.
namespace ulam::rates {

/// In the currency of its price.
double value_of(const CashFlows& trade, const RateMarket& market);

/// What a flow is expected to pay, in its leg's currency.
double expected_amount(const Flow& flow, const Leg& leg, const RateMarket& market);
/// The value of a unit of a currency that is paid on `day`, in that currency.
double discount_factor(std::size_t currency, Day day, const RateMarket& market);
/// The forward price of `Leg::reset_currency` in the leg's, or 1 for a flow that has no reset.
double reset_factor(const Flow& flow, const Leg& leg, const RateMarket& market);

}  // namespace ulam::rates
