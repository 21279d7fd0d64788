#include "cpu_ref/paths.hpp"

#include <ql/math/distributions/normaldistribution.hpp>
#include <ql/math/randomnumbers/sobolrsg.hpp>
#include <ql/methods/montecarlo/brownianbridge.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/random_rates.hpp"
#include "cpu_ref/rough_assets.hpp"

namespace ulam::cpu_ref {
namespace {

namespace ql = QuantLib;

constexpr std::size_t replicates = 32;

/// At a budget of 1, in units of one lognormal step of one asset.
constexpr double most_work = 1e8;

double longest_pair_of_steps(const Heston& model, double horizon) {
    const double usual = 0.125 / std::max({model.kappa, 2 * model.xi, 1.0});
    const double variance = model.v0 + model.kappa * model.theta * horizon;
    if (variance == 0 || model.xi == 0) return usual;
    // A variance v reaches zero in about v/ξ² years. Halving a far longer step changes little, so
    // it would look converged. The least step only keeps the list short: no budget reaches it.
    return std::min(usual, std::max(2 * variance / (model.xi * model.xi), horizon * 0x1p-17));
}

/// The times of a path's steps.
struct Steps {
    /// From 0. They include the market's grid.
    std::vector<double> times;
    /// Otherwise they come in equal pairs.
    bool exact;

    Steps(const std::vector<double>& observed, bool continuous, const QuantLibMarket& market)
        : times(market.time_grid(observed, observed.back())),
          exact(market.has_known_variance(observed.back())) {
        if (exact) return;
        double longest = times.back() / 16;
        for (std::size_t asset = 0; asset < market.assets(); ++asset) {
            if (const Heston* model = market.square_root_variance(asset))
                longest = std::min(longest, longest_pair_of_steps(*model, times.back()));
            if (market.local_vol(asset)) longest = std::min({longest, times.back() / 32, 1.0 / 32});
            if (market.rough_bergomi(asset)) longest = std::min(longest, times.back() / 128);
        }
        std::vector<double> grid = std::exchange(times, {0});
        // A level a tick away is hit at once or never. A bridge over a long first step would take
        // its variance from long after that, and so would one of twice the length.
        if (continuous && market.square_root_variance()) {
            constexpr int halvings = 7;
            const double first = std::min(grid[1], longest);
            for (int i = 1; i <= halvings; ++i)
                grid.insert(grid.begin() + 1, std::ldexp(first, -i));
        }
        for (std::size_t i = 1; i < grid.size(); ++i) {
            const int steps = 2 * static_cast<int>(std::ceil((grid[i] - grid[i - 1]) / longest));
            for (int k = 1; k <= steps; ++k) {
                times.push_back(std::lerp(grid[i - 1], grid[i], static_cast<double>(k) / steps));
            }
        }
    }

    [[nodiscard]] double work(const QuantLibMarket& market) const {
        const auto steps = static_cast<double>(times.size() - 1);
        const auto assets = static_cast<double>(market.assets());
        double total = 1;
        for (std::size_t asset = 0; asset < market.assets(); ++asset) {
            // A surface is simulated twice.
            const double own = market.rough_bergomi(asset) ? 2 + steps / 512
                               : market.heston(asset)      ? 12
                               : market.local_vol(asset)   ? 20
                                                           : 1.5;
            const double jumps = market.jumps(asset).intensity * times.back();
            total += steps * (own + assets / 30) + (jumps > 0 ? 2 + 4 * jumps : 0);
        }
        return total;
    }
};

/// Draws the `Luck` of each path. The dimensions that carry most are Sobol's: the number of each
/// asset's jumps and their sum, and then the coarsest points of the Brownian bridges.
class Dice {
public:
    Dice(const std::vector<double>& times, const QuantLibMarket& market, std::uint64_t seed)
        : horizon_(times.back()),
          bridge_(std::vector<double>(times.begin() + 1, times.end())),
          random_(seed),
          normals_(bridge_.size()),
          rough_(market, times) {
        std::size_t factors = market.assets();
        for (std::size_t asset = 0; asset < market.assets(); ++asset) {
            if (market.square_root_variance(asset) || market.rough_bergomi(asset)) ++factors;
            const Jumps& jumps = market.jumps(asset);
            if (jumps.intensity == 0) continue;
            JumpCounts counts(jumps.intensity * horizon_);
            std::partial_sum(counts.chances.begin(), counts.chances.end(), counts.chances.begin());
            jumpers_.push_back({asset, jumps, counts.fewest, std::move(counts.chances)});
        }
        luck_.normals.assign(factors, normals_);
        luck_.jumps.resize(market.assets());
        point_.resize(2 * jumpers_.size() + std::min<std::size_t>(factors * bridge_.size(), 256));
        sobol_ = std::make_unique<ql::SobolRsg>(point_.size(), 1, ql::SobolRsg::JoeKuoD7);
        shifts_.resize(replicates * point_.size());
        for (std::uint32_t& shift : shifts_) shift = random_word();
    }

    /// The first point is the origin, which QuantLib skips but a balanced net needs.
    void next_point() { std::ranges::copy(sobol_->nextInt32Sequence(), point_.begin()); }

    const Luck& draw(std::size_t replicate) {
        shift_ = &shifts_[replicate * point_.size()];
        for (std::size_t i = 0; i < jumpers_.size(); ++i) draw_jumps(jumpers_[i], 2 * i);
        const std::size_t factors = luck_.normals.size();
        for (std::size_t factor = 0; factor < factors; ++factor) {
            for (std::size_t i = 0; i < normals_.size(); ++i) {
                normals_[i] = normal(2 * jumpers_.size() + i * factors + factor);
            }
            bridge_.transform(normals_.begin(), normals_.end(), luck_.normals[factor].begin());
        }
        rough_.add_variances(luck_, [&] { return normal(pseudo_random); });
        return luck_;
    }

private:
    struct Jumper {
        std::size_t asset;
        Jumps jumps;
        int fewest;
        /// The chance of at most `fewest` jumps, of at most one more, and so on.
        std::vector<double> at_most;
    };

    static constexpr std::size_t pseudo_random = SIZE_MAX;

    std::uint32_t random_word() { return static_cast<std::uint32_t>(random_() >> 32); }

    double uniform(std::size_t dimension) {
        const std::uint32_t word =
            dimension < point_.size() ? point_[dimension] ^ shift_[dimension] : random_word();
        return (word + 0.5) * 0x1p-32;
    }

    double normal(std::size_t dimension) {
        return ql::InverseCumulativeNormal::standard_value(uniform(dimension));
    }

    void draw_jumps(const Jumper& jumper, std::size_t dimension) {
        std::vector<Jump>& jumps = luck_.jumps[jumper.asset];
        jumps.resize(jumper.fewest + (std::ranges::lower_bound(jumper.at_most, uniform(dimension)) -
                                      jumper.at_most.begin()));
        if (jumps.empty()) return;
        double total = 0;
        for (Jump& jump : jumps) {
            jump = {horizon_ * uniform(pseudo_random), normal(pseudo_random),
                    normal(pseudo_random)};
            total += jump.size;
        }
        // The mean of independent normals is independent of the rest, so it can be replaced.
        const auto count = static_cast<double>(jumps.size());
        const double shift = normal(dimension + 1) / std::sqrt(count) - total / count;
        for (Jump& jump : jumps) {
            jump.size = jumper.jumps.mean + jumper.jumps.vol * (jump.size + shift);
        }
        std::ranges::sort(jumps, {}, &Jump::time);
    }

    double horizon_;
    ql::BrownianBridge bridge_;
    std::mt19937_64 random_;
    std::vector<double> normals_;
    RoughAssets rough_;
    std::vector<Jumper> jumpers_;
    std::vector<std::uint32_t> point_;
    std::unique_ptr<ql::SobolRsg> sobol_;
    std::vector<std::uint32_t> shifts_;
    const std::uint32_t* shift_ = nullptr;
    Luck luck_;
};

/// The intervals of the grid that a walk takes at a time, and that it holds a rough variance for.
struct Coarseness {
    std::size_t stride = 1;
    std::size_t held = 1;
};

/// Walks a path, and reads it at a payoff's times.
class Observer {
public:
    Observer(const std::vector<double>& observed, const Steps& steps, Coarseness coarseness,
             bool continuous, const QuantLibMarket& market)
        : walk_(market, steps.times, coarseness.stride, coarseness.held, continuous),
          assets_(market.assets()),
          spots_(observed.size() * assets_),
          variances_(spots_.size()) {
        for (const double time : observed) {
            rows_.push_back(std::ranges::lower_bound(steps.times, time - one_instant) -
                            steps.times.begin());
        }
    }

    Path operator()(const Luck& luck) {
        walk_(luck);
        std::size_t i = 0;
        for (const std::size_t row : rows_) {
            for (std::size_t asset = 0; asset < assets_; ++asset, ++i) {
                spots_[i] = walk_.spot(row, asset);
                variances_[i] = walk_.variance(row, asset);
            }
        }
        return {spots_, variances_, walk_.bridges()};
    }

private:
    Walk walk_;
    std::size_t assets_;
    std::vector<std::size_t> rows_;
    std::vector<double> spots_;
    std::vector<double> variances_;
};

/// What one path pays, and its control.
struct Sample {
    double value = 0;
    double control = 0;

    void operator+=(const Sample& other) {
        value += other.value;
        control += other.control;
    }
    Sample operator-(const Sample& other) const {
        return {value - other.value, control - other.control};
    }
    Sample operator*(double factor) const { return {factor * value, factor * control}; }
};

Sample sample(const PathPayoff& payoff, const Path& path) {
    const auto* of_spots = std::get_if<PathValue>(&payoff.value);
    const auto& control = payoff.control;
    return {of_spots ? (*of_spots)(path.spots) : std::get<WholePathValue>(payoff.value)(path),
            control ? control->value(path.spots) - control->mean : 0};
}

/// What is made of the change from the coarse walks to the fine one.
struct Extrapolation {
    /// So many times the change is added to the value, and so many to its bias.
    double gain = 0;
    double doubt = 1;
};

/// Where the steps' error is of first order, it is extrapolated away, and still counted. A rough
/// variance's falls as the step to a power from H + ½, while steps are long, to 3H + ½ or 1.
Extrapolation extrapolation_for(const PathPayoff& payoff, const QuantLibMarket& market) {
    if (const std::optional<double> hurst = market.roughest()) {
        const auto gain_at = [](double power) {
            return 1 / (std::pow(4, std::min(power, 1.0)) - 1);
        };
        const double most = gain_at(*hurst + 0.5);
        const double least = gain_at(3 * *hurst + 0.5);
        bool is_mixed = false;
        for (std::size_t asset = 0; asset < market.assets(); ++asset)
            is_mixed = is_mixed || market.heston(asset) || market.local_vol(asset);
        return {(most + least) / 2, is_mixed ? 1 : (most - least) / 2};
    }
    // QE by itself does better than first order.
    const bool is_first_order =
        payoff.continuous || market.assets() > 1 || !market.heston() || market.quanto_drag() != 0;
    return {is_first_order ? 1.0 : 0.0};
}

/// The first four moments of some numbers.
class Moments {
public:
    void add(double number) {
        if (count_++ == 0) first_ = number;
        double power = 1;
        for (double& sum : sums_) sum += power *= number - first_;
    }

    /// Whether under about 30 of them make all of the spread: that is their count over their
    /// kurtosis.
    [[nodiscard]] bool rest_on_few() const {
        const double mean = sums_[0] / count_;
        const double second = sums_[1] - mean * sums_[0];
        const double fourth =
            sums_[3] - mean * (4 * sums_[2] - mean * (6 * sums_[1] - 3 * mean * sums_[0]));
        return second * second < 30 * fourth;
    }

private:
    double count_ = 0;
    double first_ = 0;
    /// Of the powers of each number less the first.
    std::array<double, 4> sums_ = {};
};

class Estimate {
public:
    Estimate(Extrapolation extrapolation, const PathPayoff& payoff)
        : extrapolation_(extrapolation), size_(payoff.size), is_bounded_(payoff.bounded) {}

    /// With a `coarsest` walk, the extrapolation from it is a check on that from the `coarse` one.
    void add(std::size_t replicate, Sample fine, const Sample& coarse,
             const std::optional<Sample>& coarsest = {}) {
        if (paths_ == 0) first_value_ = fine.value;
        if (fine.value != first_value_) ++unlike_first_;
        if (fine.value == 0) ++worthless_;
        ++paths_;
        values_.add(fine.value);
        controls_.add(fine.control);
        step_effect_ += fine - coarse;
        fine += (fine - coarse) * extrapolation_.gain;
        if (coarsest) disagreement_ += fine - coarse - (coarse - *coarsest) * extrapolation_.gain;
        sums_[replicate] += fine;
        total_ += fine;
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

    [[nodiscard]] double step_bias() const {
        return (extrapolation_.doubt * std::abs(controlled(step_effect_)) +
                std::abs(controlled(disagreement_)) / 2) /
               paths_;
    }

    /// Where nearly all paths pay the same, their spread says nothing of the rest. This is then
    /// the worth of an outcome that they may all have missed.
    [[nodiscard]] double unseen_value() const {
        return is_lopsided() ? 5 / paths_ * std::max(size_, std::abs(total_.value) / paths_) : 0;
    }

    [[nodiscard]] double control_weight() const {
        const double spread = control_square_ - total_.control * total_.control / paths_;
        if (spread <= 1e-9 * control_square_ || is_lopsided()) return 0;
        // Such a control's weight would be huge, and its mean is of paths that were not drawn.
        if (is_bounded_ && controls_.rest_on_few()) return 0;
        return (cross_ - total_.value * total_.control / paths_) / spread;
    }

private:
    /// Whether nearly all paths pay the same. So does a put on a spot that nearly always collapses,
    /// although no two of its paths are equal.
    [[nodiscard]] bool is_lopsided() const {
        return std::min(unlike_first_, paths_ - worthless_) < 200 ||
               (is_bounded_ && values_.rest_on_few());
    }

    [[nodiscard]] double controlled(const Sample& sum) const {
        return sum.value - control_weight() * sum.control;
    }

    Extrapolation extrapolation_;
    double size_;
    bool is_bounded_;
    Moments values_;
    Moments controls_;
    std::array<Sample, replicates> sums_;
    Sample total_;
    Sample step_effect_;
    Sample disagreement_;
    double paths_ = 0;
    double cross_ = 0;
    double control_square_ = 0;
    double first_value_ = 0;
    double unlike_first_ = 0;
    double worthless_ = 0;
};

Reference on_forwards(const PathPayoff& payoff, const QuantLibMarket& market) {
    const Steps steps(payoff.times, payoff.continuous, market);
    Observer observe(payoff.times, steps, {}, payoff.continuous, market);
    const Luck none{
        .normals = std::vector(2 * market.assets(), std::vector<double>(steps.times.size())),
        .jumps = std::vector<std::vector<Jump>>(market.assets()),
        .vol_factors = std::vector(market.assets(), std::vector<double>(steps.times.size(), 1))};
    return {.value = sample(payoff, observe(none)).value,
            .method = "payoff on QuantLib's forwards",
            .bias = 1e-12 * payoff.size};
}

std::string describe_paths(const QuantLibMarket& market, double horizon) {
    std::set<std::string> processes;
    for (std::size_t asset = 0; asset < market.assets(); ++asset) {
        processes.insert(market.heston(asset)          ? "HestonProcess"
                         : market.leverage(asset)      ? "HestonProcess with QuantLib's leverage"
                         : market.rough_bergomi(asset) ? "an exact rough variance"
                         : market.local_vol(asset)     ? "local volatility"
                                                       : "GeneralizedBlackScholesProcess");
    }
    std::string names;
    for (const std::string& name : processes) names += (names.empty() ? "" : " and ") + name;
    return "payoff on Sobol paths of " + names + (market.has_jumps(horizon) ? " with jumps" : "");
}

Reference simulate_with_rates(const PathPayoff& payoff, const QuantLibMarket& market,
                              const Effort& effort) {
    NormalPaths paths(payoff, market);
    const std::size_t count = paths.dimensions();
    ql::SobolRsg sobol(count, 1, ql::SobolRsg::JoeKuoD7);
    std::mt19937 random(effort.seed);
    std::vector<std::uint32_t> shifts(replicates * count);
    std::ranges::generate(shifts, std::ref(random));
    // The first point is the origin, as in `Dice`.
    std::vector<std::uint32_t> point(count);
    std::vector<double> normals(count);
    const double work_per_point = replicates * static_cast<double>(count * (32 + count)) / 32;
    Estimate estimate(Extrapolation{}, payoff);
    for (std::size_t points = 1;; ++points) {
        for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
            for (std::size_t i = 0; i < count; ++i)
                normals[i] = ql::InverseCumulativeNormal::standard_value(
                    ((point[i] ^ shifts[replicate * count + i]) + 0.5) * 0x1p-32);
            const auto [path, deflator] = paths(normals);
            Sample one = sample(payoff, path);
            one.value *= deflator;
            if (payoff.control)
                one.control += (deflator - 1) * (one.control + payoff.control->mean);
            estimate.add(replicate, one, one);
        }
        std::ranges::copy(sobol.nextInt32Sequence(), point.begin());
        if (points < 64 || !std::has_single_bit(points)) continue;
        const double bias = estimate.unseen_value();
        if (estimate.std_error() + bias > error_goal(estimate.value(), payoff.size, effort) &&
            2 * static_cast<double>(points) * work_per_point <= most_work * effort.budget)
            continue;
        return {estimate.value(), "payoff on jointly normal spots and Hull–White deflators",
                estimate.std_error(), bias};
    }
}

/// Most of a rough path's noise is too fast for Sobol points, and is in its last spots too.
PathPayoff with_forwards_as_control(PathPayoff payoff, const QuantLibMarket& market) {
    const double horizon = payoff.times.back();
    if (payoff.control || !market.roughest() || !market.has_known_forward(horizon)) return payoff;
    std::vector<double> weights(market.assets());
    for (std::size_t asset = 0; asset < weights.size(); ++asset)
        weights[asset] = 1 / market.forward(horizon, asset);
    const auto sum = [weights](Spots spots) {
        return std::inner_product(weights.rbegin(), weights.rend(), spots.rbegin(), 0.0);
    };
    payoff.control = Control{sum, static_cast<double>(weights.size()), 0};
    return payoff;
}

}  // namespace

double work_per_path(const std::vector<double>& times, const QuantLibMarket& market) {
    return Steps(times, false, market).work(market);
}

void for_each_path(const std::vector<double>& times, std::size_t count,
                   const QuantLibMarket& market, std::uint64_t seed,
                   const std::function<void(const Path&)>& visit) {
    const Steps steps(times, false, market);
    Dice dice(steps.times, market, seed);
    Observer observe(times, steps, {}, false, market);
    for (std::size_t path = 0; path < count; ++path, dice.next_point())
        visit(observe(dice.draw(0)));
}

Reference simulate(const PathPayoff& given, const QuantLibMarket& market, const Effort& effort) {
    const PathPayoff payoff = with_forwards_as_control(given, market);
    const double horizon = payoff.times.back();
    const bool has_rates = has_random_rates(market.own());
    if (market.is_certain(horizon) && !has_rates) return on_forwards(payoff, market);
    for (std::size_t asset = 0; asset < market.assets(); ++asset) {
        const Heston* heston = market.heston(asset);
        const double excess = heston ? std::max(excess_variance(*heston, horizon), 0.0) : 0;
        if (std::sqrt(market.risk(horizon, asset) + excess) > 2.5 && !payoff.bounded) {
            return no_reference("the tails are too heavy for a Monte Carlo error to hold");
        }
    }

    if (has_rates) return simulate_with_rates(payoff, market, effort);

    const Steps steps(payoff.times, payoff.continuous, market);
    const double work_per_point = replicates * (steps.work(market) + payoff.extra_work);
    constexpr double fewest_points = 64;
    if (fewest_points * work_per_point > 2 * most_work * stretched_budget(effort)) {
        return no_reference("too many steps to simulate");
    }
    Dice dice(steps.times, market, effort.seed);
    Observer observe(payoff.times, steps, {}, payoff.continuous, market);
    std::optional<Observer> observe_coarsely;
    std::optional<Observer> observe_most_coarsely;
    if (!steps.exact)
        observe_coarsely.emplace(payoff.times, steps, Coarseness{2, 4}, payoff.continuous, market);
    if (!steps.exact && market.roughest())
        observe_most_coarsely.emplace(payoff.times, steps, Coarseness{2, 16}, payoff.continuous,
                                      market);
    Estimate estimate(extrapolation_for(payoff, market), payoff);
    std::size_t points = 0;
    for (double goal = fewest_points;; goal *= 2) {
        for (; static_cast<double>(points) < goal; ++points, dice.next_point()) {
            for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
                const Luck& luck = dice.draw(replicate);
                const Sample fine = sample(payoff, observe(luck));
                estimate.add(replicate, fine,
                             observe_coarsely ? sample(payoff, (*observe_coarsely)(luck)) : fine,
                             observe_most_coarsely
                                 ? std::optional(sample(payoff, (*observe_most_coarsely)(luck)))
                                 : std::nullopt);
            }
        }
        const double value = estimate.value();
        const double bias =
            estimate.step_bias() + estimate.unseen_value() +
            (payoff.control ? std::abs(estimate.control_weight()) * payoff.control->bias : 0);
        // Rough paths are so slow that the usual budget often leaves nothing to judge by.
        const bool is_stretched =
            market.roughest() && estimate.std_error() + bias > 0.01 * std::abs(value);
        if (!std::isfinite(value) ||
            estimate.std_error() + bias <= error_goal(value, payoff.size, effort) ||
            2 * goal * work_per_point > (is_stretched ? 4 : 1) * most_work * effort.budget) {
            return {.value = value,
                    .method = describe_paths(market, horizon),
                    .std_error = estimate.std_error(),
                    .bias = bias};
        }
    }
}

}  // namespace ulam::cpu_ref
