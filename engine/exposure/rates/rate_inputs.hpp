#pragma once

#include "models/rates/rate_market.hpp"
#include "models/trade/market_index.hpp"

namespace ulam::exposure {

/// All of a market that the exposure of rate products depends on.
struct RateInputs {
    /// Of a currency's price in the reporting one.
    struct FxVol {
        ir::Curve variance;
        /// It is the spot's own, and not that of Europeans, which has the rates' variance too.
        bool is_own;
    };

    /// Throws `FieldError`.
    explicit RateInputs(const MarketIndex& index);

    /// The name of the price of the currency at `place` in the reporting one.
    [[nodiscard]] std::string pair_of(std::size_t place) const;
    /// Those of its short rate and of that price, where they are random.
    [[nodiscard]] std::vector<std::string> drivers_of(std::size_t place) const;

    rates::RateMarket curves;
    /// The currencies and the correlations alone.
    Market drivers;
    /// For each currency of `curves`.
    std::vector<std::optional<FxVol>> fx_vols;
    /// A cross whose own volatility is not the one that its legs give it.
    struct Cross {
        std::array<std::string, 2> legs;
        std::string warning;
    };
    std::vector<Cross> odd_crosses;
};

}  // namespace ulam::exposure
