#include "cpu_ref/finite_differences.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/quantlib_objects.hpp"
#include "cpu_ref/rollback.hpp"

namespace ulam::cpu_ref {
namespace {

/// Nodes times steps of the finest grid, at a budget of 1.
constexpr double most_work = 2e7;

/// By the cubic through the four nearest nodes.
double interpolate(const std::vector<double>& nodes, std::span<const double> values, double x) {
    const auto above = static_cast<std::size_t>(std::ranges::upper_bound(nodes, x) - nodes.begin());
    const std::size_t first = std::clamp<std::size_t>(above, 2, nodes.size() - 2) - 2;
    double sum = 0;
    for (std::size_t i = first; i < first + 4; ++i) {
        double term = values[i];
        for (std::size_t j = first; j < first + 4; ++j) {
            if (j != i) term *= (x - nodes[j]) / (nodes[i] - nodes[j]);
        }
        sum += term;
    }
    return sum;
}

/// A family of grids in log spot, variance and time. `density` divides every spacing.
class Solver {
public:
    Solver(const KnockOut& claim, const QuantLibMarket& market)
        : claim_(claim),
          market_(market),
          lognormal_(market.is_lognormal(claim.expiry)),
          log_spot_(std::log(market.spot())),
          log_level_(std::log(claim.level)),
          deviation_(std::sqrt(market.variance(claim.expiry))),
          times_(market.time_grid(claim.monitoring.value_or(std::vector<double>{}), claim.expiry)) {
        double shortest = claim.expiry / 16;
        if (claim.monitoring) {
            double previous = 0;
            for (const double time : *claim.monitoring) {
                if (time > previous) shortest = std::min(shortest, time - previous);
                previous = time;
            }
        }
        level_width_ = deviation_ * std::sqrt(shortest / claim.expiry);
        for (const double time : times_) {
            drift_ = std::max(drift_, std::abs(std::log(market.forward(time)) - log_spot_));
        }
    }

    /// Central differences ring where the drift carries a jump faster than it spreads.
    [[nodiscard]] bool drift_dominates() const { return drift_ >= 8 * deviation_; }

    [[nodiscard]] double work(int density) const {
        std::size_t total = 0;
        for (std::size_t i = 1; i < times_.size(); ++i) total += steps(i, density);
        return static_cast<double>(total * log_spots(density).size() * variances(density).size());
    }

    [[nodiscard]] double solve(int density) const {
        const std::vector<double> xs = log_spots(density);
        const std::vector<double> vs = variances(density);
        std::optional<AbsorbingEdge> edge;
        if (absorbs()) edge = {.upper = claim_.up, .value = claim_.paid_at_hit};
        Rollback roll_back(process(), xs, vs, edge);

        std::vector<double> values(xs.size() * vs.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = i < xs.size() ? cell_payoff(xs, i) : values[i - xs.size()];
        }
        for (std::size_t i = times_.size() - 1; i > 0; --i) {
            if (is_watched(times_[i])) knock(xs, values);
            roll_back(values, times_[i], times_[i - 1], steps(i, density));
        }

        std::vector<double> at_spot;
        for (std::size_t row = 0; row < vs.size(); ++row) {
            at_spot.push_back(interpolate(xs, {&values[row * xs.size()], xs.size()}, log_spot_));
        }
        return lognormal_ ? at_spot[0] : interpolate(vs, at_spot, market_.heston().v0);
    }

private:
    [[nodiscard]] shared_ptr<ql::StochasticProcess> process() const {
        if (lognormal_) return market_.objects().black_scholes[0];
        return heston_process(market_);
    }

    [[nodiscard]] std::size_t steps(std::size_t interval, int density) const {
        const double share = (times_[interval] - times_[interval - 1]) / claim_.expiry;
        return density * static_cast<std::size_t>(std::max(std::ceil(16 * share - 1e-6), 1.0));
    }

    /// The length of the exponential tail of Heston's variance at expiry.
    [[nodiscard]] double variance_tail() const {
        if (lognormal_) return 0;
        const Heston& model = market_.heston();
        return model.xi * model.xi / 2 * claim_.expiry / std::max(model.kappa * claim_.expiry, 1.0);
    }

    /// How far the log spot can go.
    [[nodiscard]] double reach() const {
        const double variance = deviation_ * deviation_;
        return drift_ + variance / 2 +
               7 * std::sqrt(variance + 2 * variance_tail() * claim_.expiry);
    }

    /// Whether the grid ends at the level.
    [[nodiscard]] bool absorbs() const {
        return !claim_.monitoring && std::abs(log_level_ - log_spot_) < reach();
    }

    /// Dense near the level and near the spot. The level is a node if it is watched all the time,
    /// and else halfway between two, which keeps the error of second order.
    [[nodiscard]] std::vector<double> log_spots(int density) const {
        const auto stretch = [&](double x) {
            return std::asinh((x - log_level_) / level_width_) +
                   2 * std::asinh((x - log_spot_) / (deviation_ + drift_));
        };
        const double spacing = 0.35 / density;
        const double origin = stretch(log_level_) + (claim_.monitoring ? spacing / 2 : 0);
        const auto index = [&](double x) {
            return static_cast<int>(std::lround((stretch(x) - origin) / spacing));
        };
        const int first = absorbs() && !claim_.up ? 0 : index(log_spot_ - reach());
        const int last = absorbs() && claim_.up ? 0 : index(log_spot_ + reach());

        std::vector<double> nodes;
        for (int i = first; i <= last; ++i) {
            double low = log_spot_ - 2 * reach();
            double high = log_spot_ + 2 * reach();
            for (int halving = 0; halving < 56; ++halving) {
                const double middle = (low + high) / 2;
                (stretch(middle) < origin + i * spacing ? low : high) = middle;
            }
            nodes.push_back(low);
        }
        if (absorbs()) (claim_.up ? nodes.back() : nodes.front()) = log_level_;
        return nodes;
    }

    /// Dense near 0, where the variance lingers if the Feller condition fails.
    [[nodiscard]] std::vector<double> variances(int density) const {
        if (lognormal_) return {0};
        const double mean = deviation_ * deviation_ / claim_.expiry;
        const double typical = std::max(market_.heston().v0, 2 * mean);
        const double highest =
            1.2 * std::pow(std::sqrt(typical) + 3 * std::sqrt(variance_tail()), 2);
        const double width = mean / 8;
        const double span = std::asinh(highest / width);
        const int cells = density * static_cast<int>(std::ceil(span / 0.5));
        std::vector<double> nodes;
        for (int i = 0; i <= cells; ++i) nodes.push_back(width * std::sinh(span * i / cells));
        return nodes;
    }

    /// The mean over a cell, so that the error does not depend on where the strike falls in it.
    [[nodiscard]] double cell_payoff(const std::vector<double>& xs, std::size_t i) const {
        const auto at = [&](double x) { return claim_.payoff(std::exp(x)); };
        if (i == 0 || i + 1 == xs.size()) return at(xs[i]);
        const double half = (xs[i + 1] - xs[i - 1]) / 4;
        const auto integral = [&](double from, double to) {
            const double offset = (to - from) / std::sqrt(12.0);
            return (to - from) / 2 * (at((from + to) / 2 - offset) + at((from + to) / 2 + offset));
        };
        const double kink = std::clamp(std::log(claim_.strike), xs[i] - half, xs[i] + half);
        return (integral(xs[i] - half, kink) + integral(kink, xs[i] + half)) / (2 * half);
    }

    [[nodiscard]] bool is_watched(double time) const {
        if (!claim_.monitoring) return true;
        const auto next = std::ranges::lower_bound(*claim_.monitoring, time - 1e-12);
        return next != claim_.monitoring->end() && *next <= time + 1e-12;
    }

    void knock(const std::vector<double>& xs, std::vector<double>& values) const {
        for (std::size_t i = 0; i < xs.size(); ++i) {
            if (claim_.up ? xs[i] < log_level_ : xs[i] > log_level_) continue;
            for (std::size_t j = i; j < values.size(); j += xs.size()) {
                values[j] = claim_.paid_at_hit;
            }
        }
    }

    const KnockOut& claim_;
    const QuantLibMarket& market_;
    bool lognormal_;
    double log_spot_;
    double log_level_;
    double deviation_;
    std::vector<double> times_;
    double level_width_ = 0;
    double drift_ = 0;
};

}  // namespace

Reference finite_differences(const KnockOut& claim, const QuantLibMarket& market,
                             const Effort& effort) {
    const Solver solver(claim, market);
    if (solver.drift_dominates()) return no_reference("too little volatility for a grid");
    // An estimate of the error takes three grids, whatever the budget.
    if (solver.work(4) > 4 * most_work * std::max(effort.budget, 1.0)) {
        return no_reference("too many dates for a grid");
    }
    const bool lognormal = market.is_lognormal(claim.expiry);
    Reference result{.value = std::nullopt,
                     .method = lognormal ? "FdmBlackScholesOp" : "FdmHestonOp"};
    result.method += " under FdmBackwardSolver";

    const double roughest = solver.solve(1);
    double coarse = solver.solve(2);
    double extrapolated = coarse + (coarse - roughest) / 3;
    for (int density = 4;; density *= 2) {
        const double fine = solver.solve(density);
        const double correction = (fine - coarse) / 3;
        // Two extrapolations can agree by chance, so a part of the correction counts too.
        result.bias = std::abs(fine + correction - extrapolated) + std::abs(correction) / 4 +
                      1e-9 * market.spot();
        extrapolated = fine + correction;
        coarse = fine;
        const double value = claim.value_of_rest + extrapolated;
        result.value = value;
        if (!std::isfinite(value) || result.bias <= error_goal(value, market.spot(), effort) ||
            solver.work(2 * density) > most_work * effort.budget) {
            return result;
        }
    }
}

}  // namespace ulam::cpu_ref
