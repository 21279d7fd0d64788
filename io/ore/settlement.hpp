#pragma once

#include "io/ore/assets.hpp"

/// When and how a trade pays, and its premiums. All throw `NodeError`.
namespace ulam::io::ore {

struct PayDay {
    Date date;
    /// What says so, for messages.
    Node source = {};
};

struct Premium {
    /// What the buyer pays.
    double amount;
    Node currency;
    PayDay paid;
};

/// 1 if the `LongShort` at `path` is long, and −1 if it is short.
double side_at(Elements& data, const char* path);

/// Whether the `Settlement` at `path` is `Physical`.
bool is_delivered(Elements& data, const char* path, bool otherwise);

/// By an option's `PaymentData`. With `is_at_hit`, the payment follows a hit by the same lag.
PayDay option_pay_day(Elements& data, Date expiry, bool is_at_hit = false);
/// By a forward's `SettlementData`. With `fixed_pair`, the lag is by default that pair's spot lag.
PayDay forward_pay_day(Elements& data, Date maturity, const Subject* fixed_pair = nullptr);

/// Gives `trade` the `payment_lag` that takes it from `expiry` to `paid`.
void set_payment_lag(Trade& trade, Date expiry, const PayDay& paid, const Subjects& subjects,
                     std::vector<std::string>& warnings);

/// The premiums directly under `holder` that are due after today.
std::vector<Premium> premiums_to_come(Elements& holder, const Market& market);
/// What follows a trade's id in that of a premium with so many `earlier` ones.
std::string premium_ending(std::size_t earlier);

/// A trade for each of an option's premiums that is due after today. `side` is 1 for the buyer,
/// and −1 for the seller. Each one's `id` is only its ending.
std::vector<Trade> premiums_due(Elements& data, const Subject& subject, double side,
                                const Subjects& subjects);

}  // namespace ulam::io::ore
