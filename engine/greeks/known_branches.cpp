#include "engine/greeks/known_branches.hpp"

#include "engine/compile/evaluator.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;

bool is_branch(const ir::Instruction& instruction) {
    return instruction.role == ir::Role::payoff || ir::is_kink(instruction.op);
}

}  // namespace

KnownBranches::KnownBranches(const Recording& recording, const Grid& grid,
                             const Breakpoints& breakpoints) {
    const ir::Program& program = recording.program;
    std::vector<Id> states;
    const auto import = [&](const std::vector<Id>& roots) {
        return graph_.import(program.code, roots, [&](const ir::Instruction& leaf) {
            if (leaf.op == Op::state) return states.at(leaf.index);
            if (leaf.op == Op::draw) return graph_.add({.width = leaf.width});
            return leaf.op == Op::step || leaf.op == Op::rule ? graph_.add({}) : ir::none;
        });
    };
    states = import(program.initial);
    for (std::size_t i = 0; i < program.events.size(); ++i) {
        if ((grid.events.front() >> i & 1U) == 0) continue;
        const ir::Section& event = program.events[i];
        const std::vector<Id> values = import(ir::values_of(event));
        for (std::size_t j = 0; j < event.size(); ++j) states[event[j].state] = values[j];
    }

    std::vector<Id> others;
    for (const Breakpoint& breakpoint : breakpoints.list()) {
        if (breakpoint.sources != 0) others.push_back(breakpoint.id);
    }
    std::vector<bool> by_path;
    for (const ir::Instruction& instruction : program.code) {
        const Op op = instruction.op;
        bool varies = op == Op::state || op == Op::draw || op == Op::table;
        for (const Id operand : instruction.operands)
            varies = varies || (operand != ir::none && by_path[operand]);
        if (!varies && is_branch(instruction)) others.push_back(static_cast<Id>(by_path.size()));
        by_path.push_back(varies);
    }
    import(others);
}

std::vector<bool> KnownBranches::outcomes(const ir::Inputs& inputs,
                                          std::span<const SegmentTimes> segments) const {
    const std::vector<ir::Instruction>& code = graph_.code();
    Evaluator evaluator(code, inputs);
    std::vector<bool> result;
    for (const SegmentTimes& segment : segments) {
        evaluator.run(0, code.size(), segment);
        for (Id id = 0; id < std::ssize(code); ++id) {
            for (int lane = 0; lane < code[id].width && is_branch(code[id]); ++lane) {
                const double a = evaluator.at(code[id].operands[0], lane);
                const double b = evaluator.at(code[id].operands[1], lane);
                const Op op = code[id].op;
                result.push_back(op == Op::max ? b < a : op == Op::less_equal ? a <= b : a < b);
            }
        }
    }
    return result;
}

}  // namespace ulam
