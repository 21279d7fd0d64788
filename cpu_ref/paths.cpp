#include "cpu_ref/paths.hpp"

#include <ql/math/distributions/normaldistribution.hpp>
#include <ql/math/matrixutilities/pseudosqrt.hpp>
#include <ql/math/randomnumbers/sobolrsg.hpp>
#include <ql/methods/montecarlo/brownianbridge.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/quantlib_objects.hpp"

namespace ulam::cpu_ref {
namespace {

constexpr std::size_t replicates = 32;

/// At a budget of 1, in units of one lognormal step of one asset.
constexpr double most_work = 1e8;

/// Normal increments of independent Brownian motions, scaled to variance 1.
class Drivers {
public:
    /// `times` starts at 0.
    Drivers(const std::vector<double>& times, std::size_t factors, std::uint64_t seed)
        : bridge_(std::vector<double>(times.begin() + 1, times.end())),
          // Later dimensions carry little variance, and are pseudo-random.
          point_(std::min<std::size_t>(factors * bridge_.size(), 256)),
          sobol_(point_.size(), 1, ql::SobolRsg::JoeKuoD7),
          random_(seed),
          shifts_(replicates * point_.size()),
          normals_(bridge_.size()),
          increments_(factors, normals_) {
        for (std::uint32_t& shift : shifts_) shift = random_word();
    }

    /// The first point is the origin, which QuantLib skips but a balanced net needs.
    void next_point() { std::ranges::copy(sobol_.nextInt32Sequence(), point_.begin()); }

    /// By factor, then by step.
    const std::vector<std::vector<double>>& draw(std::size_t replicate) {
        const std::uint32_t* shift = &shifts_[replicate * point_.size()];
        for (std::size_t factor = 0; factor < increments_.size(); ++factor) {
            for (std::size_t i = 0; i < normals_.size(); ++i) {
                const std::size_t dimension = i * increments_.size() + factor;
                const std::uint32_t word = dimension < point_.size()
                                               ? point_[dimension] ^ shift[dimension]
                                               : random_word();
                normals_[i] = ql::InverseCumulativeNormal::standard_value((word + 0.5) * 0x1p-32);
            }
            bridge_.transform(normals_.begin(), normals_.end(), increments_[factor].begin());
        }
        return increments_;
    }

private:
    std::uint32_t random_word() { return static_cast<std::uint32_t>(random_() >> 32); }

    ql::BrownianBridge bridge_;
    std::vector<std::uint32_t> point_;
    ql::SobolRsg sobol_;
    std::mt19937_64 random_;
    std::vector<std::uint32_t> shifts_;
    std::vector<double> normals_;
    std::vector<std::vector<double>> increments_;
};

/// Turns the drivers into spots at the times of a grid, running through the assets first.
struct Stepper {
    using Walk = std::function<void(const std::vector<std::vector<double>>&, std::span<double>)>;

    std::string name;
    /// Of the drivers. They include the grid's.
    std::vector<double> times;
    std::size_t factors;
    double work_per_path;
    /// Today's spots are already in place.
    Walk walk;
    /// With steps twice as long. Empty if steps are exact.
    Walk coarse_walk = {};
};

Stepper lognormal_stepper(const std::vector<double>& grid, const QuantLibMarket& market) {
    const std::size_t assets = market.assets();
    const std::size_t steps = grid.size() - 1;
    // The process's step is a factor exp(drift + deviation·z) at any spot, so it is asked once.
    std::vector<double> drifts;
    std::vector<double> deviations;
    for (std::size_t step = 0; step < steps; ++step) {
        for (const auto& process : market.objects().black_scholes) {
            const double length = grid[step + 1] - grid[step];
            drifts.push_back(std::log(process->evolve(grid[step], 1, length, 0)));
            deviations.push_back(process->stdDeviation(grid[step], 1, length));
        }
    }
    // The spectral root takes a singular matrix, and puts the largest factors first.
    const ql::Matrix root =
        ql::pseudoSqrt(market.objects().correlation, ql::SalvagingAlgorithm::Spectral);

    const auto size = static_cast<double>(assets);
    return {.name = "GeneralizedBlackScholesProcess",
            .times = grid,
            .factors = assets,
            .work_per_path = 1 + static_cast<double>(steps) * size * (1 + size / 30),
            .walk = [=](const auto& drivers, std::span<double> spots) {
                for (std::size_t step = 0, i = 0; step < steps; ++step) {
                    for (std::size_t asset = 0; asset < assets; ++asset, ++i) {
                        double z = 0;
                        for (std::size_t k = 0; k < assets; ++k) {
                            z += root[asset][k] * drivers[k][step];
                        }
                        spots[i + assets] = spots[i] * std::exp(drifts[i] + deviations[i] * z);
                    }
                }
            }};
}

Stepper heston_stepper(const std::vector<double>& grid, const QuantLibMarket& market) {
    const Heston& model = market.heston();
    const double longest =
        std::min(grid.back() / 16, 0.125 / std::max({model.kappa, 2 * model.xi, 1.0}));
    std::vector<double> times{0};
    std::vector<std::size_t> ends;
    for (std::size_t i = 1; i < grid.size(); ++i) {
        const double length = grid[i] - grid[i - 1];
        const int steps = 2 * static_cast<int>(std::ceil(length / longest));
        for (int k = 1; k <= steps; ++k) times.push_back(grid[i - 1] + length * k / steps);
        ends.push_back(times.size() - 1);
    }
    const shared_ptr<ql::HestonProcess> process = heston_process(market);
    const auto walk = [&](std::size_t stride) {
        return [=](const auto& drivers, std::span<double> spots) {
            ql::Array state = process->initialValues();
            ql::Array normals(2);
            for (std::size_t i = 0, step = 0; i < ends.size(); ++i) {
                for (; step < ends[i]; step += stride) {
                    for (std::size_t k = 0; k < 2; ++k) {
                        const double z = drivers[k][step];
                        normals[k] =
                            stride == 1 ? z : (z + drivers[k][step + 1]) / std::numbers::sqrt2;
                    }
                    const double length = times[step + stride] - times[step];
                    state = process->evolve(times[step], state, length, normals);
                }
                spots[i + 1] = state[0];
            }
        };
    };
    return {.name = "HestonProcess",
            .times = times,
            .factors = 2,
            .work_per_path = 10 * static_cast<double>(times.size()),
            .walk = walk(1),
            .coarse_walk = walk(2)};
}

/// What one path pays, and its control.
struct Sample {
    double value = 0;
    double control = 0;

    void operator+=(const Sample& other) {
        value += other.value;
        control += other.control;
    }
};

/// Reads a payoff off the spots of a grid.
class Observer {
public:
    Observer(const PathPayoff& payoff, const std::vector<double>& grid,
             const QuantLibMarket& market)
        : payoff_(payoff), spots_(grid.size() * market.assets()) {
        for (std::size_t asset = 0; asset < market.assets(); ++asset) {
            spots_[asset] = market.spot(asset);
        }
        for (const double time : payoff.times) {
            const std::size_t row = std::ranges::lower_bound(grid, time - 1e-12) - grid.begin();
            for (std::size_t asset = 0; asset < market.assets(); ++asset) {
                sources_.push_back(row * market.assets() + asset);
            }
        }
        observed_.resize(sources_.size());
    }

    Sample operator()(const Stepper::Walk& walk, const std::vector<std::vector<double>>& drivers) {
        walk(drivers, spots_);
        for (std::size_t i = 0; i < sources_.size(); ++i) observed_[i] = spots_[sources_[i]];
        const auto& control = payoff_.control;
        return {payoff_.value(observed_), control ? control->value(observed_) - control->mean : 0};
    }

private:
    const PathPayoff& payoff_;
    std::vector<double> spots_;
    std::vector<std::size_t> sources_;
    std::vector<double> observed_;
};

class Estimate {
public:
    void add(std::size_t replicate, const Sample& fine, const Sample& coarse) {
        if (paths_ == 0) first_value_ = fine.value;
        if (fine.value != first_value_) ++unlike_first_;
        if (fine.value == 0) ++worthless_;
        ++paths_;
        sums_[replicate] += fine;
        total_ += fine;
        step_effect_ += {fine.value - coarse.value, fine.control - coarse.control};
        cross_ += fine.value * fine.control;
        control_square_ += fine.control * fine.control;
    }

    [[nodiscard]] double value() const { return controlled(total_) / paths_; }

    [[nodiscard]] double std_error() const {
        double squares = 0;
        for (const Sample& sum : sums_) {
            squares += std::pow(controlled(sum) * replicates / paths_ - value(), 2);
        }
        return std::sqrt(squares / (replicates * (replicates - 1)));
    }

    [[nodiscard]] double step_bias() const { return std::abs(controlled(step_effect_)) / paths_; }

    /// Where nearly all paths pay the same, their spread says nothing of the rest. This is then
    /// the chance of an outcome that they may all have missed.
    [[nodiscard]] double unseen_chance() const {
        return std::min(unlike_first_, paths_ - worthless_) < 200 ? 5 / paths_ : 0;
    }

    [[nodiscard]] double control_weight() const {
        const double spread = control_square_ - total_.control * total_.control / paths_;
        if (spread <= 1e-9 * control_square_ || unseen_chance() > 0) return 0;
        return (cross_ - total_.value * total_.control / paths_) / spread;
    }

private:
    [[nodiscard]] double controlled(const Sample& sum) const {
        return sum.value - control_weight() * sum.control;
    }

    std::array<Sample, replicates> sums_;
    Sample total_;
    Sample step_effect_;
    double paths_ = 0;
    double cross_ = 0;
    double control_square_ = 0;
    double first_value_ = 0;
    double unlike_first_ = 0;
    double worthless_ = 0;
};

Reference on_forwards(const PathPayoff& payoff, const QuantLibMarket& market) {
    std::vector<double> forwards;
    for (const double time : payoff.times) {
        for (std::size_t asset = 0; asset < market.assets(); ++asset) {
            forwards.push_back(market.forward(time, asset));
        }
    }
    return {.value = payoff.value(forwards),
            .method = "payoff on QuantLib's forwards",
            .bias = 1e-12 * payoff.size};
}

}  // namespace

Reference simulate(const PathPayoff& payoff, const QuantLibMarket& market, const Effort& effort) {
    const double horizon = payoff.times.back();
    double deviation = 0;
    for (std::size_t asset = 0; asset < market.assets(); ++asset) {
        deviation = std::max(deviation, std::sqrt(market.variance(horizon, asset)));
    }
    if (deviation == 0) return on_forwards(payoff, market);
    if (deviation > 2.5 && !payoff.bounded) {
        return no_reference("the tails are too heavy for a Monte Carlo error to hold");
    }

    const std::vector<double> grid = market.time_grid(payoff.times, horizon);
    const Stepper stepper = market.is_lognormal(horizon) ? lognormal_stepper(grid, market)
                                                         : heston_stepper(grid, market);
    const double work_per_point = replicates * stepper.work_per_path;
    constexpr double fewest_points = 64;
    if (fewest_points * work_per_point > 2 * most_work * std::max(effort.budget, 1.0)) {
        return no_reference("too many steps to simulate");
    }
    Drivers drivers(stepper.times, stepper.factors, effort.seed);
    Observer observe(payoff, grid, market);
    Estimate estimate;
    std::size_t points = 0;
    for (double goal = fewest_points;; goal *= 2) {
        for (; static_cast<double>(points) < goal; ++points, drivers.next_point()) {
            for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
                const auto& normals = drivers.draw(replicate);
                const Sample fine = observe(stepper.walk, normals);
                estimate.add(replicate, fine,
                             stepper.coarse_walk ? observe(stepper.coarse_walk, normals) : fine);
            }
        }
        const double value = estimate.value();
        const double bias =
            estimate.step_bias() + estimate.unseen_chance() * payoff.size +
            (payoff.control ? std::abs(estimate.control_weight()) * payoff.control->bias : 0);
        if (!std::isfinite(value) ||
            estimate.std_error() + bias <= error_goal(value, payoff.size, effort) ||
            2 * goal * work_per_point > most_work * effort.budget) {
            return {.value = value,
                    .method = "payoff on Sobol paths of " + stepper.name,
                    .std_error = estimate.std_error(),
                    .bias = bias};
        }
    }
}

}  // namespace ulam::cpu_ref
