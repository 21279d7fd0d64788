#include "models/dynamics/slv.hpp"

#include "models/dynamics/leverage_table.hpp"

namespace ulam {
namespace {

using Slv = StochasticLocalVol;

/// Each lane's leverage in the middle of the current step, by log(spot / forward).
std::function<Value(const Value&)> leverage_of(const Dynamics<Slv>& assets) {
    std::vector<ir::SharedTable> tables;
    for (std::size_t lane = 0; lane < assets.models.size(); ++lane) {
        const Slv& model = *assets.models[lane];
        tables.push_back(leverage_table({model.surface, assets.timeline, *assets.forwards[lane]},
                                        model.variance(), assets.tables));
    }
    return read_tables(std::move(tables), assets.recorder, assets.stretch, assets.positions,
                       assets.cash_share);
}

/// Each lane's leverage today, roughly.
Value first_leverages(const Dynamics<Slv>& assets) {
    constexpr double soon = 1e-3;
    std::vector<double> lanes;
    lanes.reserve(assets.models.size());
    for (std::size_t lane = 0; lane < assets.models.size(); ++lane) {
        const Slv& model = *assets.models[lane];
        const double variance =
            expected_variance(model, assets.timeline, assets.forwards[lane]->spot, soon);
        lanes.push_back(std::sqrt(variance / soon / model.v0));
    }
    return assets.recorder.quotes(lanes);
}

}  // namespace

void check(const Slv& model, const Timeline& timeline) {
    check(model.surface, timeline);
    // No leverage makes a volatility of a variance that is nothing.
    require_between(model.v0, 1e-6, 100, "v0");
    require_between(model.kappa, 0, 1000, "kappa");
    require_between(model.theta, model.kappa > 0 ? 1e-6 : 0, 100, "theta");
    require_between(model.xi, 0, 100, "xi");
    require_between(model.rho, -1, 1, "rho");
    require_between(model.mixing, 0, 1, "mixing");
}

Stepping stepping(const Slv& model) {
    Stepping result = resolving(model.variance(), stepping_on(model.surface));
    result.stable_step = std::min(0.125, 1 / std::max(model.kappa, 1.0));
    while (result.accurate_step * model.kappa > 0.25) result.accurate_step /= 2;
    // An envelope of the measurements in docs/models.md.
    const SquareRootVariance variance = model.variance();
    result.vol_error = 0.002 + 0.0015 * variance.xi / std::sqrt(variance.mean(1));
    return result;
}

/// Over a step, the martingale ∫√v dW moves by M and gains the variance I. With u = L·M, J = L²·I
/// and β = ∂L/∂k / 2L, the log spot's expansion to weak order two is
///
///     u − J/2 + β·(u² − J·(1 + 3u/2 + βJ + L·ρξΔt/4)),
///
/// whose exponential is a martingale to that order. Its term in ∂²L/∂k² is had by taking for L the
/// mean of two leverages, each √(J/2) from the spot. A guess from the last step serves for that J.
Evolution evolve(const Dynamics<Slv>& assets) {
    VarianceStep step(assets, assets.quote(&Slv::mixing) * assets.quote(&Slv::xi));
    const auto leverage = leverage_of(assets);
    const Value first_leverage = first_leverages(assets);
    State twice_guess = assets.state(2 * first_leverage);
    // A variance near zero adds to the spot's only by leaving it, to about ξ²Δt/2. Float needs the
    // two leverages at least 1e-4 apart.
    const Value least = step.dt / 4 * (step.pull + step.xi * step.xi * step.dt) +
                        1e-8 / (first_leverage * first_leverage + 1e-6);
    const Value reach = twice_guess * sqrt(step.dt / 8 * step.v + least / 4);
    const Value k = assets.log_moneyness();
    const Value above = leverage(k + reach);
    const Value below = leverage(k - reach);
    const Value twice = above + below;
    const Value twice_beta = (above - below) / (reach * twice + 1e-20);

    const Value skew_by_twice = step.rho * step.xi * step.dt / 2;
    const QuadraticExponential next(
        step, assets.is_quanto_on_itself ? *assets.is_quanto_on_itself * skew_by_twice * twice : 0);
    const Value innovation =
        branch(next.near_zero, 1 / max(step.xi, 1e-30) * (next.exponential_v - next.m), next.d);
    const Value ends = step.v + next.next_v;
    // This weight gives the innovation the variance of ∫√v dB, which mean reversion has damped.
    const Value weight = step.rho * sqrt(2 / (step.mean_decay * (1 + step.decay)));
    const Value u = twice * (weight / 2 * innovation +
                             sqrt(ends) * step.residual(step.rho_bar * sqrt(step.dt / 8)));
    const Value half_variance = step.dt / 16 * ends * (twice * twice);

    // The leverage at the step's end, over L. The limits only keep a rare path finite: any that
    // bound more often would cost the spot its mean.
    const Value change = max(min(twice_beta * u + 1, 8), -4);
    const Value positive_change = max(change, 0.25);
    const Value drift =
        twice_beta * (twice_beta * half_variance + (skew_by_twice / 4 * twice + 1)) +
        (1.5 * change - 0.5);
    twice_guess = twice * positive_change;
    step.v = next.next_v;
    Evolution result = {.shock = u * (0.5 * change + 0.5) - half_variance * drift,
                        .variance = 2 * half_variance * positive_change,
                        .skew = 4 * twice_beta * half_variance + skew_by_twice * twice,
                        .hidden_state = 0.5 * twice * sqrt(next.next_v)};
    // Random rates take their variance along this direction, as under Heston. The shock is not
    // linear in it, but then no payoff is conditioned.
    if (assets.own_vol) result.linear = step.across();
    return result;
}

}  // namespace ulam
