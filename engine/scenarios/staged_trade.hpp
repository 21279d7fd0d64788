#pragma once

#include <memory>
#include <span>

#include "engine/estimator.hpp"
#include "engine/job_list.hpp"
#include "engine/scenarios/shock.hpp"

namespace ulam {

/// One trade in one scenario, ready for a device.
struct Trial {
    Simulation simulation;
    std::uint64_t hash = 0;
    std::vector<double> own;
    /// Of each replicate.
    std::uint32_t paths = 0;

    /// If it can be exercised early: a rule is trained for it, or else it takes that of `ruler`.
    std::shared_ptr<const ExercisePlan> exercise;
    std::optional<Simulation> training;
    const Trial* ruler = nullptr;
    /// Nobody exercises before this step.
    int first_free_step = 0;
};

/// Trials that run in one launch, on common random numbers. They must outlive it.
class TrialBatch {
public:
    /// After its `ruler`.
    void add(Trial& trial);
    /// A tally for each trial, in order. It adds what it simulated to `path_steps`.
    std::vector<Tally> run(Device& device, std::uint64_t seed, double& path_steps,
                           const OnProgress& on_progress = nullptr) const;

private:
    JobList jobs_;
    std::vector<Trial*> exercisable_;
};

/// A trade that is recorded and laid out once, so that a scenario costs only its parameters.
/// For one thread at a time.
class StagedTrade {
public:
    /// For shocks in which `years` pass, or none do. Routes have their nodes at `closes`.
    /// Throws `FieldError`.
    StagedTrade(const Position& position, const Settings& settings, Planner& planner,
                double years = 0, std::span<const double> closes = {});

    /// `paths` are each replicate's. A trial of the unshocked market, `base`, lends its exercise
    /// rule if the shock is small. It reuses the memory of `trial`. Throws `FieldError`.
    void prepare(const Shock& shock, std::uint32_t paths, const Trial* base, Trial& trial);

    [[nodiscard]] std::size_t trial_bytes() const;
    /// When the trade looks at the spot or pays, but not when it can be exercised.
    [[nodiscard]] const std::vector<double>& fixing_times() const { return fixing_times_; }

private:
    /// One recording: for pricing, or for training.
    struct Layout {
        Simulation simulation;
        /// Its labels are taken out, since it is copied for each scenario.
        ir::Inputs inputs;
        ir::Inputs labels;
        std::vector<std::size_t> market_curves;
    };

    [[nodiscard]] Layout lay_out(Recording recording, const Settings& settings, Planner& planner);
    /// Returns the trade's own parameters.
    std::vector<double> apply(const Shock& shock, const Layout& layout, Simulation& simulation);
    void move_curves(const Shock& shock, const Layout& layout);
    [[nodiscard]] ir::SharedTable moved_table(const Shock& shock, std::size_t asset,
                                              const ir::Table& table) const;
    [[nodiscard]] bool is_small(const Shock& shock) const;

    struct Asset {
        ForwardCurve forward;
        std::optional<SurfaceVol> surface;
        /// Of the log spot, until the trade ends.
        double deviation;
        bool is_future;
        bool is_quanto;
    };

    ir::TableCache& tables_;
    Grid grid_;
    std::vector<double> fixing_times_;
    std::vector<Asset> assets_;
    Layout pricing_;
    std::optional<Layout> training_;
    std::shared_ptr<const ExercisePlan> exercise_;
    ir::Inputs moved_;
};

}  // namespace ulam
