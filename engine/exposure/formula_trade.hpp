#pragma once

#include "engine/exposure/net_rows.hpp"
#include "models/curves/forward_curve.hpp"
#include "models/rates/spot_variance.hpp"
#include "models/trade/market_index.hpp"

namespace ulam::exposure {

/// A trade whose future value is a formula of its spot: a stock or a forward under any model, or a
/// European under Black–Scholes.
class FormulaTrade {
public:
    /// Nothing for any other kind of trade, nor under a quanto or before a cash dividend. Under
    /// random rates, nor for one on a future or with a long payment lag.
    static std::optional<FormulaTrade> of(const Position& position);

    /// The discounted value: sign·(asset·exp(log return) − cash), floored at 0 after `variance` for
    /// an option.
    struct Formula {
        double weight;
        double sign;
        double asset;
        double cash;
        std::optional<double> variance;
        /// See `rows::Formula`.
        double asset_loading = 0;
        double cash_loading = 0;

        [[nodiscard]] double operator()(double log_return) const;
    };
    /// The formula at `time`. After the expiry, it takes the log return at the expiry.
    [[nodiscard]] Formula at(double time, double scale) const;

    /// The times of expiry and of payment, in years. Infinite for a stock.
    double expiry = HUGE_VAL;
    double paid = HUGE_VAL;
    Weight weight;

    /// Whether a value or a margin call depends on the spot at its expiry.
    [[nodiscard]] bool needs_expiry(const Dates& dates) const;

private:
    explicit FormulaTrade(const Position& position);

    void take_rates(const TradeRates& all);

    ForwardCurve forward_;
    ir::Curve rate_;
    double sign_ = 1;
    double strike_ = 0;
    std::optional<ir::Curve> variance_;
    /// Under random rates, a formula exchanges two bonds, as Margrabe's does.
    struct Rates {
        rates::SpotUnderRates spot;
        rates::ShortRate of_asset;
        rates::ShortRate of_cash;
        std::vector<ir::Curve::Node> own_vols;
    };
    std::optional<Rates> rates_;
};

}  // namespace ulam::exposure
