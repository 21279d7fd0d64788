#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/compile/backward.hpp"
#include "engine/compile/kernel.hpp"

namespace ulam {

/// The value of each state after some sections have run, as a formula of the states before them.
using States = std::vector<ir::Id>;

/// The formulas of a kernel's forward half.
struct ForwardPass {
    /// Each state's leaf, or its initial value if nothing changes it.
    States entry;
    States initial;
    std::vector<States> loops;
    std::vector<States> events;
    ir::Id result = ir::none;
    ir::Id log_likelihood = ir::none;
    DrawControls controls = {};
};

/// The formulas of a kernel's reverse half. States are named by their leaves.
struct ReversePass {
    struct Step {
        std::map<ir::Id, ir::Id> stores;
        std::vector<ir::Id> effects = {};
        std::vector<ir::Id> taped = {};
    };
    /// A result of the prepare program, and the state that sums its adjoint.
    using Sums = std::map<ir::Id, ir::Id>;

    /// Table adjoints are multiplied by `table_unit` before they are rounded.
    ReversePass(Graph& graph, const ForwardPass& forward, Activity active, ir::Id table_unit);

    Step finish;
    std::vector<Step> loops;
    std::vector<Step> events;
    Step start;
    /// The adjoint of each state that has one.
    std::map<ir::Id, ir::Id> adjoints;
    /// The adjoints that a loop reads or writes.
    std::set<ir::Id> loop_adjoints;
    Sums shared_sums;
    Sums segment_sums;
    /// States that start at zero, and that only the reverse loops use.
    std::vector<ir::Id> running_sums;
    /// `finish` stores the path's value here.
    ir::Id value = ir::none;
    /// The forward states that the reverse steps read.
    std::vector<ir::Id> reads;
};

}  // namespace ulam
