#pragma once

#include "engine/exposure/dates.hpp"
#include "engine/exposure/rates/rate_inputs.hpp"
#include "engine/exposure/results.hpp"

namespace ulam::exposure {

/// A trade of a netting set, as payments on curves.
struct RateMember {
    /// A European on a currency pair, which pays the sum of its two legs' one flow each, if that is
    /// positive on the day of expiry.
    struct FxOption {
        rates::Day expiry;
        /// Its implied variance, and that over the variance of its pair's paths.
        double variance;
        double variance_ratio = 1;
    };

    /// The trade's position in the book.
    std::size_t index;
    double quantity;
    rates::CashFlows flows;
    std::optional<FxOption> option = {};
};

/// The trades of a netting set that are valued on simulated curves.
struct RateSet {
    /// The set's position in the request.
    std::size_t place;
    std::vector<RateMember> members = {};
    /// The positions in the book of its other trades.
    std::vector<std::size_t> others = {};

    /// The places of its currencies among the curves', rising from the reporting one.
    [[nodiscard]] std::vector<std::size_t> currencies() const;
    [[nodiscard]] bool has_rights() const;
    [[nodiscard]] bool has_rights_in(std::size_t currency) const;
    [[nodiscard]] bool has_random_rates(const rates::RateMarket& curves) const;
    /// When each trade ends, in years.
    [[nodiscard]] std::vector<double> maturities() const;
    [[nodiscard]] Lives lives(const Request& request, const rates::RateMarket& curves) const;
};

/// The request's sets, split. Rate products are members, and beside them so as a rule are forwards
/// and Europeans on currency pairs. Sets each member's outcome, and makes the `inputs` if there is
/// any.
std::vector<RateSet> rate_sets_of(const Request& request, std::span<const Trade> trades,
                                  const MarketIndex& index, unsigned threads,
                                  std::optional<RateInputs>& inputs,
                                  std::span<TradeOutcome> outcomes);

}  // namespace ulam::exposure
