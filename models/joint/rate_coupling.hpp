#pragma once

#include <optional>
#include <vector>

#include "models/joint/short_rates.hpp"
#include "models/market.hpp"

namespace ulam {

/// Shares the variance of some spots' logarithms between the short rates that they earn and their
/// own diffusion, one spot to a lane. All of it runs inside the step.
///
/// A step adds f + 2p·√f + q to the variance of a log spot, where f is that of its own shock. The
/// rates give p and q, from the covariance of each with the log spot so far, which the path
/// carries.
class VarianceBudget {
public:
    /// `weights` are 1 for a rate that is earned and −1 for one that is yielded, and `correlations`
    /// are each rate's with the spot's own shock.
    VarianceBudget(Recorder& recorder, const ShortRates& rates, std::vector<Value> weights,
                   std::vector<Value> correlations, int lanes);

    /// The √f with which the step adds `variance`. Where the rates alone add more, the excess is
    /// taken off later steps.
    Value spend(const Value& variance);
    /// The same as a yearly volatility, on a step of this length. It carries nothing over.
    [[nodiscard]] Value own_vol(const Value& vol, const Value& length) const;
    /// Ends the step, in which √f was `deviation`, and a change in the log spot at its start would
    /// have grown by `growth` times itself.
    void advance(const Value& deviation, const Value& growth = 0);
    /// The covariance of that shock with a rate's normal.
    [[nodiscard]] Value with_normal(std::size_t rate, const Value& deviation) const {
        return correlations_[rate] * deviation;
    }

private:
    const ShortRates& rates_;
    std::vector<Value> weights_;
    std::vector<Value> correlations_;
    std::vector<State> covariances_;
    State excess_;
    Value p_ = 0;
    Value q_ = 0;
};

/// Joins the assets of one model to the short rates, for one step.
///
/// Where the model gives implied variances, Europeans keep their prices:
/// - Under Black–Scholes, with jumps or without, the log spot has the right variance after each
///   step, and that is all that they depend on.
/// - Under Heston that holds given the variance's path, which is made independent of the rates.
/// - Under local volatility, Dupire's variance is less by twice the covariance of the short rate
///   with the log spot (Benhamou, Gobet and Miri, "Analytical formulas for local volatility model
///   with stochastic rates", 2012). Here that covariance follows each path.
class RateCoupling {
public:
    /// `normals` are the rates', and `spot_normal` is that of the assets at `positions`.
    RateCoupling(Recorder& recorder, const Market& market, const ShortRates& rates,
                 std::span<const std::size_t> positions, const Value& step_length,
                 std::span<const Value> normals, const Value& spot_normal);

    /// In place of `draw`, a normal with which spot's normal − `draw` / `offset`, the driver of a
    /// variance, is independent of the rates. See `LinearDirection`.
    Value apart_from_rates(const Value& draw, const Value& offset);
    /// See `Dynamics::own_vol`.
    Value own_vol(const Value& vol);
    /// Takes the rates' part out of the model's shock.
    void adjust(Evolution& evolution);
    /// For quantos: the deviation over the step of each one's exchange rate, given the implied one.
    Value fx_deviation(const Value& implied);

    /// What `ShortRates::advance` returned adds this to the log spots.
    [[nodiscard]] Value growth(std::span<const Value> gains) const;
    /// The covariance of a foreign rate's normal with the shock of its currency's price, if one of
    /// these assets tells it: as an exchange rate against the trade's currency, or else as a
    /// quanto.
    [[nodiscard]] std::optional<Value> quanto_shift(int rate, bool from_quantos) const;

private:
    VarianceBudget& budget(const Value& scale = 1);
    /// A number for each lane, which is a constant if all have the same.
    [[nodiscard]] Value by_lane(const std::function<double(std::size_t position)>& number) const;

    Recorder& recorder_;
    const Market& market_;
    const ShortRates& rates_;
    std::span<const std::size_t> positions_;
    Value step_length_;
    std::span<const Value> normals_;
    Value spot_normal_;
    /// For each rate.
    std::vector<Value> weights_;
    std::vector<Value> correlations_;
    Value is_implied_;
    std::optional<VarianceBudget> budget_;
    std::optional<VarianceBudget> fx_budget_;
    Value deviation_ = 0;
    Value fx_deviation_ = 0;
};

}  // namespace ulam
