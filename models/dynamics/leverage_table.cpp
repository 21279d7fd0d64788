#include "models/dynamics/leverage_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/black.hpp"
#include "models/base/implied_vol.hpp"

namespace ulam {
namespace {

/// The times of the particles' steps. Up to the last smile they do not depend on the surface, and
/// they are continuous in the rest. So the leverages of two markets have the same noise, and their
/// difference has little.
std::vector<double> particle_times(double last_smile, const SquareRootVariance& variance) {
    const double for_variance =
        1 / std::max({3 * variance.kappa, 4 * variance.xi * variance.xi / variance.mean(1), 0.1});
    std::vector<double> times = {0};
    while (times.back() < last_smile + leverage_tail) {
        const double time = times.back();
        const double usual = std::max({std::min(time / 10, 1.0 / 1024), time / 48, 1.0 / 16'384});
        // Past the quotes, volatilities are a guess that fine steps would not improve.
        const double stretch = std::clamp(2 * time / last_smile - 1.5, 1.0, 2.0);
        times.push_back(time + stretch * std::min(usual, std::max(for_variance, time / 128)));
    }
    return times;
}

/// Keeps each of the particles' `times` at its place between the smiles, as those go `from` some
/// times `to` others. A smile that slid across a step would give the jump in local variance to that
/// step's draws alone, and the noise of that would swamp theta.
void move_with_smiles(std::span<const double> from, std::span<const double> to,
                      std::span<double> times) {
    for (double& time : times) {
        const auto next =
            static_cast<std::size_t>(std::ranges::lower_bound(from, time) - from.begin());
        const double start = next == 0 ? 0 : from[next - 1];
        const double move = next == 0 ? 0 : to[next - 1] - start;
        time += next == from.size()
                    ? move
                    : std::lerp(move, to[next] - from[next], (time - start) / (from[next] - start));
    }
}

/// Poses the particles' problem for one table of local volatility.
class ParticleProblem {
public:
    ParticleProblem(const ir::Table& local_vols, const SquareRootVariance& variance,
                    std::vector<double> times)
        : table_(local_vols),
          surface_(local_vols.source->surface),
          spans_(row_spans(surface_, leverage_tail)),
          variance_(variance),
          times_(std::move(times)) {}

    /// `layout` has the count of each span's rows.
    [[nodiscard]] std::shared_ptr<const ir::Leverage> leverage(
        std::span<const ir::SpanRows> layout) const {
        std::vector<ir::ParticleStep> steps;
        steps.reserve(times_.size() - 1);
        for (std::size_t i = 1; i < times_.size(); ++i)
            steps.push_back(step(times_[i - 1], times_[i], i == 1 ? 0 : steps.back().knee));
        std::vector<ir::Leverage::RowTime> rows;
        for (std::size_t i = 0; i < layout.size(); ++i) {
            const RowSpan& span = spans_.at(i);
            const double length = span.pace > 0 ? span.end - span.start : 0;
            // The first row serves the first half of its distance to the second.
            const double earliest = length * layout[i].share_at(i == 0 ? 0.25 : 0);
            for (int row = 0; row < layout[i].rows; ++row)
                rows.push_back(
                    row_time(std::max(span.start + length * layout[i].share_at(row), earliest)));
        }
        return std::make_shared<const ir::Leverage>(std::move(steps), std::move(rows));
    }

private:
    [[nodiscard]] ir::Leverage::RowTime row_time(double years) const {
        const auto next = std::lower_bound(times_.begin() + 1, times_.end() - 1, years);
        return {static_cast<double>(next - times_.begin()) - (*next - years) / (*next - next[-1]),
                variance_.mean(years)};
    }

    [[nodiscard]] ir::ParticleStep step(double start, double end, double first_knee) const {
        const double first = variance_.mean(start);
        const double last = variance_.mean(end);
        const double k = variance_.kappa * (end - start);
        const double decay = std::exp(-k) * first / last;
        const double span = (end - start) * (k > 1e-8 ? -std::expm1(-k) / k : 1);
        const double rho = std::clamp(variance_.rho, -1.0, 1.0);
        const double deviation = std::sqrt(table_.source->smiles.total_variance(0, end));
        ir::ParticleStep result = {
            .end = static_cast<float>(end),
            .decay = static_cast<float>(decay),
            .pull = static_cast<float>(std::max(1 - decay, 1e-12)),
            .xi = static_cast<float>(std::max(variance_.xi * std::sqrt(span / last), 1e-9)),
            .first_weight = static_cast<float>(first / (first + last)),
            .along_variance = static_cast<float>(rho / std::sqrt((1 + decay) / 2)),
            .across_variance = static_cast<float>(std::sqrt(1 - rho * rho)),
            .widening = 1,
            .middle_knee = static_cast<float>(first_knee / 2 + deviation),
            .knee = static_cast<float>(2 * std::fmax(deviation, 1e-6)),
            .local_variances = {}};
        for (std::size_t i = 0; i < spans_.size() && spans_[i].start < end; ++i) {
            if (spans_[i].end <= start) continue;
            add_variances(i, std::max(start, spans_[i].start), std::min(end, spans_[i].end),
                          result.middle_knee, result);
            if (i > 0 && i < surface_.times.size() && spans_[i].start >= start)
                result.widening /= static_cast<float>(1 - surface_.cash_shares[i]);
        }
        return result;
    }

    /// Adds the local variance from `start` to `end`, which are within one span.
    void add_variances(std::size_t span, double start, double end, double knee,
                       ir::ParticleStep& step) const {
        const ir::SpanRows& rows = table_.spans[span];
        const double years =
            std::clamp((start + end) / 2 - spans_[span].start, rows.from, rows.until);
        const auto at = [&](int column) {
            const ir::SmileColumn& smile = table_.columns[span * ir::table_columns + column];
            return ir::local_variance(smile.value_growth,
                                      density_factor(ir::moneyness_of(column), smile.after(years)));
        };
        for (int node = 0; node < ir::leverage_nodes; ++node) {
            const double position = ir::position_of(ir::moneyness_of_node(node, knee));
            const auto column = static_cast<int>(position);
            step.local_variances[node] += static_cast<float>(
                (end - start) * std::lerp(at(column), at(column + 1), position - column));
        }
    }

    const ir::Table& table_;
    const QuotedSurface& surface_;
    std::vector<RowSpan> spans_;
    SquareRootVariance variance_;
    std::vector<double> times_;
};

void append_key(const QuotedSurface& surface, const SquareRootVariance& variance,
                std::vector<double>& key) {
    key.insert(key.end(), {variance.v0, variance.kappa, variance.theta, variance.xi, variance.rho});
    std::ranges::copy(surface.key(), std::back_inserter(key));
}

}  // namespace

ir::SharedTable leverage_table(const QuotedSurface& surface, const SquareRootVariance& variance,
                               ir::TableCache& cache) {
    // The keys of local volatility's tables start with a spot, or with −1.
    std::vector<double> key = {-2};
    append_key(surface, variance, key);
    return without_arbitrage(cache.find(std::move(key), [&](ir::Table& table) {
        fill_dupire_table(surface, leverage_tail, table);
        table.leverage =
            ParticleProblem(table, variance, particle_times(surface.times.back(), variance))
                .leverage(table.spans);
    }));
}

double leverage_miss(const ir::Table& table, double years) {
    const std::span steps = table.leverage->steps();
    years = std::min(years, table.source->surface.times.back());
    double worst = 0;
    for (const double time : {years / 2, years}) {
        // The first steps are too few for the particles to have any law.
        const auto step = std::ranges::lower_bound(steps.begin() + 24, steps.end() - 1, time, {},
                                                   &ir::ParticleStep::end);
        const ir::NodeMeans& particles = table.leverage->particles().at(step - steps.begin());
        // Beyond this the nodes are too far apart for an exponential.
        if (step->knee > 1.5) continue;
        const auto mean_of = [&](const auto& of_spot) {
            double sum = 0;
            for (int node = 0; node < ir::leverage_nodes; ++node) {
                const double k = ir::moneyness_of_node(node, step->knee);
                sum += particles.shares[node] * of_spot(std::exp(std::min(k, 6.0 * step->knee)));
            }
            return sum;
        };
        for (const double k : {-step->knee / 2, 0.0F, step->knee / 2}) {
            const double variance = table.source->smiles.total_variance(k, step->end);
            if (!(variance > 1e-8)) continue;
            // The put is hedged, which takes most of the particles' noise out of its price.
            const double strike = std::exp(k);
            const InTheMoney right = black(-1, 1, strike, variance);
            const auto hedged_put = [&](double spot) {
                return std::max(strike - spot, 0.0) + right.asset * spot;
            };
            const double gap = mean_of(hedged_put) - strike * right.cash;
            const double deviation = std::sqrt(variance);
            worst = std::max(worst, std::abs(gap) / (deviation * time_value_slope(0, deviation)));
        }
    }
    return worst;
}

std::optional<FieldError> refusal_of_leverage(double miss) {
    if (!(miss > 0.025)) return std::nullopt;
    return FieldError("xi",
                      fmt::format("is so large that no leverage reprices the surface: the best "
                                  "misses its volatilities by {:.0f}%; lower `mixing`",
                                  100 * miss));
}

ir::SharedTable leverage_tangent(const ir::Table& table, const LeverageMove& tiny,
                                 const LeverageMove& small, ir::TableCache& cache) {
    const QuotedSurface& from = table.source->surface;
    std::vector<double> key = {-3, tiny.step, small.step};
    append_key(from, tiny.variance, key);
    append_key(small.surface, small.variance, key);
    return cache.find(std::move(key), [&](ir::Table& tangent) {
        fill_dupire_tangent(from, tiny.surface, leverage_tail, tiny.step, tangent);
        ir::Table moved;
        fill_dupire_table(small.surface, leverage_tail, moved);
        std::vector<double> times = particle_times(from.times.back(), small.variance);
        move_with_smiles(from.times, small.surface.times, times);
        tangent.leverage =
            ParticleProblem(moved, small.variance, std::move(times)).leverage(table.spans);
        tangent.leverage_step = small.step;
    });
}

}  // namespace ulam
