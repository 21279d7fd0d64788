#include "engine/plan/excursions.hpp"

#include <algorithm>
#include <cmath>

namespace ulam {

ExcursionBias::ExcursionBias(const Recording& recording, double horizon) {
    if (!recording.nearest_level) return;
    const Excursions& excursions = recording.stepping.excursions;
    const double mass = excursions.mass + excursions.inflow * horizon;
    resolving_step_ = 0.3 * mass / excursions.speed;
    // A step blurs the spot by ξ·Δt. That is what an extreme is off by, and a share ξ·Δt/distance
    // of the mass/distance excursions that reach a level.
    const double distance = std::max(*recording.nearest_level, mass);
    const double reaching = mass / distance;
    rate_ = excursions.speed * (std::isinf(distance) ? 1 : reaching / distance);
    most_ = std::isinf(distance) ? 3 * mass : reaching;
}

double ExcursionBias::of_step(double years) const {
    return years <= resolving_step_ ? 0 : std::min(rate_ * years, most_);
}

double ExcursionBias::longest_step() const {
    constexpr double aim = 1e-4;
    return most_ <= aim ? HUGE_VAL : std::max(aim / rate_, resolving_step_);
}

}  // namespace ulam
