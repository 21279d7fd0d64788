#pragma once

#include <optional>
#include <string>

#include "engine/greeks/estimate.hpp"
#include "engine/greeks/scale.hpp"
#include "engine/greeks/sensitivity_plan.hpp"

namespace ulam {

/// Runs one trade's `SensitivityPlan` in rounds of paths, each Greek until it has its tolerance.
///
/// A Greek is off to first order in the error of an exercise rule, where a price is only to second.
/// So a trade with a rule gets a newly trained one for each round, and the spread between rounds
/// counts in the error.
class GreeksEstimator {
public:
    /// `plan` is trained, if it needs to be, and must outlive it. Throws `FieldError`.
    GreeksEstimator(const Position& position, const Plan& plan, double price,
                    const Settings& settings, Planner& planner, Device& cpu);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] SensitivityPlan& sensitivities() { return sensitivities_; }
    /// The work to do next, if any.
    [[nodiscard]] const std::optional<SensitivityPlan::Round>& wanted() const { return wanted_; }
    void add(std::span<const Accumulator> accumulators, std::span<const AdjointSums> sums);

    /// The Greeks' estimates, once no round is wanted.
    [[nodiscard]] std::vector<GreekEstimate> estimates() const;
    /// The paths of the Greek that took most.
    [[nodiscard]] std::uint64_t paths() const;
    /// Names the Greeks that missed their tolerance, if any did.
    [[nodiscard]] std::optional<std::string> warning() const;

private:
    /// One formula's results so far.
    struct Running {
        /// The sum over rounds of each round's means, times its paths.
        SensitivityPlan::Means sums = {};
        /// The estimates that those give.
        ReplicateMeans means = {};
        /// Paths of each replicate.
        double paths = 0;
        /// The paths and the mean of each round.
        std::vector<std::pair<double, double>> rounds = {};
    };

    [[nodiscard]] double first_paths() const;
    [[nodiscard]] double scale_of(std::size_t formula) const;
    [[nodiscard]] double tolerance_of(std::size_t formula) const;
    [[nodiscard]] double bias_of(std::size_t formula) const;
    [[nodiscard]] double unseen_path(std::size_t formula) const;
    [[nodiscard]] double error_between_rules(std::size_t formula) const;
    [[nodiscard]] double noise_of(std::size_t formula) const;
    [[nodiscard]] double noise_allowed(std::size_t formula) const;
    [[nodiscard]] double paths_needed(std::size_t formula) const;
    [[nodiscard]] double seconds_a_point(const std::vector<bool>& formulas) const;
    [[nodiscard]] double seconds_left() const;
    /// Sets `active_`. Returns the fewest paths that an active formula lacks, or else infinity.
    double choose_formulas();
    void begin_stage(double paths, int rounds);
    void plan_stage();

    const Plan& plan_;
    const Settings& settings_;
    SensitivityPlan sensitivities_;
    GreekScale scale_;
    bool has_rule_;
    /// The rule has many dates, and is fitted to short rates besides the spots.
    bool has_dense_rule_on_rates_;
    std::vector<Running> running_;

    /// A stage is one round, or where there is a rule several equal ones, of the same formulas.
    std::vector<bool> active_;
    int stages_ = 0;
    int rounds_left_ = 0;
    PathRange range_;
    std::optional<SensitivityPlan::Round> wanted_;
    double seconds_spent_ = 0;
    bool ran_out_of_time_ = false;
    bool ran_out_of_paths_ = false;
};

}  // namespace ulam
