#pragma once

#include <vector>

#include "engine/device/device.hpp"
#include "engine/plan/grid.hpp"

namespace ulam {

/// How a trade's exercise rule is trained, and where its pricing kernel looks for the result.
struct ExercisePlan {
    /// One use of a right: at which step, and which of the recording's `sides`.
    struct Decision {
        int step;
        int right;
    };

    /// `recording` is of the training pass. Throws `FieldError` if it has too many dates.
    ExercisePlan(const Recording& recording, const Grid& grid);

    [[nodiscard]] Training training() const {
        return {&simulation, paths, static_cast<int>(decisions.size()), hedge_stiffness};
    }
    /// The rule by step, as `Simulation::rule` has it.
    [[nodiscard]] ir::SharedTable by_step(const Rule& rule) const;
    [[nodiscard]] std::size_t rule_size() const;

    Simulation simulation;
    std::vector<Side> sides;
    std::vector<Decision> decisions;
    basis::Layout layout;
    /// Training paths of each replicate.
    std::uint32_t paths;
    double hedge_stiffness = 0;
};

}  // namespace ulam
