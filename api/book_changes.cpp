#include "api/book_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/market/currencies.hpp"
#include "models/trade/template_key.hpp"
#include "models/trade/today.hpp"

namespace ulam {
namespace {

/// What exercise of one unit pays at a spot. Nothing unless the trade is a plain option.
std::optional<double> intrinsic_value(const Terms& terms, double spot) {
    return std::visit(
        [&]<class Product>(const Product& option) -> std::optional<double> {
            if constexpr (std::is_same_v<Product, European> || std::is_same_v<Product, American> ||
                          std::is_same_v<Product, Bermudan>)
                return std::max(sign_of(option.option) * (spot - option.strike), 0.0);
            return std::nullopt;
        },
        terms);
}

/// Works out the pairs' P&L. Prices are of one unit, in the book's currency on the second market.
class Dealing {
public:
    Dealing(const Attribution& held, std::span<const Trade> first, const Market& from,
            const Market& to)
        : held_(held), first_(first), from_(from), to_(to), index_(to) {}

    /// Whether the second book has terms that the first has no value for.
    [[nodiscard]] bool needs_a_price(const TradePair& pair) const {
        if (!pair.after || pair.after->quantity == 0 || pair.is_exercised) return false;
        return !pair.before || first_[*pair.before].quantity == 0 ||
               !have_same_terms(first_[*pair.before], *pair.after);
    }

    /// `repriced` is null unless the pair `needs_a_price`. Throws `FieldError`.
    [[nodiscard]] TradePnl pnl_of(const TradePair& pair, const Price* repriced) const {
        if (!pair.before || first_[*pair.before].quantity == 0) return of_new(pair, repriced);
        if (const auto* error = std::get_if<FieldError>(&held_.base.trades[*pair.before]))
            throw FieldError(*error);
        TradePnl result = pnl_of_holding(held_, first_, *pair.before);
        const Trade& trade = first_[*pair.before];
        if (!pair.after || pair.after->quantity == 0 || pair.is_exercised) {
            close(pair, result);
        } else if (repriced || pair.after->quantity != trade.quantity) {
            amend(pair, repriced, result);
        } else if (const std::optional<double> years = years_left(trade);
                   years && *years > same_time && has_expired(trade)) {
            move_whole_to(pays_at_exercise(trade, result) ? Change::exercised : Change::ended,
                          result);
        }
        return result;
    }

private:
    [[nodiscard]] std::optional<double> years_left(const Trade& trade) const {
        const std::optional<Time> expiry = expiry_of(trade.terms);
        if (!expiry) return std::nullopt;
        return from_.timeline().signed_years(*expiry, "expiry");
    }
    [[nodiscard]] bool has_expired(const Trade& trade) const {
        return years_left(trade).value_or(HUGE_VAL) <= held_.days / 365 + same_time;
    }
    [[nodiscard]] static bool pays_at_exercise(const Trade& trade, const TradePnl& held) {
        return intrinsic_value(trade.terms, 0) &&
               std::abs(held.parts.to_value + held.parts.cash) > rounding_of(held);
    }
    /// What a value of nothing may come out as, since it is the first value plus a change.
    [[nodiscard]] static double rounding_of(const TradePnl& held) {
        return 5 * (held.value_error + held.parts.pnl_error) +
               1e-9 * std::abs(held.parts.from_value);
    }

    static void move_whole_to(Change change, TradePnl& result) {
        PnlParts& parts = result.parts;
        parts.pnl = parts.to_value + parts.cash - parts.from_value;
        parts.parts = {};
        parts.residual_means = {};
        parts.residual_error = 0;
        result.change = change;
        result.by_change[static_cast<std::size_t>(change)] = parts.pnl;
    }

    /// The price of a deal: the book's, or else `value` with a warning.
    static double dealt_at(const TradePair& pair, double fx, double value, std::string_view deal,
                           TradePnl& result) {
        if (pair.price) return *pair.price * fx;
        result.warnings.push_back(fmt::format(
            "{} with no new trade_price, so that is taken to be its value on the second market, "
            "{:.6g}",
            deal, value / fx));
        return value;
    }

    static TradePnl of_new(const TradePair& pair, const Price* price) {
        TradePnl result;
        // A row of no quantity that was not there before, or is there no more.
        if (!price) {
            require(!pair.is_exercised, "status", "is exercised, but the first book holds none");
            return result;
        }
        const double quantity = pair.after->quantity;
        const double value = price->fx * price->value;
        result.method = price->method();
        result.warnings = price->warnings;
        result.parts.to_value = quantity * value;
        result.parts.cash = -quantity * dealt_at(pair, price->fx, value, "is new", result) + 0.0;
        result.value_error = std::abs(quantity) * price->fx * price->std_error;
        result.repricing_error = pair.price ? result.value_error : 0;
        move_whole_to(Change::added, result);
        return result;
    }

    void amend(const TradePair& pair, const Price* repriced, TradePnl& result) const {
        const double before = first_[*pair.before].quantity;
        const double after = pair.after->quantity;
        PnlParts& parts = result.parts;
        const double fx = repriced ? repriced->fx : fx_of(pair);
        const double value = repriced ? fx * repriced->value : parts.to_value / before;
        const double cost =
            after == before
                ? 0
                : (after - before) * dealt_at(pair, fx, value, "has another quantity", result);
        const double gain = after * value - cost - parts.to_value;
        const double error =
            repriced ? fx * repriced->std_error : result.value_error / std::abs(before);
        result.repricing_error = repriced ? result.value_error + std::abs(after) * error
                                          : std::abs(after - before) * error;
        result.value_error = std::max(result.value_error, std::abs(after) * error);
        parts.to_value = after * value;
        parts.cash -= cost;
        parts.pnl += gain;
        result.change = Change::amended;
        result.by_change[static_cast<std::size_t>(Change::amended)] = gain + 0.0;
        if (repriced)
            result.warnings.insert(result.warnings.end(), repriced->warnings.begin(),
                                   repriced->warnings.end());
    }

    void close(const TradePair& pair, TradePnl& result) const {
        const Trade& trade = first_[*pair.before];
        PnlParts& parts = result.parts;
        const double fx = fx_of(pair);
        const bool is_worthless = std::abs(parts.to_value) <= rounding_of(result);
        const bool is_over = has_expired(trade) || is_worthless;
        const std::optional<double> intrinsic = is_over || is_on_rates(trade.terms)
                                                    ? std::nullopt
                                                    : intrinsic_value(trade.terms, spot_of(trade));
        // Nobody gives up much time value, so an option that had some was sold.
        constexpr double time_value_share = 0.01;
        const bool may_be_exercised =
            std::holds_alternative<American>(trade.terms) && !pair.after &&
            parts.to_value / (trade.quantity * fx) < (1 + time_value_share) * intrinsic.value_or(0);
        const bool is_exercised =
            pair.is_exercised || (is_over ? pays_at_exercise(trade, result) : may_be_exercised);
        double proceeds = is_worthless ? 0 : parts.to_value;
        if (pair.price) {
            proceeds = trade.quantity * *pair.price * fx;
        } else if (is_exercised && !is_over) {
            require(intrinsic.has_value(), "trade_price",
                    "is missing: it is what the exercise of one unit paid");
            proceeds = trade.quantity * *intrinsic * fx;
            if (!pair.is_exercised) {
                result.warnings.push_back(fmt::format(
                    "is gone with no time value, so it is taken to be exercised for {:.6g}: if it "
                    "was sold, keep its row with a quantity of 0 and a trade_price",
                    *intrinsic));
            }
        } else if (!is_over) {
            dealt_at(pair, fx, proceeds / trade.quantity, "is closed", result);
        }
        if (pair.price || is_exercised || is_worthless) result.repricing_error = result.value_error;
        parts.cash += proceeds;
        parts.to_value = 0;
        move_whole_to(is_exercised ? Change::exercised : Change::ended, result);
    }

    /// Of its first underlying, on the second market.
    [[nodiscard]] double spot_of(const Trade& trade) const {
        return index_.market_of(trade).underlyings.front().spot;
    }
    [[nodiscard]] double fx_of(const TradePair& pair) const {
        return currency_in(to_, std::get<Price>(held_.base.trades[*pair.before]).currency).fx;
    }

    const Attribution& held_;
    std::span<const Trade> first_;
    const Market& from_;
    const Market& to_;
    MarketIndex index_;
};

}  // namespace

void TradePnl::add(const TradePnl& other) {
    const auto add_all = [](auto& sums, const auto& numbers) {
        std::ranges::transform(sums, numbers, sums.begin(), std::plus());
    };
    for (const auto member :
         {&PnlParts::from_value, &PnlParts::to_value, &PnlParts::cash, &PnlParts::pnl})
        parts.*member += other.parts.*member;
    add_all(parts.parts, other.parts.parts);
    add_all(parts.pnl_means, other.parts.pnl_means);
    add_all(parts.residual_means, other.parts.residual_means);
    add_all(by_change, other.by_change);
    parts.pnl_error = standard_error_of(parts.pnl_means);
    parts.residual_error = standard_error_of(parts.residual_means);
    held_pnl += other.held_pnl;
    value_error += other.value_error;
    repricing_error += other.repricing_error;
}

double TradePnl::pnl_error() const { return std::hypot(parts.pnl_error, repricing_error); }

TradePnl pnl_of_holding(const Attribution& held, std::span<const Trade> first, std::size_t trade) {
    const auto* price = std::get_if<Price>(&held.base.trades[trade]);
    if (!price) return {};
    return {.method = price->method(),
            .parts = held.trades[trade],
            .held_pnl = held.trades[trade].pnl,
            .value_error = std::abs(first[trade].quantity) * price->fx * price->std_error,
            .warnings = price->warnings};
}

std::vector<std::variant<TradePnl, FieldError>> pnl_between_books(
    Engine& engine, const Attribution& held, std::span<const Trade> first,
    std::span<const TradePair> pairs, const Market& from, const Market& to,
    const Settings& settings) {
    const Dealing dealing(held, first, from, to);
    std::vector<Trade> changed;
    for (const TradePair& pair : pairs) {
        if (dealing.needs_a_price(pair)) changed.push_back(*pair.after);
    }
    Settings exact = settings;
    exact.exact = true;
    const std::vector<Outcome> prices = changed.empty()
                                            ? std::vector<Outcome>()
                                            : engine.price(changed, to, exact).valuation.trades;

    std::vector<std::variant<TradePnl, FieldError>> results;
    auto next = prices.begin();
    for (const TradePair& pair : pairs) {
        try {
            const Outcome* repriced = dealing.needs_a_price(pair) ? &*next++ : nullptr;
            if (const auto* error = std::get_if<FieldError>(repriced)) throw FieldError(*error);
            results.emplace_back(dealing.pnl_of(pair, std::get_if<Price>(repriced)));
        } catch (const FieldError& error) {
            results.emplace_back(error);
        }
    }
    return results;
}

}  // namespace ulam
