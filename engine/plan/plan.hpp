#pragma once

#include <memory>
#include <shared_mutex>
#include <unordered_map>

#include "engine/device/device.hpp"
#include "engine/job/results.hpp"
#include "engine/plan/training.hpp"
#include "models/trade/market_index.hpp"

namespace ulam {

/// One trade, ready for a device.
struct Plan {
    Simulation simulation;
    /// A hash that is equal for equal simulations.
    std::uint64_t simulation_hash = 0;
    std::vector<double> own;
    /// For each control variate, `own` with it added.
    std::vector<std::vector<double>> controls = {};
    /// See `Recording::has_own_control`.
    bool has_own_control = false;
    /// `own` for each of `Recording::probes`.
    std::vector<std::vector<double>> probes = {};
    PathScheme scheme = {};
    /// Whether all its models have a `LinearDirection`.
    bool is_linear = false;
    /// Set for a trade with early exercise. `simulation` cannot run until it has the trained rule.
    std::shared_ptr<const ExercisePlan> exercise = {};

    /// The size of a typical large payment, in the trade's currency.
    double size = 0;
    /// What such a payment counts for: less than `size` where rare paths are sampled more often.
    double weighted_size = 0;
    /// The share of that by which a path's value can jump: less than 1 under conditioning.
    double jump_share = 1;
    /// A path's time, over what it would be without conditioning.
    double conditioning_cost = 1;
    /// See `Recording::notional`.
    double notional = 0;
    double horizon = 0;
    /// The lowest spot among the trade's underlyings.
    double spot = 0;
    /// The highest σ√T among its underlyings.
    double deviation = 0;
    /// The σ√T on the paths that carry the forward, and that of a lognormal with as heavy a tail.
    double carrying_deviation = 0;
    double tail_deviation = 0;
    /// In a mixture: see `pays_a_maximum`.
    bool feels_ceiling = false;
    /// Whether its payments may have that tail, as they are simulated.
    bool may_have_tail = true;
    /// A large jump of the spot, or its move in a rare excursion of the variance, as a share of it.
    double jump_size = 0;
    /// Whether the trade's model lacks an exact step.
    bool has_step_bias = false;
    /// Whether that bias is measured too: see `measure_step_biases`.
    bool measures_step_bias = false;
    /// The bound on that bias, as a share of the price or of 1% of the size.
    double step_bias_share = 0;
    /// An amount that is added to that bound: see `ExcursionBias` and `TradeRates::misfit`.
    double excursion_bias = 0;
    /// See `Stepping::vol_error`.
    double vol_error = 0;
    /// The bound on the bias of an exercise rule and its dates, in the unit of `step_bias_share`.
    double exercise_bias_share = 0;
    /// Reasons to doubt the price that are known before it is simulated.
    std::vector<std::string> warnings = {};
    /// See `Payoff::on_failure`.
    std::string failure = {};
    std::string currency = {};
    double fx = 1;

    /// Takes the position's currency, and puts its warnings first.
    void describe(const Position& position);
    /// Sets the three deviations of the spots, by the `horizon`.
    void set_deviations(const Market& market);
    /// The plan's memory, without its tables, which trades share.
    [[nodiscard]] std::size_t bytes() const;
};

/// Throws `FieldError` if a parameter is too large for the precision.
void require_representable(const Parameters& parameters, Precision precision);

/// For each of these terms, a trade's own parameters with that term at 1.
std::vector<std::vector<double>> own_with_each(std::span<const std::size_t> terms,
                                               const Kernel& kernel, ir::Inputs& inputs,
                                               const SegmentTimes& last_segment);

/// `asked`, unless paths with this σ√T are so close together that float's rounding would decide
/// which side of a level they fall.
inline Precision precision_for(double deviation, Precision asked) {
    return deviation < 1e-4 ? Precision::full : asked;
}

/// Records trades and compiles each kernel key once. Safe to call from several threads.
class Planner {
public:
    /// A trade's plan, by the scheme that is likely to be best. These throw `FieldError`. `market`
    /// is the trade's own.
    Plan plan(const Position& position, const Settings& settings,
              const std::optional<Statistic>& statistic = {});
    Plan plan(const Terms& terms, const Market& market, const Settings& settings);
    Plan plan(Recording recording, const Market& market, const Settings& settings);

    /// A plan under this change of measure.
    Plan plan_under(const MeasureChange& measure, const Position& position,
                    const Settings& settings);
    /// A plan under the pricing measure, with one normal integrated out if that can be done and
    /// makes a path at most so many times as costly.
    Plan plan_conditioned(const Position& position, const Settings& settings,
                          std::optional<double> most_cost = {});

    Recording record(const Position& position, const Settings& settings,
                     const std::optional<Statistic>& statistic = {}, Pass pass = Pass::pricing);
    Recording record(const Position& position, RecordingOptions options);

    /// A recording whose inputs have labels, for sensitivities.
    Recording record_with_labels(const Position& position, const Settings& settings,
                                 const MeasureChange& measure = {});
    ir::TableCache& tables() { return tables_; }

    /// The kernel, runs and tables, without parameters. It takes the recording's program. The
    /// last term of an adjoint's is `KernelKey::table_unit`.
    /// `Sampling::bridge` becomes `sobol` where there are few steps.
    Simulation lay_out(Recording& recording, const Grid& grid, Sampling sampling,
                       Precision precision, Adjoint adjoint = Adjoint::none,
                       const DrawControls& controls = {});

    [[nodiscard]] std::size_t kernels() const;

private:
    struct Hash {
        std::size_t operator()(const KernelKey& key) const;
    };

    std::shared_ptr<const Kernel> kernel_of(KernelKey key);
    Plan plan(Recording recording, const Position& position, const Settings& settings);
    Plan plan(const Position& position, RecordingOptions options, const Settings& settings);
    Plan conditioned(Plan plain, const Position& position, const Settings& settings,
                     std::optional<double> most_cost);
    /// Fills in `simulation`, and returns the trade's own parameters.
    std::vector<double> prepare(Recording& recording, const Grid& grid, const Settings& settings,
                                Simulation& simulation);

    ir::TableCache tables_;
    mutable std::shared_mutex mutex_;
    std::unordered_map<KernelKey, std::shared_ptr<const Kernel>, Hash> kernels_;
};

}  // namespace ulam
