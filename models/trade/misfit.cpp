#include "models/trade/misfit.hpp"

#include <fmt/format.h>

#include <array>
#include <numbers>
#include <numeric>
#include <random>

#include "models/rates/spot_variance.hpp"
#include "models/trade/diffusions.hpp"

namespace ulam {
namespace {

constexpr int fit_steps = 32;
/// Total variances at the ends of equal steps.
using Totals = std::array<double, fit_steps>;

/// An option at the money is worth this share of the spot, times the deviation of its logarithm.
constexpr double at_the_money = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

/// `VarianceBudget`, on the host and on a coarse grid.
class CoarseBudget {
public:
    /// The spot's own shock has `scale` times the spot's correlations with the rates.
    CoarseBudget(const rates::SpotUnderRates& spot, double expiry, double scale)
        : length_(expiry / fit_steps) {
        for (int i = 0; i < fit_steps; ++i) {
            const double time = (i + 1) * length_;
            of_rates_[i] = spot.implied_variance({}, time);
            for (int j = 0; j <= i; ++j)
                cross_[i][j] = scale * length_ * spot.cross_term((j + 0.5) * length_, time);
        }
    }

    struct Outcome {
        /// The log spot's variances: those that are wanted, or else as near as can be.
        Totals reached;
        /// The spot's own part in the last.
        double own = 0;
        /// The rates' own part in it. The rest is their covariance with the spot.
        double of_rates = 0;
    };
    [[nodiscard]] Outcome spend(const Totals& wanted) const {
        Outcome result = {.reached = {}, .of_rates = of_rates_.back()};
        Totals vols = {};
        for (int i = 0; i < fit_steps; ++i) {
            const double fixed = std::inner_product(vols.begin(), vols.begin() + i,
                                                    cross_[i].begin(), of_rates_[i] + result.own);
            const double centre = -cross_[i][i] / (2 * length_);
            vols[i] = std::max(
                centre + std::sqrt(std::max(centre * centre + (wanted[i] - fixed) / length_, 0.0)),
                0.0);
            result.own += vols[i] * vols[i] * length_;
            result.reached[i] = fixed + vols[i] * (vols[i] * length_ + cross_[i][i]);
        }
        return result;
    }

private:
    double length_;
    Totals of_rates_ = {};
    std::array<Totals, fit_steps> cross_ = {};
};

/// A path of Heston's integrated variance. Each step is a gamma variate with the right two moments.
Totals variance_path(const Heston& model, double length, std::mt19937_64& random) {
    const double span = rates::ShortRate::decayed(model.kappa, length);
    const double decay = 1 - model.kappa * span;
    const double pull = model.theta * model.kappa * span;
    Totals totals = {};
    double total = 0;
    double variance = model.v0;
    for (double& entry : totals) {
        const double mean = decay * variance + pull;
        const double spread = model.xi * model.xi * span * (decay * variance + pull / 2);
        const double next =
            spread > 1e-8 * mean * mean && mean > 1e-12
                ? std::gamma_distribution(mean * mean / spread, spread / mean)(random)
                : mean;
        entry = total += (std::exchange(variance, next) + next) * length / 2;
    }
    return totals;
}

/// Under a leverage: such a path, scaled at each time to the `mean` one.
Totals levered_path(const SquareRootVariance& variance, const Totals& mean, double expiry,
                    std::mt19937_64& random) {
    const Heston model = {variance.v0, variance.kappa, variance.theta, variance.xi, variance.rho};
    Totals totals = variance_path(model, expiry / fit_steps, random);
    for (int i = 0; i < fit_steps; ++i)
        totals[i] *=
            mean[i] / expected_variance(model, Timeline({}), 0, expiry * (i + 1) / fit_steps);
    return totals;
}

/// For any other model: the `mean` path, times a lognormal that gives its end about the right
/// spread.
Totals scaled_path(const Underlying& underlying, Totals mean, double expiry,
                   std::mt19937_64& random) {
    const double spread = spread_of_variance(underlying, mean.back(), expiry) / mean.back();
    const double deviation = std::sqrt(std::log1p(spread * spread));
    const double scale = std::exp(deviation * (std::normal_distribution()(random) - deviation / 2));
    for (double& total : mean) total *= scale;
    return mean;
}

/// Where the variance stays near zero, the rates add more than its path has to give. Given that
/// path the spot is lognormal, so this is the mean of what the excess adds to an option at the
/// money.
double random_variance_misfit(const Underlying& underlying, double rho, const Totals& mean,
                              const rates::SpotUnderRates& spot, double expiry) {
    const Heston* heston = heston_of(underlying.model);
    const auto* slv = std::get_if<StochasticLocalVol>(&underlying.model);
    constexpr int paths = 256;
    const double free_share = std::max(1 - rho * rho, 1e-12);
    const CoarseBudget budget(spot, expiry, 1 / std::sqrt(free_share));
    std::mt19937_64 random(paths);
    double sum = 0;
    for (int path = 0; path < paths; ++path) {
        Totals wanted = heston ? variance_path(*heston, expiry / fit_steps, random)
                        : slv  ? levered_path(slv->variance(), mean, expiry, random)
                               : scaled_path(underlying, mean, expiry, random);
        for (double& total : wanted) total *= free_share;
        sum += std::sqrt(std::max(budget.spend(wanted).reached.back(), 0.0)) -
               std::sqrt(wanted.back());
    }
    return at_the_money * std::max(sum / paths, 0.0);
}

double misfit_of(const Underlying& underlying, const rates::SpotUnderRates& spot, const Market& own,
                 double expiry) {
    const Timeline timeline = own.timeline();
    const auto too_much = [&](std::string_view cause) {
        return FieldError("hull_white", fmt::format("gives {} {}", underlying.name, cause));
    };
    constexpr std::string_view remedy =
        "lower its `vol`, or set the market's `volatilities` to `instantaneous`";
    const BlackScholes* lognormal = black_scholes_of(underlying.model);
    Totals wanted = {};
    for (int i = 0; i < fit_steps; ++i) {
        const double time = expiry * (i + 1) / fit_steps;
        wanted[i] = lognormal ? expected_variance(*lognormal, timeline, 0, time)
                              : expected_variance(underlying, timeline, time);
    }
    const CoarseBudget::Outcome outcome = CoarseBudget(spot, expiry, 1).spend(wanted);
    for (int i = 0; i < fit_steps; ++i) {
        if (outcome.reached[i] <= 1.001 * wanted[i] + 1e-12) continue;
        throw too_much(
            fmt::format("more variance by {:.3g} years than its implied volatilities have: {}",
                        expiry * (i + 1) / fit_steps, remedy));
    }
    if (wanted.back() == 0) return 0;

    const double price = at_the_money * std::sqrt(wanted.back());
    const std::optional<double> rho = variance_correlation(underlying.model);
    const double share =
        (outcome.of_rates + std::abs(wanted.back() - outcome.own - outcome.of_rates)) /
        wanted.back();
    // Under local volatility the miss is of the second order in the rates' share of the variance:
    // this is an envelope of the measurements in docs/validation.md.
    double misfit = lognormal ? 0
                    : rho     ? random_variance_misfit(underlying, *rho, wanted, spot, expiry)
                              : 0.1 * share * share * price;
    // Cash dividends make the last spot depend on earlier ones, with which the rates give it a
    // covariance of at most a quarter of their part in its variance.
    misfit += forward_of(underlying, own).cash_share(0, expiry) * share / 4 * price;
    constexpr double most_missed = 0.02;
    if (misfit > most_missed * price)
        throw too_much(
            fmt::format("so much variance that its paths would miss the prices of Europeans by up "
                        "to {:.2g}%: {}",
                        100 * misfit / price, remedy));
    return misfit;
}

}  // namespace

void set_misfit(Market& own) {
    TradeRates rates = *own.rates;
    const double expiry = own.timeline().signed_years(own.dates.expiry.value(), "expiry");
    for (std::size_t asset = 0; asset < own.underlyings.size(); ++asset) {
        const rates::SpotUnderRates spot = rates::spot_under_rates(rates, asset);
        if (rates.links[asset].is_implied && spot.has_random_rates())
            rates.misfit =
                std::max(rates.misfit, misfit_of(own.underlyings[asset], spot, own, expiry));
    }
    own.rates = std::make_shared<const TradeRates>(std::move(rates));
}

}  // namespace ulam
