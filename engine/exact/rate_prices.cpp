#include "engine/exact/rate_prices.hpp"

#include <algorithm>
#include <map>

#include "engine/exact/rate_bumps.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/market/currencies.hpp"
#include "models/rates/valuation.hpp"

namespace ulam {
namespace {

/// Trades that a thread takes at a time: fewer are not worth a thread.
constexpr std::size_t rate_trades_a_thread = 64;

/// Each trade's values on either side of each bump that reaches it.
class CurveDifferences {
public:
    struct Sides {
        double up = 0;
        double down = 0;
    };

    CurveDifferences(std::span<const RatePosition* const> trades, const rates::RateMarket& market,
                     std::span<const RateBump> bumps, unsigned threads)
        : trades_(trades), values_(bumps.size() * trades.size()) {
        parallel_for(bumps.size(), threads,
                     [&](std::size_t i, unsigned) { fill(market, bumps[i], i); });
    }

    static bool reaches(const RateBump& bump, const rates::CashFlows& trade) {
        return trade.depends_on(bump.currency) && (!bump.is_of_the_model() || trade.has_options());
    }
    [[nodiscard]] Sides at(std::size_t bump, std::size_t trade) const {
        return values_[bump * trades_.size() + trade];
    }

private:
    void fill(const rates::RateMarket& market, const RateBump& bump, std::size_t row) {
        std::vector<std::size_t> reached;
        std::size_t flows = 0;
        rates::Day last = 0;
        for (std::size_t i = 0; i < trades_.size(); ++i) {
            if (!reaches(bump, trades_[i]->flows)) continue;
            reached.push_back(i);
            flows += trades_[i]->flows.flow_count();
            last = std::max(last, trades_[i]->flows.last_day());
        }
        const std::span<Sides> values = std::span(values_).subspan(row * trades_.size());
        for (const int side : {1, -1}) {
            if (reached.empty()) break;
            double Sides::*const member = side > 0 ? &Sides::up : &Sides::down;
            try {
                rates::RateMarket moved = bump.applied(market, side);
                moved.tabulate(last, 2 * flows);
                for (const std::size_t i : reached)
                    values[i].*member = value_of(trades_[i]->flows, moved);
            } catch (const FieldError&) {
                for (const std::size_t i : reached) values[i].*member = NAN;
            }
        }
    }

    std::span<const RatePosition* const> trades_;
    std::vector<Sides> values_;
};

}  // namespace

Price price_of(const rates::CashFlows& trade, const rates::RateMarket& market) {
    const auto& currency = market.currencies()[trade.currency];
    Price price = {.value = value_of(trade, market) + 0.0,
                   .warnings = trade.warnings,
                   .currency = currency.name,
                   .fx = currency.fx,
                   .exact_method = "formula"};
    require(std::isfinite(price.value), "price", "overflows on these curves");
    if (trade.right && trade.right->exercises.size() > 1) {
        // The quadrature errs by at most about a fifth of this.
        constexpr double quadrature_bound = 1e-6;
        price.exact_method = "quadrature";
        price.step_bias = quadrature_bound * std::abs(price.value);
    }
    return price;
}

std::vector<std::size_t> price_on_curves(std::span<const Trade> trades, const MarketIndex& index,
                                         unsigned threads, std::span<Outcome> outcomes) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < trades.size(); ++i) {
        if (is_rate_product(trades[i].terms)) places.push_back(i);
    }
    threads = static_cast<unsigned>(
        std::min<std::size_t>(threads, places.size() / rate_trades_a_thread + 1));
    parallel_for(places.size(), threads, [&](std::size_t i, unsigned) {
        try {
            outcomes[places[i]] = price_of(index.cash_flows(trades[places[i]]), index.rates());
        } catch (const FieldError& error) {
            outcomes[places[i]] = error;
        }
    });
    return places;
}

std::vector<std::vector<GreekEstimate>> greeks_on_curves(
    std::span<const RatePosition* const> trades, const rates::RateMarket& market, Greeks which,
    unsigned threads) {
    std::vector<RateBump> bumps = rate_bumps(market, which != Greeks::usual);
    for (std::size_t i = 0; i < market.currencies().size(); ++i)
        bumps.push_back({{"relative_vega", market.currencies()[i].name},
                         i,
                         {rates::RateMove::Kind::relative_vol, i, 1e-3}});
    const CurveDifferences differences(trades, market, bumps, threads);
    const rates::RateMarket tomorrow = market.moved({}, 1);
    std::vector<std::vector<GreekEstimate>> estimates(trades.size());
    parallel_for(trades.size(), threads, [&](std::size_t place, unsigned) {
        const rates::CashFlows& trade = trades[place]->flows;
        const double value = value_of(trade, market);
        const auto unless_rounding = [rounding = 1e-14 * trade.gross()](double change) {
            return std::abs(change) <= rounding ? 0 : change;
        };
        std::map<SensitivityKey, double> greeks = {
            {{"rho"}, 0}, {{"theta"}, 365 * (value_of(trade, tomorrow) - value)}};
        const std::optional<CurrencyPair> pair = split_pair(trades[place]->pair);
        const auto fx_of = [&](const std::string& code) {
            return market.currencies()[market.place_of_currency(code)].fx;
        };
        const double spot = pair ? fx_of(pair->base) / fx_of(pair->quote) : 0;
        for (std::size_t i = 0; i < bumps.size(); ++i) {
            const RateBump& bump = bumps[i];
            if (!CurveDifferences::reaches(bump, trade)) continue;
            const auto [up, down] = differences.at(i, place);
            const double step = bump.move.size;
            const double slope = unless_rounding(up - down) / (2 * step);
            SensitivityKey key = bump.key;
            if (key.name == "fx_delta") {
                const bool is_own = bump.currency == trade.currency;
                greeks[key] = slope + (is_own ? value : 0);
                if (pair) greeks[{"delta", trades[place]->pair}] = (is_own ? -slope : slope) / spot;
            } else if (key.name == "rho_by_curve") {
                greeks[{"rho"}] += slope;
                if (!key.underlying.empty()) greeks[key] = slope;
                if (which != Greeks::first)
                    greeks[{"rate_gamma", key.underlying}] =
                        unless_rounding(up + down - 2 * value) / (step * step);
            } else if (key.time == 0 || slope != 0) {
                // The pillars of the trade's own discount curve net with those of other products.
                if (key.name == "rho_by_curve_pillar" &&
                    market.currencies()[trade.currency].curve == bump.move.place)
                    key = {.name = "rho_by_pillar", .time = key.time};
                greeks[key] = slope;
            }
        }
        for (const auto& [key, derivative] : greeks) {
            GreekEstimate& estimate = estimates[place].emplace_back(
                GreekEstimate{key, {}, desk_factor(key.name, spot, 0)});
            estimate.means.fill(derivative);
        }
    });
    return estimates;
}

}  // namespace ulam
