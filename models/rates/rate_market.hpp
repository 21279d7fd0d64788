#pragma once

#include <memory>
#include <span>

#include "models/market/shift.hpp"
#include "models/rates/quoted_swaps.hpp"
#include "models/rates/short_rate.hpp"

namespace ulam::rates {

/// A move of one part of a `RateMarket`.
struct RateMove {
    enum class Kind : std::uint8_t {
        zero_rates,    ///< all the curves of the currency at `place`, plus `size`
        quotes,        ///< the par quotes or zero rates of the curve at `place`, plus `size`
        vol,           ///< a currency's swaption volatilities, or else its σ, plus `size`
        relative_vol,  ///< the same, times 1 + `size`
        mean_reversion,
        fx,  ///< the price of a currency, times 1 + `size`
    };

    Kind kind;
    std::size_t place;
    double size = 0;
    /// The move's weights by the time of each pillar.
    Hat tenor = {};
};

/// A market's curves, bootstrapped, and its short rates, fitted. Cheap to copy until it is
/// tabulated.
class RateMarket {
public:
    struct Curve {
        /// A currency's curve that has no name of its own has the currency's.
        std::string name;
        std::size_t currency;
        DiscountCurve factors = {};
        /// Null for a curve of zero rates. Otherwise, these have an entry for each of its pillars.
        std::shared_ptr<const std::vector<QuotedSwap>> instruments = {};
        std::vector<double> par_rates = {};
    };

    struct CurrencyState {
        std::string name;
        /// Its price in the reporting currency.
        double fx = 1;
        /// The curve that discounts it, if it has one.
        std::optional<std::size_t> curve = {};
        ShortRate model = {};
        /// Null unless the model is fitted. Otherwise, these have an entry for each of its σ.
        std::shared_ptr<const std::vector<QuotedSwaption>> swaptions = {};
        std::vector<double> normal_vols = {};
        std::string swaption_index = {};
    };

    /// Throws `FieldError`, which names the field of the market.
    explicit RateMarket(const Market& market);

    /// The market after these moves, and then so many days. Throws `FieldError`.
    [[nodiscard]] RateMarket moved(std::span<const RateMove> moves, Day days = 0) const;
    /// Makes discount factors until `last` look-ups, if that repays `lookups` of them.
    void tabulate(Day last, std::size_t lookups);

    /// These throw `FieldError` if the market lacks what they look for.
    [[nodiscard]] Date today() const;
    [[nodiscard]] const RateIndex& index(std::string_view name, std::string_view field) const;
    [[nodiscard]] std::size_t place_of_currency(std::string_view code) const;
    /// A leg with no flows yet, in the index's currency and on its curve.
    [[nodiscard]] Leg leg_on(const RateIndex& index) const;

    [[nodiscard]] std::optional<std::size_t> find_currency(std::string_view code) const;
    [[nodiscard]] std::optional<std::size_t> find_curve(std::string_view name) const;
    /// The reporting currency comes first.
    [[nodiscard]] const std::vector<CurrencyState>& currencies() const { return currencies_; }
    [[nodiscard]] const std::vector<Curve>& curves() const { return curves_; }
    [[nodiscard]] const DiscountCurve& discount(std::size_t currency) const {
        return curves_[currencies_[currency].curve.value()].factors;
    }
    /// A curve's pillars, in years.
    [[nodiscard]] TermStructure zero_rates(std::size_t curve) const;
    /// Days that have passed since `today`. What was paid meanwhile counts in full.
    [[nodiscard]] Day elapsed() const { return elapsed_; }

private:
    void add_currency(const Market& market, const Currency& currency);
    void add_named_curve(const NamedCurve& given, const Market& market);
    void take_quotes(const NamedCurve& given, Curve& curve) const;
    void take_model(const HullWhite& given, std::size_t currency);
    void bootstrap_curves_of(std::size_t currency);
    void fit_model_of(std::size_t currency, bool must_fit);
    void move_vols(const RateMove& move);
    /// The market that the same quotes make so many days later.
    [[nodiscard]] RateMarket quoted_later(Day days) const;
    /// Lets days pass. `later` is the market then.
    void pass(Day days, const RateMarket& later);

    std::optional<Date> today_;
    std::shared_ptr<const std::vector<RateIndex>> indices_;
    std::vector<CurrencyState> currencies_;
    std::vector<Curve> curves_;
    Day elapsed_ = 0;
};

}  // namespace ulam::rates
