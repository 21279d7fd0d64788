#pragma once

#include <vector>

#include "engine/plan.hpp"

namespace ulam {

/// The contract's conditions that a recording's value can jump at.
///
/// The path still takes one side of each, so the value is not smoothed. The derivative gains, near
/// a condition's edge, the density of being there times the difference that the condition makes.
class Jumps {
public:
    explicit Jumps(const ir::Program& program);

    [[nodiscard]] bool empty() const { return conditions_.empty(); }

    /// The adjoint takes that difference to be linear in the condition. It is, where conditions
    /// only choose, add up and multiply. A count of days that is itself compared is not.
    [[nodiscard]] bool act_linearly() const { return act_linearly_; }

    /// The bias grows as the share squared, and the variance as 1/(share·paths). Where Sobol points
    /// place every step there is far less variance to trade against.
    static double share_for(double paths, Sampling sampling);

    /// Gives each condition a width, as a share of the deviation of what it compares, which a few
    /// paths on `cpu` measure. `share_for` gives it. `rule` is for early exercise.
    void smooth(Recording& recording, const Grid& grid, double share, const ir::SharedTable& rule,
                Planner& planner, Device& cpu) const;

private:
    std::vector<ir::Id> conditions_;
    bool act_linearly_ = true;
};

}  // namespace ulam
