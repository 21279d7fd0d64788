#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/exposure/credit.hpp"
#include "models/dates/time.hpp"

namespace ulam::exposure {

/// A netting set's margin agreement. Amounts are in the reporting currency.
struct Collateral {
    /// What the counterparty, and what we, may owe before posting. Infinite for one who never does.
    double threshold = 0;
    double own_threshold = 0;
    /// The minimum transfer amount, which adds to both thresholds.
    double minimum_transfer = 0;
    /// Collateral that is held for us throughout, in a segregated account.
    double independent_amount = 0;
    /// In years, from the last margin call that is met until the trades are closed out.
    double margin_period = 0;
};

struct NettingSet {
    std::string name;
    /// The positions of its trades in the book.
    std::vector<std::size_t> trades = {};
    std::optional<Collateral> collateral = {};
    /// The counterparty's credit. Without it there is no CVA.
    std::optional<Credit> credit = {};
    /// Whose set it is, if that is known.
    std::string counterparty = {};
};

struct Request {
    std::vector<NettingSet> sets;
    /// Our own credit. Without it there is no DVA.
    std::optional<Credit> own_credit = {};
    /// The profile's dates after today. By default, 48 equal steps to a set's last payment, with
    /// at least 24 in the first year, and its maturities.
    std::optional<Schedule> dates = {};
    /// The confidence level of PFE.
    double confidence = 0.95;
    /// The correlation of each pair of underlyings that neither the market nor a trade gives.
    std::optional<double> correlation = {};
};

}  // namespace ulam::exposure
