#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/market/shift.hpp"

namespace ulam {

namespace rates {
class RateMarket;
}

/// What a trade's own market says of rates, beyond the curve that discounts it: the short rates
/// that are random, and the indices that a script reads.
struct TradeRates {
    /// A currency's Hull–White model.
    struct ShortRate {
        std::string currency;
        ShortRateState today;
        /// The model after moves of its volatilities, of its mean reversion and of its currency's
        /// zero rates. One that was fitted to swaptions is fitted again.
        std::function<ShortRateState(std::span<const FactorMove>)> moved;
    };

    /// How the short rates reach one underlying. They are named by their places, and −1 is a rate
    /// that is sure.
    struct Link {
        /// The spot earns the first, and for an exchange rate yields the second.
        int earned = -1;
        int yielded = -1;
        /// Whether its model gives the variance of Europeans, which the rates then have a part in.
        /// If not, it gives the spot's own.
        bool is_implied = true;
        /// For a quanto: each short rate's correlation with the price of the underlying's currency.
        std::vector<double> fx_correlations = {};
    };

    /// A curve other than the trade's own `rate`, which projects the index of its name.
    struct Projection {
        std::string name;
        ir::Curve zero_rates;
    };

    std::vector<ShortRate> short_rates = {};
    /// The place of the trade's own currency, or −1.
    int numeraire = -1;
    /// One for each underlying, if there are short rates.
    std::vector<Link> links = {};
    /// Of the underlyings and then the short rates. That between underlyings is left to the market.
    Matrix correlation = {};
    /// Set for a payoff on one date, whose `vol` has had the rates' variance added so that it needs
    /// no random rates: the variance that they add by a time, in a moved market.
    std::function<double(const MarketState&, double time)> added_variance = nullptr;
    /// A bound on how far the paths miss the prices of Europeans, as a share of the spot.
    double misfit = 0;

    /// For a script that reads rates: the market's indices, and the curves of those that it reads.
    std::shared_ptr<const rates::RateMarket> indices = {};
    std::vector<Projection> projections = {};
};

/// The correlations of the underlyings and then the short rates, in a trade's own market.
Matrix joint_correlation(const Market& market);

/// The part of `shift` that moves short rates and projection curves. Time has not yet passed.
void move_trade_rates(const MarketState& market, const Shift& by, MarketState& moved);

/// The standard deviation of the most uncertain short rate after `years`, or 0 if all are sure.
double short_rate_deviation(const Market& market, double years);

}  // namespace ulam
