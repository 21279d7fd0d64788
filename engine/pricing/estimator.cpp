#include "engine/pricing/estimator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/plan/heavy_tails.hpp"
#include "engine/random/quantile.hpp"
#include "models/dynamics/leverage_table.hpp"

namespace ulam {
namespace {

/// Every count of paths is a multiple of this.
constexpr std::uint32_t path_unit = 32;

std::size_t draws_of(const Plan& plan) {
    return static_cast<std::size_t>(plan.simulation.steps) * plan.simulation.kernel->factors;
}

/// There the error falls about as 1/N, and only at powers of two.
bool has_few_dimensions(const Plan& plan) {
    return uses_sobol(plan.simulation.kernel->sampling) && draws_of(plan) <= 2;
}

}  // namespace

double paths_that_matter(const Accumulator& accumulator) {
    return accumulator.squares > 0
               ? accumulator.magnitudes * accumulator.magnitudes / accumulator.squares
               : 0;
}

bool few_paths_matter(const Accumulator& accumulator) {
    return paths_that_matter(accumulator) <= few_paths;
}

std::uint32_t first_paths(const Plan& plan) {
    return draws_of(plan) > 32 && !plan.exercise ? 64 : 256;
}

PriceEstimator::PriceEstimator(const Plan& plan, const Settings& settings, Purpose purpose)
    : plan_(plan), settings_(settings), purpose_(purpose), controls_(plan.controls.size()) {
    if (plan.simulation.steps == 0) {
        wanted_ = {purpose, 0, 1};
    } else if (settings.paths) {
        wanted_ = {purpose, 0,
                   static_cast<std::uint32_t>((*settings.paths + replicates - 1) / replicates)};
    } else {
        wanted_ = {has_few_dimensions(plan) ? Purpose::pilot : purpose, 0, first_paths(plan)};
    }
}

void PriceEstimator::ask(JobList& jobs) const {
    jobs.add(plan_.simulation, plan_.simulation_hash, wanted_.value(), plan_.own.data());
    for (const std::vector<double>& own : plan_.controls) jobs.add_to_last(own.data());
}

ReplicateMeans PriceEstimator::plain_means() const {
    ReplicateMeans result = accumulator_.sums;
    for (double& sum : result) sum /= done_;
    return result;
}

void PriceEstimator::update_means() {
    means_ = plain_means();
    // A few lucky paths can line up with anything.
    if (controls_.empty() || few_paths_matter(accumulator_)) return;
    std::vector<ReplicateMeans> controls = controls_;
    for (ReplicateMeans& control : controls) {
        for (double& sum : control) sum /= done_;
    }
    means_ = controlled(means_, controls);
}

/// A payment that N paths may all have missed, or all have made, adds this over N to the error.
/// Where a payoff jumps, stratified replicates often agree exactly while each is off by up to
/// half a path's worth: that is size/(2·N/32) for each, over √32.
double PriceEstimator::unseen_payment() const {
    const double jump = plan_.simulation.kernel->payoff_jumps
                            ? std::max(plan_.jump_share, std::min(plan_.jump_size, 1.0))
                            : std::min(plan_.jump_size, 1.0);
    // Where σ√T is large, nearly all spots end near zero, and so nearly all paths pay the same.
    const bool is_lopsided =
        plan_.tail_deviation > 2 && plan_.scheme.measure.kind != MeasureChange::Kind::drift;
    const double size =
        std::max(plan_.weighted_size, is_lopsided ? accumulator_.magnitudes / paths() : 0);
    return size * std::max(jump * std::sqrt(replicates) / 2,
                           is_lopsided || few_paths_matter(accumulator_) ? 1.0 : 0.0);
}

/// Where the largest of N payments carry the value, the runs that missed them are low, and their
/// replicates agree. For payments like a lognormal of deviation s, the share of the value beyond
/// the reach of N paths is Φ(s + Φ⁻¹(1/N)). The sample gives s, and the market bounds it.
double PriceEstimator::unseen_tail() const {
    constexpr double light = 0.9;
    if (!plan_.may_have_tail || plan_.tail_deviation <= light || accumulator_.magnitudes == 0)
        return 0;
    const double deviation =
        std::min(plan_.tail_deviation,
                 std::sqrt(std::log(std::max(paths() / paths_that_matter(accumulator_), 1.0))));
    if (deviation <= light) return 0;
    const double share =
        std::erfc(-(deviation + normal_quantile(1 / paths())) / std::numbers::sqrt2) / 2;
    // Measured on calls: with this factor, 95% intervals hold up to σ√T = 2.
    return 1.6 * share * accumulator_.magnitudes / paths();
}

/// A control can match every path that was drawn, as the forward does a call far in the money. The
/// paths that it would not match are as far off as paths are from each other.
double PriceEstimator::unseen_beside_controls() const {
    if (controls_.empty()) return 0;
    const double variance = accumulator_.squares / paths() - std::pow(mean_of(plain_means()), 2);
    return 0.5 * std::sqrt(std::max(variance, 0.0)) / paths();
}

double PriceEstimator::rounding_error() const {
    const double few_ulps =
        plan_.simulation.kernel->precision == Precision::mixed ? 0x1p-22 : 0x1p-46;
    const double magnitude = accumulator_.magnitudes / paths();
    // Far out of the money, a price changes so many times as fast as the spot.
    const double elasticity = 8 / (plan_.deviation + 1e-9);
    return few_ulps *
           std::max({plan_.weighted_size, magnitude, std::min(elasticity * magnitude, plan_.size)});
}

double PriceEstimator::std_error() const {
    if (plan_.simulation.steps == 0) return 0;
    return std::max({standard_error_of(means()), unseen_payment() / paths(), unseen_tail(),
                     unseen_beside_controls(), rounding_error()});
}

double PriceEstimator::target() const {
    const Tolerance& tolerance = settings_.tolerance;
    if (!tolerance.relative) return tolerance.value;
    const double price = std::abs(mean_of(means_));
    double scale = std::max(price, Tolerance::spot_share * std::min(plan_.spot, plan_.size));
    if (!tolerance.is_default()) return tolerance.value * scale;
    // A swap's price is a small difference of its gains and losses, and most of a note's is a bond.
    if (price < 0.01 * plan_.notional) scale = std::max(scale, accumulator_.magnitudes / paths());
    if (price > plan_.notional / 2) scale = std::max(plan_.notional, price) / 2;
    return tolerance.value * scale;
}

double PriceEstimator::aim() const { return std::max({target(), rounding_error(), 1e-300}); }

std::uint32_t PriceEstimator::most() const {
    return std::max(std::bit_floor(static_cast<std::uint32_t>(settings_.max_paths / replicates)),
                    first_paths(plan_));
}

double PriceEstimator::paths_needed() const {
    return done_ * std::max(std::pow(standard_error_of(means_) / aim(), 2), std_error() / aim());
}

/// Sobol points are evenly spread at powers of two, and may gain faster than 1/√N. So the count
/// goes to the last power that is surely needed, and from there by quarters.
std::uint32_t PriceEstimator::next_count() const {
    const double by_floors = std_error() / aim();
    const double shortfall = standard_error_of(means_) / aim();
    const bool is_sobol = uses_sobol(plan_.simulation.kernel->sampling);
    const auto count_at = [&](double power) {
        const double growth =
            std::clamp(std::max(std::pow(shortfall, power), by_floors), 1.0, 32.0);
        return static_cast<std::uint32_t>(std::min<double>(std::ceil(done_ * growth), most()));
    };
    const std::uint32_t power = std::bit_floor(done_);
    if (has_few_dimensions(plan_)) return std::max(std::bit_floor(count_at(1)), 2 * power);
    if (const std::uint32_t sure = std::bit_floor(count_at(is_sobol ? 1.5 : 1.8)); sure > power)
        return sure;
    const std::uint32_t unit = std::max(power / 4, path_unit);
    return std::clamp((count_at(2) + unit - 1) / unit * unit, done_ + unit, 2 * power);
}

void PriceEstimator::end_pilot_round() {
    const double shortfall = std::max(1.1 * spread_of_mean(means_) / aim(), 1.0);
    // A long extrapolation would overshoot.
    if (shortfall > 4 && done_ * 16 < most()) {
        wanted_ = {Purpose::pilot, done_, 3 * done_};
        return;
    }
    const double needed =
        std::max(done_ * std::pow(shortfall, 1.25), unseen_payment() / aim() / replicates);
    wanted_ = {Purpose::pricing, 0,
               std::bit_ceil(static_cast<std::uint32_t>(std::min<double>(needed, most())))};
    accumulator_ = {};
    std::ranges::fill(controls_, ReplicateMeans{});
    done_ = 0;
}

void PriceEstimator::take(std::span<const Accumulator>& accumulators) {
    const PathRange range = wanted_.value();
    const Accumulator& own = accumulators.front();
    for (unsigned r = 0; r < replicates; ++r) {
        accumulator_.sums[r] += own.sums[r];
        for (std::size_t i = 0; i < controls_.size(); ++i)
            controls_[i][r] += accumulators[i + 1].sums[r] - own.sums[r];
    }
    accumulator_.magnitudes += own.magnitudes;
    accumulator_.squares += own.squares;
    accumulators = accumulators.subspan(1 + controls_.size());
    done_ += range.count;
    update_means();
    wanted_.reset();
    if (!std::isfinite(mean_of(means_)) || settings_.paths) return;
    if (range.purpose != purpose_) {
        end_pilot_round();
    } else if (std_error() > aim() && done_ < most()) {
        wanted_ = {purpose_, done_, next_count() - done_};
    }
}

std::string_view PriceEstimator::variance_reduction() const {
    const MeasureChange::Kind measure = plan_.scheme.measure.kind;
    if (measure == MeasureChange::Kind::share_mixture) return "share_mixture";
    if (measure != MeasureChange::Kind::none) return "importance_sampling";
    if (plan_.scheme.is_conditioned) return "conditioning";
    return !controls_.empty() && means_ != plain_means() ? "control_variate" : "";
}

/// A mixture bounds what grows like a spot, but not what grows faster, as its square does.
bool PriceEstimator::has_heavy_tail() const {
    const double usual = std::max(plan_.size, accumulator_.magnitudes / paths());
    return plan_.may_have_tail || accumulator_.squares > 50 * usual * accumulator_.magnitudes;
}

Outcome PriceEstimator::outcome() const {
    Price price{
        .value = mean_of(means()), .std_error = std_error(), .steps = plan_.simulation.steps};
    if (!std::isfinite(price.value) || !std::isfinite(price.std_error)) {
        if (!plan_.failure.empty()) return FieldError("script", plan_.failure);
        return FieldError("price",
                          "a path overflowed: the market's rates or volatilities are too "
                          "large for this expiry and precision");
    }
    price.warnings = plan_.warnings;
    price.currency = plan_.currency;
    price.variance_reduction = variance_reduction();
    price.scheme = plan_.scheme;
    price.fx = plan_.fx;
    if (price.steps == 0) return price;
    price.paths = std::uint64_t{replicates} * done_;
    if (auto warning = has_heavy_tail() ? tail_warning(plan_) : std::nullopt)
        price.warnings.push_back(std::move(*warning));
    const double scale = std::max(std::abs(price.value), 0.01 * plan_.size);
    if (plan_.has_step_bias) price.step_bias = plan_.step_bias_share * scale + plan_.excursion_bias;
    if (price.step_bias > 0.05 * scale) {
        price.warnings.emplace_back(
            "its variance is so small beside its vol of vol that the time steps cannot follow it: "
            "see step_bias, and raise --steps-per-year");
    }
    double vol_error = plan_.vol_error;
    for (const ir::SharedTable& table : plan_.simulation.tables) {
        const double miss = table->leverage ? leverage_miss(*table, plan_.horizon) : 0;
        if (auto refusal = refusal_of_leverage(miss)) return std::move(*refusal);
        vol_error = std::max(vol_error, 2 * miss - 0.01);
    }
    // That of an option at the money, and for a cheap trade an envelope of those out of the money.
    const double at_the_money = 0.4 * plan_.deviation * plan_.size;
    const double payments = std::max(std::abs(price.value), accumulator_.magnitudes / paths());
    price.step_bias += vol_error * std::min(at_the_money, 4 * payments + at_the_money / 20);
    price.exercise_bias = plan_.exercise_bias_share * scale;
    if (!settings_.paths && price.std_error > target()) {
        price.warnings.push_back(fmt::format(
            "the standard error {:.2g} is above the {:.2g} asked for: {}", price.std_error,
            target(),
            price.std_error > rounding_error() ? "it reached the limit on paths"
                                               : "rounding allows no less at this --precision"));
    }
    // The error bar allows for it. This points out that the default settings might do better.
    if (accumulator_.magnitudes == 0 && plan_.deviation > 0 && !settings_.reduces_variance()) {
        price.warnings.emplace_back("no path paid anything: the price is small, not exactly zero");
    }
    return price;
}

}  // namespace ulam
