#pragma once

#include "engine/device/replicates.hpp"
#include "engine/exposure/rates/noise_periods.hpp"

namespace ulam::exposure {

/// Turns the adjoints of exponents' variances into those of each period's Q, on each replicate.
class VarianceAdjoint {
public:
    /// `periods` must outlive it.
    explicit VarianceAdjoint(const NoisePeriods& periods);

    /// Adds `size` times `adjoint` to that of the exponent's variance.
    void add(const Exponent& exponent, double size, const ReplicateMeans& adjoint);
    /// Laid out as `NoisePeriods::slopes`, with zeros for those of A and M.
    [[nodiscard]] std::vector<ReplicateMeans> of_slopes() &&;

private:
    /// What an exponent has of one driver's x or M, and of its I.
    struct Kernel {
        std::size_t driver;
        double state;
        double integral;
    };

    /// The share of two kernels' covariance that comes from so many days of a period.
    void add_fresh(const Kernel& one, const Kernel& other, std::size_t period, double days,
                   double size, const ReplicateMeans& adjoint);
    /// Their covariance at the start of a period.
    void add_at_start(const Kernel& one, const Kernel& other, std::size_t period, double size,
                      const ReplicateMeans& adjoint);
    /// The same kernel on the states of so many days earlier.
    [[nodiscard]] Kernel carried_back(Kernel kernel, double days) const;

    const NoisePeriods& periods_;
    const std::vector<Dynamics::Driver>& drivers_;
    std::size_t state_pairs_;
    /// By period and pair of states: the adjoints of their covariances at its start.
    std::vector<ReplicateMeans> starts_;
    std::vector<ReplicateMeans> slopes_;
    /// The kernel of each state alone.
    std::vector<Kernel> states_;
    /// Those of the exponent in hand.
    std::vector<Kernel> kernels_;
};

inline void add_times(double size, const ReplicateMeans& part, ReplicateMeans& sum) {
    for (unsigned r = 0; r < replicates; ++r) sum[r] += size * part[r];
}

}  // namespace ulam::exposure
