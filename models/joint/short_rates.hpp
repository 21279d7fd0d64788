#pragma once

#include <vector>

#include "models/joint/clock.hpp"

namespace ulam {

struct TradeRates;

/// The Hull–White short rates of a trade's currencies, under the measure of its own currency's bank
/// account. They are counted as in `TradeRates`.
///
/// Each is r(t) = f(0, t) + x(t), as in Andersen and Piterbarg (Interest Rate Modeling, 10.1):
/// dx = (y − a·x) dt + σ dW and dy = (σ² − 2a·y) dt. A step of x and of its integral is exact, and
/// needs no more than the step's own σ, so that derivatives in σ and in time come with the adjoint.
class ShortRates {
public:
    /// A step's noise in x or in its integral, as loadings on the normal of the Brownian increment
    /// and on that of the remainder.
    struct Noise {
        Value on_normal;
        Value on_remainder;
    };

    /// One rate's step.
    struct Step {
        /// exp(−a·h) and B(h), for a step of length h.
        Value decay;
        Value loading;
        Noise of_state;
        Noise of_integral;
    };

    ShortRates(Recorder& recorder, const TradeRates& rates, std::size_t assets, const Clock& clock);

    [[nodiscard]] std::size_t size() const { return rates_.size(); }

    /// x and y. As all that follows, they are those of the event that reads them, and in the step
    /// those of its start.
    [[nodiscard]] const Value& state(std::size_t rate) const { return rates_[rate].x; }
    [[nodiscard]] const Value& variance(std::size_t rate) const { return covariance(rate, rate); }
    [[nodiscard]] const Value& covariance(std::size_t one, std::size_t other) const;
    /// ∫x dt: the logarithm of the bank account, less that of today's curve.
    [[nodiscard]] const Value& integral(std::size_t rate) const { return rates_[rate].integral; }
    /// ∫σ dW, which for the trade's own currency is a martingale.
    [[nodiscard]] const Value& brownian(std::size_t rate) const { return rates_[rate].brownian; }
    [[nodiscard]] const Value& mean_reversion(std::size_t rate) const { return rates_[rate].speed; }
    /// B(span) = (1 − exp(−a·span)) / a.
    [[nodiscard]] Value loading(std::size_t rate, const Value& span) const;
    /// −B·x − ½·B²·y: the logarithm of a bond with this loading, less that of its forward price.
    [[nodiscard]] Value log_bond(std::size_t rate, const Value& loading) const;

    [[nodiscard]] const Step& step(std::size_t rate) const { return rates_[rate].step; }
    [[nodiscard]] Value correlation(std::size_t one, std::size_t other) const;
    /// The covariance of two rates' noises over the step.
    [[nodiscard]] Value covariance(std::size_t one, const Noise& first, std::size_t other,
                                   const Noise& second) const;

    /// Inside the step: takes it, and returns what each integral gains. `normals` drive the
    /// Brownian motions under each currency's own measure. `remainders` are independent draws.
    std::vector<Value> advance(std::span<const Value> normals, const Value& remainders);

private:
    struct Rate {
        Value speed;
        Step step;
        /// σ·√h.
        Value deviation;
        State x_state;
        State integral_state;
        State brownian_state;
        Value x = x_state;
        Value integral = integral_state;
        Value brownian = brownian_state;
    };
    struct Covariance {
        State state;
        Value value = state;
    };

    std::vector<Rate> rates_;
    /// The lower triangle, by rows.
    std::vector<Covariance> covariances_;
    Value correlations_ = 1;
};

}  // namespace ulam
