#pragma once

#include "engine/greeks/estimate.hpp"
#include "models/trade/market_index.hpp"

namespace ulam {

/// Takes the sensitivities of options on shares and pairs from zero rates to par quotes, so that
/// they net with those of rate products.
class QuoteGreeks {
public:
    /// Whether some currency is discounted on a curve of par quotes.
    static bool applies_to(const Market& market);

    /// Throws `FieldError`.
    explicit QuoteGreeks(const MarketIndex& index);

    /// Adds `rho_by_quote` to a trade's estimates, if they say where on each curve its risk lies.
    /// They do for a payoff on one date, and otherwise only with those by pillar. `own` is its
    /// market.
    void add(const Trade& trade, const Market& own, std::vector<GreekEstimate>& estimates) const;

private:
    /// The derivative of one curve's zero rates in one quote. A curve that discounts goes by its
    /// currency's name.
    struct Slope {
        SensitivityKey key;
        std::string curve;
        ir::Curve zero_rates;
    };

    /// Those of one quote are together.
    std::vector<Slope> slopes_;
};

}  // namespace ulam
