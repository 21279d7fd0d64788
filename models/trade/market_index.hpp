#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "models/market.hpp"
#include "models/trade/trade.hpp"

namespace ulam {

namespace rates {
class RateMarket;
struct CashFlows;
}  // namespace rates

/// A trade as it stands today, with its own part of the market.
struct Position {
    /// The trade's terms. For a built-in product, all that is past has been worked into them.
    Terms terms;
    Market market;
    /// The price of the trade's currency in the book's.
    double fx = 1;
    std::vector<std::string> warnings = {};
};

/// Gives each trade its own part of a market, which must outlive the index.
class MarketIndex {
public:
    /// Throws `InputError` if two underlyings have one name.
    explicit MarketIndex(const Market& market);

    /// What a Greek does to the market.
    struct Move {
        /// If set, these take the place of the market's curves and short rates.
        std::shared_ptr<const rates::RateMarket> curves;
        /// If set, it is called on each trade's own market, once that is in years and Actual/365.
        std::function<void(Market&)> own;
    };
    /// An index for trades that are valued on their paths, and not just today. So they keep their
    /// random rates even where their prices do not depend on those.
    [[nodiscard]] MarketIndex for_paths(Move move = {}) const;

    /// A checked market with a rate, the trade's underlyings in the trade's order, and their
    /// correlations, after the trade's own quotes are applied. Its rate is of the trade's currency,
    /// its times are years and its rates Actual/365. Checks the trade too. Throws `FieldError`, as
    /// for a rate product.
    [[nodiscard]] Market market_of(const Trade& trade) const;
    /// The trade as it stands today, which the engine and the reference price. Throws `FieldError`.
    [[nodiscard]] Position resolve(const Trade& trade) const;

    /// Gives a trade's own market the short rates of its currency and of its underlyings'.
    /// `market_of` does so itself, unless the trade is worth the same under sure rates. Throws
    /// `FieldError`.
    void add_short_rates(Market& own) const;

    /// The payments that are left of a rate product. With `since`, also those from that day on.
    /// Checks the trade too. Throws `FieldError`.
    [[nodiscard]] rates::CashFlows cash_flows(const Trade& trade,
                                              std::optional<Date> since = {}) const;
    /// The market's curves, which are built on first use. Throws `FieldError`.
    [[nodiscard]] const rates::RateMarket& rates() const;
    /// The volatility that the currencies' `fx_vol` give a pair, if they do. Throws `FieldError`.
    [[nodiscard]] std::optional<TermStructure> fx_vol_of(std::string_view pair) const;

    [[nodiscard]] const Market& market() const { return market_; }
    /// The underlying of this name, or null if the market lacks it.
    [[nodiscard]] const Underlying* find(std::string_view name) const;

private:
    /// A currency's zero rates, in the market's day count.
    [[nodiscard]] TermStructure rate_of(const std::string& currency) const;
    void pay_in(const std::string& currency, Underlying& underlying) const;
    [[nodiscard]] DateRules date_rules_of(const Trade& trade,
                                          const std::vector<Underlying>& underlyings) const;
    [[nodiscard]] Underlying underlying_of(const Trade& trade, const std::string& name,
                                           std::size_t position) const;
    [[nodiscard]] Matrix correlation_of(const Trade& trade,
                                        const std::vector<std::string>& names) const;

    /// Gives a trade's own market what it needs of `TradeRates`.
    void add_rates(const Trade& trade, Market& own) const;

    struct LazyRates;

    const Market& market_;
    std::shared_ptr<LazyRates> rates_;
    bool is_for_paths_ = false;
    std::function<void(Market&)> move_;
    std::unordered_map<std::string_view, std::size_t> positions_;
};

}  // namespace ulam
