#pragma once

#include "models/market/trade_rates.hpp"
#include "models/rates/rate_market.hpp"

/// How random rates add to the variance of a share's or an exchange rate's forward.
namespace ulam::rates {

/// 1 if two names are one driver, −1 if they are a pair and its inverse, and otherwise 0.
int likeness(const Market& market, std::string_view one, std::string_view other);

/// The correlation that the market's `correlations` give two drivers, if any. A pair may be spelt
/// in any way, and the inverse of one has the opposite sign.
std::optional<double> driver_correlation(const Market& market, std::string_view one,
                                         std::string_view other);

/// Throws `FieldError` unless this is between two of the market's drivers, and no other entry is.
void check(const DriverCorrelation& correlation, const Market& market);

/// A spot with the short rates that move its forward: that of the currency that it is quoted in
/// and, for an exchange rate, that of its first currency.
class SpotUnderRates {
public:
    /// `base` is empty for a share.
    SpotUnderRates(const Market& market, const RateMarket& rates, std::string_view name,
                   std::string_view quote, std::string_view base);

    /// Each rate's correlation with the spot follows it. A rate without volatilities is sure.
    SpotUnderRates(ShortRate quote, double with_quote, ShortRate base, double with_base,
                   double between_rates)
        : quote_(std::move(quote)),
          base_(std::move(base)),
          with_quote_(with_quote),
          with_base_(with_base),
          between_rates_(between_rates) {}

    [[nodiscard]] bool has_random_rates() const {
        return !quote_.vols.empty() || !base_.vols.empty();
    }

    /// The variance of the logarithm of the spot at `expiry`, under that date's forward measure.
    /// Each of the spot's own `vols` holds until its time, and the last goes on. With `from`, it is
    /// what is still to come then.
    [[nodiscard]] double implied_variance(std::span<const ir::Curve::Node> vols, double expiry,
                                          double from = 0) const;
    /// What that variance gains a year at `time`, beyond the square, for each unit of the spot's
    /// own volatility then.
    [[nodiscard]] double cross_term(double time, double expiry) const;
    /// The spot's own volatilities until each of `times`, at which Europeans have the `implied`
    /// variance. Where the rates alone give more than that, it is as near as can be.
    [[nodiscard]] std::vector<ir::Curve::Node> own_vols(const ir::Curve& implied,
                                                        std::span<const double> times) const;

private:
    ShortRate quote_;
    ShortRate base_;
    double with_quote_ = 0;
    double with_base_ = 0;
    double between_rates_ = 0;
};

/// One of a trade's underlyings under its short rates: today's, or these `models` and correlations.
SpotUnderRates spot_under_rates(const TradeRates& rates, std::size_t asset);
SpotUnderRates spot_under_rates(std::span<const ShortRateState> models, const Matrix& correlation,
                                std::size_t asset, const TradeRates::Link& link);

/// A curve of total variances as volatilities that each hold until their time. The last goes on.
std::vector<ir::Curve::Node> forward_vols(const ir::Curve& variance);

}  // namespace ulam::rates
