#pragma once

#include <map>

#include "engine/exposure/measures.hpp"
#include "engine/exposure/rates/set_program.hpp"
#include "engine/plan/execution_context.hpp"

namespace ulam::exposure {

/// Runs a program on the paths of rate products. Throws `MachineError`.
gaussian::Results run_on_paths(gaussian::Program& program, const Settings& settings,
                               const ExecutionContext& context);

/// Sets with the same currencies and root, ready for a device.
class RateRun {
public:
    /// The arguments must outlive it. `same_curves` is a run that has these sets, whose buckets
    /// serve. Sets with rights have no adjoints in `noises`. Throws `FieldError` for a fault that
    /// all the sets share.
    RateRun(std::span<const DatedSet* const> dated_sets, const RateInputs& inputs,
            const Settings& settings, const ExecutionContext& context,
            SetProgram::Inputs adjoints_in = SetProgram::Inputs::weights,
            const RateRun* same_curves = nullptr);

    /// Runs it on the device. `seeds` are for `gaussian::Adjoints::given`. Throws `MachineError`.
    void net(const gaussian::Wanted& wanted, std::span<const float> seeds = {});

    /// Why a set could not be planned. Nothing else may be asked of such a set.
    [[nodiscard]] const std::optional<FieldError>& fault(std::size_t set) const {
        return plans_[set].fault;
    }
    [[nodiscard]] std::vector<std::string> warnings(std::size_t set) const;
    [[nodiscard]] const Buckets& buckets(std::size_t set) const { return *plans_[set].buckets; }
    /// In years: its last date or its last payment.
    [[nodiscard]] double last_time(std::size_t set) const { return plans_[set].last_time; }
    /// Only for adjoints in `noises`: by the sets' `call_fraction`.
    [[nodiscard]] const std::map<double, NoisePeriods>& periods() const { return periods_; }

    /// These read the results of the last `net`, which must have wanted them. `means` throws
    /// `FieldError`.
    [[nodiscard]] std::vector<DateMeans> means(std::size_t set) const;
    [[nodiscard]] SetProgram::Adjoints adjoints(std::size_t set) const;
    /// Those of its periods' `NoisePeriods::slopes`.
    [[nodiscard]] std::vector<ReplicateMeans> noise_adjoints(std::size_t set) const;
    /// Gives up `gaussian::Results::parts`.
    [[nodiscard]] std::vector<float> take_parts() { return std::move(results_.value().parts); }

    std::span<const DatedSet* const> sets;

private:
    struct SetPlan {
        std::shared_ptr<const Buckets> buckets;
        std::optional<SetProgram> program;
        std::optional<FieldError> fault;
        double last_time = 0;
        /// Which slope each of its sweeps' sums is the adjoint of.
        std::vector<std::uint32_t> summed;
    };

    [[nodiscard]] const SetPlan& plan_of(const DatedSet& dated) const;
    /// Of the logarithm of a set's discounted payments.
    [[nodiscard]] double widest_deviation(std::size_t set) const;

    const Settings& settings_;
    const ExecutionContext& context_;
    std::vector<std::size_t> currencies_;
    Dynamics dynamics_;
    std::map<double, NoisePeriods> periods_;
    std::vector<SetPlan> plans_;
    gaussian::Program program_;
    std::vector<gaussian::Program::Start> starts_;
    std::optional<gaussian::Results> results_;
};

}  // namespace ulam::exposure
