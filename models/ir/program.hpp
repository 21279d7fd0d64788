#pragma once

#include <vector>

#include "models/ir/curve.hpp"
#include "models/ir/instruction.hpp"
#include "models/ir/table.hpp"

namespace ulam::ir {

struct Assignment {
    std::int32_t state;
    Id value;

    bool operator==(const Assignment&) const = default;
};

/// Assignments that take effect together, each computed from the states as they were before.
using Section = std::vector<Assignment>;

/// What a trade and its models compute, without their numbers or dates. Trades with equal
/// programs share a kernel.
struct Program {
    /// Formulas without side effects, shared by all sections.
    std::vector<Instruction> code;
    /// The first value of each state, which also gives its width.
    std::vector<Id> initial;
    /// The dynamics: one time step.
    Section step;
    /// The payoff: one section an event. At equal times they run in this order.
    std::vector<Section> events;
    /// The path's discounted value, after the last event.
    Id result = none;
    /// States that a device writes out for each path, after each event that assigns them.
    std::vector<std::int32_t> outputs;

    bool operator==(const Program&) const = default;
};

/// The numbers behind a program's `quote`, `term`, `lookup` and `table` instructions.
struct Inputs {
    std::vector<double> quotes;
    std::vector<double> terms;
    std::vector<Curve> curves;
    std::vector<SharedTable> tables;
};

}  // namespace ulam::ir
