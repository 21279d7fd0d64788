#pragma once

#include "models/payoff/recording.hpp"

namespace ulam {

/// What a continuous event may miss of a tiny variance's `Excursions`, as a share of the trade's
/// size. A step's ends are right, but an excursion that starts and ends within it is no Brownian
/// bridge.
class ExcursionBias {
public:
    ExcursionBias(const Recording& recording, double horizon);

    [[nodiscard]] double of_step(double years) const;
    /// The longest step that leaves no more than 1e-4, or infinity.
    [[nodiscard]] double longest_step() const;

private:
    /// The bias for each year of a short step's length, and that of the longest.
    double rate_ = 0;
    double most_ = 0;
    /// A step that is so short sees even the smallest excursions.
    double resolving_step_ = 0;
};

}  // namespace ulam
