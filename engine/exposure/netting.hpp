#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/exposure/credit.hpp"
#include "models/base/words.hpp"
#include "models/dates/time.hpp"

namespace ulam::exposure {

/// What collateral does about the trades' payments within the margin period.
enum class MarginPayments : std::uint8_t {
    netted,  ///< it moves with them, so they add no exposure
    paid,    ///< it stays as it was called, so a payment of ours is at risk until the next call
};

constexpr Words<MarginPayments, 2> words(MarginPayments /*tag*/) {
    return {{{"netted", MarginPayments::netted}, {"paid", MarginPayments::paid}}};
}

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
    MarginPayments payments = MarginPayments::netted;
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
    /// at least 24 in the first year, its maturities and its rate products' largest payments.
    std::optional<Schedule> dates = {};
    /// The confidence level of PFE.
    double confidence = 0.95;
    /// The correlation of each pair of underlyings that neither the market nor a trade gives.
    std::optional<double> correlation = {};
    /// What we pay and earn above the rate that discounts. Without it there is no FCA or FBA.
    std::optional<double> funding_spread = {};
    /// Whether the sensitivities of CVA are wanted.
    bool greeks = false;
};

}  // namespace ulam::exposure
