#pragma once

#include "engine/exposure/rates/dynamics.hpp"
#include "engine/gaussian/records.hpp"

namespace ulam::exposure {

/// Volatilities and correlations reach a set's values only through Q, the covariance per year of
/// the drivers' noises dY = σ dW. These are the periods over which it is constant. A day on which a
/// volatility changes is a period of its own, with its mean Q.
///
/// A move Q̇ is made on each path by the move dẎ = A·dY, where A is lower triangular and
/// A·Q + Q·Aᵀ = Q̇. So CVA moves by Σ Aᵢⱼ·∫Kᵢ dYⱼ through the paths, which a `gaussian::Sweep` sums,
/// and by Σ Q̇ᵢⱼ·Q̄ᵢⱼ through the variances in the terms, which a `VarianceAdjoint` does.
///
/// A swaption's quote moves σ up and then down, so later states keep their law while each path
/// moves, which is only noise. So a date that reads nothing before some *base* takes the states X
/// there to move by Ẋ = M·X instead, where M·C + C·Mᵀ = Ċ for their covariance C.
class NoisePeriods {
public:
    /// `dynamics` must outlive it. `fraction` is that of the margin calls.
    NoisePeriods(const Dynamics& dynamics, rates::Day root, double fraction);

    /// The place of two drivers among all such pairs, or of two states.
    static std::size_t pair_of(std::size_t one, std::size_t other) {
        const auto [less, more] = std::minmax(one, other);
        return more * (more + 1) / 2 + less;
    }

    [[nodiscard]] const Dynamics& dynamics() const { return dynamics_; }
    /// The same with no change of Q, all of whose entries are 1.
    [[nodiscard]] const Dynamics& unit() const { return unit_; }
    /// In the order of Q and A, which has the short rates first.
    [[nodiscard]] const std::vector<gaussian::Driver>& drivers() const { return drivers_; }
    /// The place among those of the driver that moves a state.
    [[nodiscard]] std::size_t place_of(std::size_t state) const { return places_[state]; }
    [[nodiscard]] std::size_t pairs() const { return pair_of(drivers_.size(), 0); }
    [[nodiscard]] std::size_t state_pairs() const { return pair_of(dynamics_.states(), 0); }

    [[nodiscard]] std::size_t count() const { return starts_.size() - 1; }
    /// In days. That of `count()` is the root.
    [[nodiscard]] double start(std::size_t period) const { return starts_[period]; }
    /// The one that holds the moment just before a day.
    [[nodiscard]] std::size_t before(double day) const;

    /// The periods at whose starts the bases are, rising. The first is today.
    [[nodiscard]] const std::vector<std::size_t>& bases() const { return bases_; }

    [[nodiscard]] double fraction() const { return fraction_; }
    /// The provisional days of a `StateTree` before `last` that no step of a sweep may cross,
    /// rising.
    [[nodiscard]] std::vector<int> stops_before(double last) const;

    /// Where a period's A and Q̇ start among the slopes, and a base's M. Each is by `pair_of`.
    [[nodiscard]] std::size_t mixing_at(std::size_t period) const { return 2 * period * pairs(); }
    [[nodiscard]] std::size_t change_at(std::size_t period) const {
        return mixing_at(period) + pairs();
    }
    [[nodiscard]] std::size_t base_at(std::size_t base) const {
        return mixing_at(count()) + base * state_pairs();
    }
    [[nodiscard]] std::size_t slope_count() const { return base_at(bases_.size()); }
    /// `moved` has an input moved by `step`. There are none if the move gives noise to a direction
    /// that has none, as at a volatility of 0.
    [[nodiscard]] std::optional<std::vector<double>> slopes(const Dynamics& moved,
                                                            double step) const;

private:
    [[nodiscard]] Dynamics::Square covariance_in(const Dynamics& dynamics,
                                                 std::size_t period) const;
    /// The states' covariance at the end of a period, from that at its start and the drivers' in
    /// it.
    [[nodiscard]] Dynamics::Square after(std::size_t period, const Dynamics::Square& at_start,
                                         const Dynamics::Square& noise) const;

    const Dynamics& dynamics_;
    double fraction_;
    std::vector<double> starts_;
    std::vector<std::size_t> bases_ = {0};
    Dynamics unit_;
    std::vector<gaussian::Driver> drivers_;
    std::vector<std::size_t> places_;
    /// The days that a step may span.
    rates::Day longest_step_;
};

}  // namespace ulam::exposure
