#include "models/market/trade_rates.hpp"

#include <algorithm>

namespace ulam {
namespace {

using Kind = FactorKind;

/// Whether a move is that of the zero rates of the short rate at `place`. A foreign currency's
/// comes once for each underlying that feels it, so only the first one's counts.
bool moves_curve_of(const TradeRates& rates, int place, const FactorMove& move) {
    if (place == rates.numeraire) return move.kind == Kind::rate && move.asset < 0;
    const auto first = std::ranges::find_if(rates.links, [&](const TradeRates::Link& link) {
        return link.earned == place || link.yielded == place;
    });
    return first != rates.links.end() && move.asset == first - rates.links.begin() &&
           move.kind == (first->earned == place ? Kind::rate : Kind::dividend_yield);
}

}  // namespace

ir::Curve ShortRateState::integrated_vol() const {
    ir::Curve curve = {ir::Curve::Kind::rate, vols};
    double integral = 0;
    double before = 0;
    for (ir::Curve::Node& node : curve.nodes) {
        integral += node.quote * (node.time - before);
        before = node.time;
        node.quote = integral / node.time;
    }
    return curve;
}

bool has_random_rates(const Market& market) {
    return market.rates && !market.rates->short_rates.empty() && !market.rates->added_variance;
}

Matrix joint_correlation(const Market& market) {
    if (!market.rates || market.rates->short_rates.empty()) return market.correlation;
    Matrix result = market.rates->correlation;
    for (std::size_t i = 0; i < market.correlation.size(); ++i)
        std::ranges::copy(market.correlation[i], result[i].begin());
    return result;
}

void move_trade_rates(const MarketState& market, const Shift& by, MarketState& moved) {
    const TradeRates& rates = *market.rates;
    for (const FactorMove& move : by.moves) {
        for (int place = 0; place < std::ssize(moved.projections); ++place) {
            if (move.kind == Kind::rate ? move.asset >= 0
                                        : move.kind != Kind::projection || move.other != place)
                continue;
            for (ir::Curve::Node& node : moved.projections[place].nodes)
                node.quote += move.size * move.tenor(node.time);
        }
    }
    for (int place = 0; place < std::ssize(moved.short_rates); ++place) {
        std::vector<FactorMove> own;
        for (FactorMove move : by.moves) {
            if (move.size == 0) continue;
            if (moves_curve_of(rates, place, move)) {
                move.kind = Kind::rate;
                own.push_back(move);
            } else if (move.kind >= Kind::normal_vol && move.other == place) {
                own.push_back(move);
            }
        }
        if (!own.empty()) moved.short_rates[place] = rates.short_rates[place].moved(own);
    }
    if (!rates.added_variance || std::ranges::none_of(by.moves, [](const FactorMove& move) {
            return move.kind >= Kind::normal_vol || move.kind == Kind::correlation ||
                   move.kind == Kind::rate || move.kind == Kind::dividend_yield;
        }))
        return;
    for (AssetState::Volatility& one : moved.assets.front().volatilities) {
        for (ir::Curve::Node& node : one.curve.nodes) {
            const double more =
                rates.added_variance(moved, node.time) - rates.added_variance(market, node.time);
            if (more != 0)
                node.quote = std::sqrt(std::max(node.quote * node.quote + more / node.time, 0.0));
        }
    }
}

double short_rate_deviation(const Market& market, double years) {
    if (!has_random_rates(market) || years <= 0) return 0;
    double highest = 0;
    for (const TradeRates::ShortRate& rate : market.rates->short_rates) {
        const double speed = 2 * rate.today.mean_reversion;
        const double span = speed == 0 ? years : -std::expm1(-speed * years) / speed;
        highest =
            std::max(highest, rate.today.integrated_vol().at(years) / years * std::sqrt(span));
    }
    return highest;
}

}  // namespace ulam
