#include "models/joint/rate_coupling.hpp"

#include <algorithm>

#include "models/market/trade_rates.hpp"

namespace ulam {
namespace {

/// Keeps the derivative of a root finite.
constexpr double least_variance = 1e-20;

Value lane_of(const Value& value, std::size_t lane) {
    return value.width() == 1 ? value : slice(value, static_cast<int>(lane), 1);
}

Value choose(const Value& flags, const Value& if_set, const Value& otherwise) {
    if (const std::optional<double> all = flags.constant()) return *all != 0 ? if_set : otherwise;
    return select({flags}, if_set, otherwise);
}

}  // namespace

VarianceBudget::VarianceBudget(Recorder& recorder, const ShortRates& rates,
                               std::vector<Value> weights, std::vector<Value> correlations,
                               int lanes)
    : rates_(rates),
      weights_(std::move(weights)),
      correlations_(std::move(correlations)),
      excess_(recorder.state(0, lanes)) {
    for (std::size_t i = 0; i < rates.size(); ++i) {
        covariances_.push_back(recorder.state(0, lanes));
        const ShortRates::Step& one = rates.step(i);
        p_ = p_ + weights_[i] * correlations_[i] * one.of_integral.on_normal;
        q_ = q_ + weights_[i] * 2 * one.loading * covariances_[i];
        for (std::size_t j = 0; j < rates.size(); ++j) {
            const ShortRates::Step& other = rates.step(j);
            const Value weight = weights_[i] * weights_[j];
            q_ = q_ + (weight * one.loading * other.loading * rates.covariance(i, j) +
                       weight * rates.covariance(i, one.of_integral, j, other.of_integral));
        }
    }
}

Value VarianceBudget::spend(const Value& variance) {
    const Value left = variance - excess_ - q_;
    const Value deviation = max(sqrt(max(p_ * p_ + left, least_variance)) - p_, 0);
    excess_ = deviation * (deviation + 2 * p_) - left;
    return deviation;
}

Value VarianceBudget::own_vol(const Value& vol, const Value& length) const {
    // A scheme divides by the volatility, so a twentieth of it is always left.
    constexpr double least_share = 0.05 * 0.05;
    const Value pace = 1 / max(length, 1e-12);
    const Value square = vol * vol;
    const Value root =
        sqrt(max(square + (p_ * p_ * pace - pace * q_), least_share * square + least_variance));
    return max(root - p_ * sqrt(pace), 0);
}

void VarianceBudget::advance(const Value& deviation, const Value& growth) {
    for (std::size_t i = 0; i < rates_.size(); ++i) {
        const ShortRates::Step& one = rates_.step(i);
        Value next = one.decay * (growth * covariances_[i] + covariances_[i]) +
                     correlations_[i] * one.of_state.on_normal * deviation;
        for (std::size_t j = 0; j < rates_.size(); ++j) {
            const ShortRates::Step& other = rates_.step(j);
            next = next + (weights_[j] * one.decay * other.loading * rates_.covariance(i, j) +
                           weights_[j] * rates_.covariance(i, one.of_state, j, other.of_integral));
        }
        covariances_[i] = next;
    }
}

RateCoupling::RateCoupling(Recorder& recorder, const Market& market, const ShortRates& rates,
                           std::span<const std::size_t> positions, const Value& step_length,
                           std::span<const Value> normals, const Value& spot_normal)
    : recorder_(recorder),
      market_(market),
      rates_(rates),
      positions_(positions),
      step_length_(step_length),
      normals_(normals),
      spot_normal_(spot_normal) {
    const std::vector<TradeRates::Link>& links = market.rates->links;
    is_implied_ = by_lane([&](std::size_t at) { return links[at].is_implied ? 1 : 0; });
    for (int rate = 0; rate < static_cast<int>(rates.size()); ++rate) {
        weights_.push_back(by_lane([&](std::size_t at) {
            return links[at].earned == rate ? 1 : links[at].yielded == rate ? -1 : 0;
        }));
        const int driver = static_cast<int>(links.size()) + rate;
        std::vector<double> lanes;
        for (const std::size_t at : positions)
            lanes.push_back(market.rates->correlation[at][driver]);
        correlations_.push_back(recorder.quotes(lanes, [&](std::size_t lane) {
            return ir::Label{ir::Label::Source::correlation, static_cast<int>(positions[lane]),
                             driver};
        }));
    }
}

Value RateCoupling::by_lane(const std::function<double(std::size_t)>& number) const {
    std::vector<double> lanes(positions_.size());
    std::ranges::transform(positions_, lanes.begin(), number);
    return std::ranges::count(lanes, lanes.front()) == std::ssize(lanes) ? Value(lanes.front())
                                                                         : recorder_.quotes(lanes);
}

VarianceBudget& RateCoupling::budget(const Value& scale) {
    if (budget_) return *budget_;
    std::vector<Value> scaled;
    for (const Value& correlation : correlations_) scaled.push_back(scale * correlation);
    return budget_.emplace(recorder_, rates_, weights_, std::move(scaled),
                           static_cast<int>(positions_.size()));
}

Value RateCoupling::apart_from_rates(const Value& draw, const Value& offset) {
    // Gram and Schmidt's method makes independent units of what the spot leaves of the rates'
    // normals. The result must have a covariance of offset·ρ with each of those remainders.
    std::vector<std::vector<Value>> lower(rates_.size());
    std::vector<Value> units;
    std::vector<Value> loadings;
    Value result = 0;
    Value left = 1;
    for (std::size_t i = 0; i < rates_.size(); ++i) {
        Value unit = normals_[i] - correlations_[i] * spot_normal_;
        Value loading = offset * correlations_[i];
        for (std::size_t j = 0; j <= i; ++j) {
            Value entry = rates_.correlation(i, j) - correlations_[i] * correlations_[j];
            for (std::size_t k = 0; k < j; ++k) entry = entry - lower[i][k] * lower[j][k];
            lower[i].push_back(j == i ? sqrt(max(entry, 1e-8)) : entry / lower[j][j]);
            if (j == i) break;
            unit = unit - lower[i][j] * units[j];
            loading = loading - lower[i][j] * loadings[j];
        }
        units.push_back(1 / lower[i][i] * unit);
        loadings.push_back(loading / lower[i][i]);
        result = loadings[i] * units[i] + result;
        left = left - loadings[i] * loadings[i];
    }
    return sqrt(max(left, least_variance)) * draw + result;
}

Value RateCoupling::own_vol(const Value& vol) { return budget().own_vol(vol, step_length_); }

void RateCoupling::adjust(Evolution& evolution) {
    if (!evolution.linear) {
        // The derivative of the shock in the log spot, from that of its variance. The step's
        // variance is the mean along its bridge, which the shock itself has moved.
        const Value variance = evolution.variance + least_variance;
        const Value at_start =
            max(variance - 0.5 * evolution.skew * evolution.shock, 0.25 * variance);
        const Value growth = evolution.skew * (0.5 * evolution.shock / at_start - 0.25);
        deviation_ = sqrt(variance);
        return budget().advance(deviation_, max(min(growth, 0.5), -0.5));
    }
    // Only the part of the shock along its linear direction is free to change.
    const auto& [other, offset] = *evolution.linear;
    const Value scale = sqrt(1 + offset * offset);
    const Value variance = 1 / (scale * scale) * evolution.variance;
    const Value before = sqrt(variance + least_variance);
    deviation_ = choose(is_implied_, budget(scale).spend(variance), before);
    budget().advance(deviation_);
    if (is_implied_.constant() == 0.0) return;
    const Value more = (deviation_ - before) * (deviation_ + before);
    const Value normal = 1 / scale * spot_normal_ + offset / scale * other;
    evolution.shock = evolution.shock + ((deviation_ - before) * normal - 0.5 * more);
    evolution.variance = max(evolution.variance + more, 0);
}

Value RateCoupling::fx_deviation(const Value& implied) {
    const TradeRates& rates = *market_.rates;
    std::vector<Value> weights;
    std::vector<Value> correlations;
    for (int rate = 0; rate < static_cast<int>(rates_.size()); ++rate) {
        weights.push_back(by_lane([&](std::size_t at) {
            if (rates.links[at].fx_correlations.empty()) return 0;
            return rate == rates.numeraire ? 1 : rate == rates.links[at].earned ? -1 : 0;
        }));
        correlations.push_back(by_lane([&](std::size_t at) {
            const std::vector<double>& all = rates.links[at].fx_correlations;
            return all.empty() ? 0 : all[rate];
        }));
    }
    fx_budget_.emplace(recorder_, rates_, std::move(weights), std::move(correlations),
                       static_cast<int>(positions_.size()));
    if (market_.volatilities == Volatilities::instantaneous) return fx_deviation_ = implied;
    fx_deviation_ = fx_budget_->spend(implied * implied);
    fx_budget_->advance(fx_deviation_);
    return fx_deviation_;
}

Value RateCoupling::growth(std::span<const Value> gains) const {
    Value sum = 0;
    for (std::size_t i = 0; i < gains.size(); ++i) sum = weights_[i] * gains[i] + sum;
    return sum;
}

std::optional<Value> RateCoupling::quanto_shift(int rate, bool from_quantos) const {
    for (std::size_t lane = 0; lane < positions_.size(); ++lane) {
        const TradeRates::Link& link = market_.rates->links[positions_[lane]];
        const bool is_quanto = !link.fx_correlations.empty();
        if (is_quanto != from_quantos || (link.earned != rate && link.yielded != rate)) continue;
        const Value own = lane_of(budget_->with_normal(rate, deviation_), lane);
        // An exchange rate is the price of the currency that it yields, in the one that it earns.
        if (!is_quanto) return link.yielded == rate ? own : -own;
        const Value converted = lane_of(fx_budget_->with_normal(rate, fx_deviation_), lane);
        return link.yielded == rate ? own + converted : converted;
    }
    return std::nullopt;
}

}  // namespace ulam
