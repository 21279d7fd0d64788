#pragma once

#include <memory>
#include <span>

#include "engine/device/job_list.hpp"
#include "engine/pricing/estimator.hpp"
#include "engine/scenarios/factor_index.hpp"

namespace ulam {

/// One trade in one scenario, ready for a device.
struct ScenarioRun {
    Simulation simulation;
    std::uint64_t hash = 0;
    std::vector<double> own;
    /// Paths of each replicate.
    std::uint32_t paths = 0;

    /// With early exercise: a rule is trained for this run, or else it takes that of `base_run`.
    std::shared_ptr<const ExercisePlan> exercise;
    std::optional<Simulation> training;
    const ScenarioRun* base_run = nullptr;
    /// Nobody exercises before this step.
    int first_free_step = 0;
    /// Nor is any position hedged before this one, since the spot's given path would be a sure
    /// gain.
    int first_hedged_step = 0;
};

/// Scenario runs that share one launch, on common random numbers. They must outlive it.
class ScenarioBatch {
public:
    /// Adds a run, which must come after its `base_run`.
    void add(ScenarioRun& scenario_run);
    /// An accumulator for each run, in order. It adds what it simulated to `path_steps`.
    std::vector<Accumulator> run(Device& device, std::uint64_t seed, double& path_steps,
                                 const OnProgress& on_progress = nullptr) const;

private:
    JobList jobs_;
    std::vector<ScenarioRun*> exercisable_;
};

/// A trade that is recorded and laid out once, so that a scenario costs only its parameters.
/// For one thread at a time.
class CompiledTrade {
public:
    /// For shifts in which `years` pass, or none do. Spot paths have their nodes at `closes`, and
    /// moves by tenor are those of `factors`. Throws `FieldError`.
    CompiledTrade(const Position& position, const PathScheme& scheme, const Settings& settings,
                  Planner& planner, double years = 0, std::span<const double> closes = {},
                  const FactorIndex* factors = nullptr);

    /// `paths` are each replicate's. A run of the unshocked market, `base`, lends its exercise
    /// rule if the shock is small. It reuses the memory of `scenario_run`. Throws `FieldError`.
    void prepare(const Shift& by, std::uint32_t paths, const ScenarioRun* base,
                 ScenarioRun& scenario_run);

    /// The most memory that a run takes, without its tables, which trades share.
    [[nodiscard]] std::size_t run_bytes() const;
    /// Today's tables.
    [[nodiscard]] const std::vector<ir::SharedTable>& tables() const {
        return pricing_.simulation.tables;
    }
    /// Years until its last step ends.
    [[nodiscard]] double horizon() const { return grid_.times.back(); }
    /// When the trade looks at the spot or pays, but not when it can be exercised.
    [[nodiscard]] const std::vector<double>& fixing_times() const { return fixing_times_; }

    /// The price of the trade's currency in the market that was last prepared, over today's.
    [[nodiscard]] double conversion() const { return conversion_; }

private:
    /// One recording: for pricing, or for training.
    struct Layout {
        /// Its `segments` are those that were last prepared. Most scenarios leave them as they are.
        Simulation simulation;
        ir::Inputs inputs;
        /// The inputs that the segments depend on, and their numbers when they were prepared.
        Prepare::InputPlaces segment_inputs;
        std::optional<ir::Inputs> prepared = {};
    };

    [[nodiscard]] Recording recorded(const Position& position, const Settings& settings, Pass pass,
                                     double years, std::span<const double> closes) const;
    [[nodiscard]] Layout lay_out(Recording recording, const Settings& settings, Planner& planner);
    /// Gives `simulation` the moved market's numbers. Returns the trade's own parameters.
    std::vector<double> apply(Layout& layout, Simulation& simulation);
    [[nodiscard]] double spot_reach_of_a_rule(double years) const;
    /// `by` must be the shift that gave the moved market.
    [[nodiscard]] Shift without_small_moves(Shift by) const;

    ir::TableCache& tables_;
    MeasureChange measure_;
    MarketState market_;
    MarketState moved_;
    double conversion_ = 1;
    Grid grid_;
    std::vector<double> fixing_times_;
    /// The standard deviation of each log spot, until the trade ends.
    std::vector<double> deviations_;
    Layout pricing_;
    std::optional<Layout> training_;
    std::shared_ptr<const ExercisePlan> exercise_;
    /// The inputs bound to the moved market. They have no labels, since each scenario copies them.
    ir::Inputs bound_;
};

}  // namespace ulam
