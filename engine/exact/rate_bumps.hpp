#pragma once

#include "engine/job/sensitivity.hpp"
#include "models/rates/rate_market.hpp"

namespace ulam {

/// One input of a `RateMarket`, and a step for its central difference.
struct RateBump {
    SensitivityKey key;
    std::size_t currency;
    rates::RateMove move;

    [[nodiscard]] bool is_of_the_model() const {
        return move.kind == rates::RateMove::Kind::vol ||
               move.kind == rates::RateMove::Kind::relative_vol ||
               move.kind == rates::RateMove::Kind::mean_reversion;
    }
    /// The market a step up, for a `side` of 1, or down. Throws `FieldError`.
    [[nodiscard]] rates::RateMarket applied(const rates::RateMarket& market, int side) const;
};

/// For each currency: all its curves at once, each par quote, its volatility and its price. With
/// `in_full`, also each zero rate, each volatility and the mean reversion.
std::vector<RateBump> rate_bumps(const rates::RateMarket& market, bool in_full);

}  // namespace ulam
