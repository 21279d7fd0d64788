#include <algorithm>
#include <array>
#include <cmath>

#include "cpu_ref/exercise.hpp"
#include "cpu_ref/quantlib_objects.hpp"
#include "cpu_ref/refinement.hpp"
#include "cpu_ref/rollback.hpp"

namespace ulam::cpu_ref {
namespace {

/// Its axes are the log spots as they would be without dividends. Today's are the middle nodes.
class TwoAssetGrid {
public:
    TwoAssetGrid(const Exercisable& terms, const QuantLibMarket& market)
        : terms_(terms),
          market_(market),
          expiry_(terms.times.back()),
          times_(market.time_grid(terms.times, expiry_)) {
        for (std::size_t asset = 0; asset < 2; ++asset) {
            deviations_[asset] = std::sqrt(market.variance(expiry_, asset));
            for (const double time : times_) {
                drifts_[asset] =
                    std::max(drifts_[asset], std::abs(std::log(market.growth(time, asset))));
            }
        }
    }

    /// Central differences ring where the drift dominates, or all risk lies along one line.
    [[nodiscard]] bool is_sound() const {
        return drifts_[0] < 4 * deviations_[0] && drifts_[1] < 4 * deviations_[1] &&
               std::abs(market_.correlation(0, 1)) < 0.99;
    }

    [[nodiscard]] double work(int density) const {
        std::size_t total = 0;
        for (std::size_t i = 1; i < times_.size(); ++i) total += steps(i, density);
        return static_cast<double>(total) * std::pow(2 * half_cells * density + 1, 2);
    }

    [[nodiscard]] double solve(int density) const {
        const std::array axes{log_spots(0, density), log_spots(1, density)};
        const std::size_t width = axes[0].size();
        const auto& processes = market_.objects().black_scholes;
        Rollback roll_back({processes[0], processes[1]}, market_.correlation(0, 1), axes);

        std::vector<double> values(width * width);
        auto date = terms_.times.rbegin();
        for (std::size_t i = times_.size() - 1; i > 0; --i) {
            if (date != terms_.times.rend() && *date <= times_[i] + one_instant &&
                *date >= times_[i] - one_instant) {
                // At expiry, the mean over a cell evens out where the kinks fall in it.
                exercise(*date, axes, date == terms_.times.rbegin() ? 6 : 1, values);
                ++date;
            }
            roll_back(values, times_[i], times_[i - 1], steps(i, density));
        }
        const double waiting = values[values.size() / 2];
        if (terms_.times.front() > 0) return waiting;
        return std::max(waiting, market_.deferral(0) * paid(market_.spots()));
    }

private:
    static constexpr int half_cells = 14;

    [[nodiscard]] double paid(Spots spots) const {
        return intrinsic(terms_.option, terms_.level(spots), terms_.strike);
    }

    [[nodiscard]] std::size_t steps(std::size_t interval, int density) const {
        const double share = (times_[interval] - times_[interval - 1]) / expiry_;
        return density * static_cast<std::size_t>(std::max(std::ceil(12 * share - 1e-6), 1.0));
    }

    [[nodiscard]] std::vector<double> log_spots(std::size_t asset, int density) const {
        const double deviation = deviations_[asset];
        const double width = deviation + drifts_[asset] / 2;
        const double span = std::asinh((drifts_[asset] + deviation * (6 + deviation / 2)) / width);
        const int cells = half_cells * density;
        std::vector<double> nodes;
        for (int i = -cells; i <= cells; ++i) {
            nodes.push_back(std::log(market_.spot(asset)) + width * std::sinh(span * i / cells));
        }
        return nodes;
    }

    /// `samples` spots in the cell of each node.
    [[nodiscard]] static std::vector<double> sampled(const std::vector<double>& axis, double share,
                                                     std::size_t samples) {
        std::vector<double> spots;
        for (std::size_t i = 0; i < axis.size(); ++i) {
            const double cell =
                i == 0 || i + 1 == axis.size() ? 0 : (axis[i + 1] - axis[i - 1]) / 2;
            for (std::size_t k = 0; k < samples; ++k) {
                const double offset = (static_cast<double>(k) + 0.5) / samples - 0.5;
                spots.push_back(share * std::exp(axis[i] + cell * offset));
            }
        }
        return spots;
    }

    void exercise(double time, const std::array<std::vector<double>, 2>& axes, std::size_t samples,
                  std::vector<double>& values) const {
        const std::vector<double> firsts = sampled(axes[0], market_.share_left(time, 0), samples);
        const std::vector<double> seconds = sampled(axes[1], market_.share_left(time, 1), samples);
        const double weight = market_.deferral(time) / static_cast<double>(samples * samples);
        std::vector<double> now(values.size());
        for (std::size_t j = 0; j < seconds.size(); ++j) {
            for (std::size_t i = 0; i < firsts.size(); ++i) {
                now[j / samples * axes[0].size() + i / samples] +=
                    weight * paid(std::array{firsts[i], seconds[j]});
            }
        }
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::max(values[i], now[i]);
    }

    const Exercisable& terms_;
    const QuantLibMarket& market_;
    double expiry_;
    std::vector<double> times_;
    std::array<double, 2> deviations_ = {};
    std::array<double, 2> drifts_ = {};
};

}  // namespace

Reference exercise_on_two_asset_grid(const Exercisable& terms, const QuantLibMarket& market,
                                     const Effort& effort) {
    const TwoAssetGrid grid(terms, market);
    if (!grid.is_sound()) return no_reference("a grid needs two sources of risk");
    return refine({.operator_name = "Fdm2dBlackScholesOp",
                   .solve = [&](int density) { return grid.solve(density); },
                   .work = [&](int density) { return grid.work(density); },
                   .uneven = true,
                   .size = terms.size},
                  effort);
}

}  // namespace ulam::cpu_ref
