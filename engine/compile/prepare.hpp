#pragma once

#include <span>
#include <vector>

#include "models/ir/program.hpp"

namespace ulam {

/// Equal steps over which every curve is linear, or one step.
struct SegmentTimes {
    double start;
    double end;
    int steps;
};

/// A kernel's run-time numbers.
struct Parameters {
    /// Parameters for the whole path. With `segments`, they are all that the path depends on.
    std::vector<double> shared;
    /// Parameters that change by segment: one row for each.
    std::vector<double> segments;
    /// The trade's own parameters, used only to settle it.
    std::vector<double> own;
};

/// The program that turns quotes, terms and times into parameters, on the host, in double.
struct Prepare {
    /// The instructions. Those from `first_per_segment` on run again for each segment.
    std::vector<ir::Instruction> code;
    std::size_t first_per_segment = 0;

    /// Results, in the order of their lanes in a table. `shared` and `own` are read after the
    /// last segment.
    struct Layout {
        std::vector<ir::Id> values;
        int lanes = 0;
    };
    Layout shared;
    Layout per_segment;
    Layout own;
    /// In an adjoint kernel, the results whose adjoints it sums.
    Layout shared_sums;
    Layout segment_sums;

    [[nodiscard]] Parameters run(const ir::Inputs& inputs,
                                 std::span<const SegmentTimes> segments) const;

    /// The places among a program's inputs of some quotes and curves.
    struct InputPlaces {
        [[nodiscard]] bool are_equal_in(const ir::Inputs& one, const ir::Inputs& other) const;

        std::vector<int> quotes;
        std::vector<int> curves;
    };
    /// The quotes and curves that `per_segment` depends on.
    [[nodiscard]] InputPlaces inputs_of_segments() const;
};

}  // namespace ulam
