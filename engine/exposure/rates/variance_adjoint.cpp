#include "engine/exposure/rates/variance_adjoint.hpp"

#include <algorithm>

namespace ulam::exposure {

VarianceAdjoint::VarianceAdjoint(const NoisePeriods& periods)
    : periods_(periods),
      drivers_(periods.dynamics().drivers()),
      state_pairs_(periods.state_pairs()),
      starts_(periods.count() * state_pairs_),
      slopes_(periods.slope_count()),
      states_(periods.dynamics().states()) {
    for (std::size_t i = 0; i < drivers_.size(); ++i) {
        states_[i] = {i, 1, 0};
        if (drivers_[i].integral >= 0) states_[drivers_[i].integral] = {i, 0, 1};
    }
}

void VarianceAdjoint::add(const Exponent& exponent, double size, const ReplicateMeans& adjoint) {
    const auto latest_before = [&](double day) {
        double latest = 0;
        for (const Exponent::Part& part : exponent.parts())
            latest = part.day < day ? std::max(latest, part.day) : latest;
        return latest;
    };
    const auto for_each_pair = [&](const auto& add_pair) {
        for (std::size_t i = 0; i < kernels_.size(); ++i) {
            for (std::size_t j = 0; j <= i; ++j)
                add_pair(kernels_[i], kernels_[j], i == j ? size : 2 * size);
        }
    };
    kernels_.clear();
    double day = latest_before(HUGE_VAL);
    for (std::size_t period = day > 0 ? periods_.before(day) : 0; day > 0;) {
        for (const Exponent::Part& part : exponent.parts()) {
            if (part.day != day) continue;
            const Kernel& alone = states_[part.state];
            const auto known = std::ranges::find(kernels_, alone.driver, &Kernel::driver);
            Kernel& kernel = known != kernels_.end()
                                 ? *known
                                 : kernels_.emplace_back(Kernel{alone.driver, 0, 0});
            kernel.state += part.size * alone.state;
            kernel.integral += part.size * alone.integral;
        }
        const double next_part = latest_before(day);
        const double days = day - std::max(next_part, periods_.start(period));
        for_each_pair([&](const Kernel& one, const Kernel& other, double both) {
            add_fresh(one, other, period, days, both, adjoint);
        });
        for (Kernel& kernel : kernels_) kernel = carried_back(kernel, days);
        if (next_part == 0) {
            return for_each_pair([&](const Kernel& one, const Kernel& other, double both) {
                add_at_start(one, other, period, both, adjoint);
            });
        }
        day = std::max(next_part, periods_.start(period));
        if (day == periods_.start(period)) --period;
    }
}

std::vector<ReplicateMeans> VarianceAdjoint::of_slopes() && {
    for (std::size_t period = periods_.count() - 1; period-- > 0;) {
        const double days = periods_.start(period + 1) - periods_.start(period);
        const ReplicateMeans* at_end = starts_.data() + (period + 1) * state_pairs_;
        for (std::size_t i = 0; i < states_.size(); ++i) {
            for (std::size_t j = 0; j <= i; ++j, ++at_end) {
                add_fresh(states_[i], states_[j], period, days, 1, *at_end);
                add_at_start(carried_back(states_[i], days), carried_back(states_[j], days), period,
                             1, *at_end);
            }
        }
    }
    return std::move(slopes_);
}

void VarianceAdjoint::add_fresh(const Kernel& one, const Kernel& other, std::size_t period,
                                double days, double size, const ReplicateMeans& adjoint) {
    const auto with_other = [&](int state) {
        const auto unit = [&](int own) { return periods_.unit().covariance_on(days, state, own); };
        return other.state * unit(static_cast<int>(other.driver)) +
               (other.integral == 0 ? 0 : other.integral * unit(drivers_[other.driver].integral));
    };
    const double covariance =
        one.state * with_other(static_cast<int>(one.driver)) +
        (one.integral == 0 ? 0 : one.integral * with_other(drivers_[one.driver].integral));
    add_times(size * covariance, adjoint,
              slopes_[periods_.change_at(period) +
                      NoisePeriods::pair_of(periods_.place_of(one.driver),
                                            periods_.place_of(other.driver))]);
}

void VarianceAdjoint::add_at_start(const Kernel& one, const Kernel& other, std::size_t period,
                                   double size, const ReplicateMeans& adjoint) {
    const auto add_states = [&](std::size_t first, std::size_t second, double both) {
        if (both != 0)
            add_times(size * both, adjoint,
                      starts_[period * state_pairs_ + NoisePeriods::pair_of(first, second)]);
    };
    const std::size_t integral = drivers_[one.driver].integral;
    const std::size_t others = drivers_[other.driver].integral;
    add_states(one.driver, other.driver, one.state * other.state);
    add_states(integral, others, one.integral * other.integral);
    add_states(one.driver, others, one.state * other.integral);
    add_states(integral, other.driver, one.integral * other.state);
}

VarianceAdjoint::Kernel VarianceAdjoint::carried_back(Kernel kernel, double days) const {
    if (drivers_[kernel.driver].integral < 0) return kernel;
    const double reversion = drivers_[kernel.driver].vols.mean_reversion;
    kernel.state += periods_.dynamics().loading_of(kernel.driver, days) *
                    (kernel.integral - reversion * kernel.state);
    return kernel;
}

}  // namespace ulam::exposure
