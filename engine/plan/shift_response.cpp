#include "engine/plan/shift_response.hpp"

#include <algorithm>

namespace ulam {

using ir::Id;
using ir::Op;

ShiftResponse::ShiftResponse(const Recording& recording)
    : program_(recording.program),
      inputs_(recording.inputs),
      forms_(program_.code.size()),
      states_(program_.initial.size()) {
    for (const ir::Instruction& instruction : program_.code) {
        const Op op = instruction.op;
        is_constant_.push_back(ir::is_leaf(op)
                                   ? op == Op::constant || op == Op::quote || op == Op::term
                                   : !ir::uses_table(op) &&
                                         std::ranges::all_of(instruction.operands, [&](Id id) {
                                             return id == ir::none || is_constant_[id];
                                         }));
    }
    for (std::vector<Form> before; before != states_;) {
        before = states_;
        for (Id id = 0; id < std::ssize(forms_); ++id) {
            const bool is_shock =
                std::ranges::count(recording.linear_shocks, id, &LinearShock::shock) > 0;
            forms_[id] = is_shock ? Form::rising : form_of(program_.code[id]);
        }
        const auto take = [&](const ir::Section& section) {
            for (const auto& [state, value] : section)
                states_[state] = std::max(states_[state], forms_[value]);
        };
        take(program_.step);
        std::ranges::for_each(program_.events, take);
    }
}

ShiftResponse::Form ShiftResponse::form_of(const ir::Instruction& instruction) const {
    if (instruction.op == Op::state) return states_[instruction.index];
    const auto [a, b, c] = instruction.operands;
    const Form most = std::max({of(a), of(b), of(c)});
    if (most != Form::rising) return most;
    bool rises = false;
    switch (instruction.op) {
        case Op::add:
        case Op::slice:
        case Op::sum_over: rises = true; break;
        case Op::subtract: rises = of(b) == Form::fixed; break;
        case Op::multiply: rises = is_positive(a) || is_positive(b); break;
        case Op::divide: rises = is_positive(b); break;
        default: break;
    }
    return rises ? Form::rising : Form::general;
}

bool ShiftResponse::is_positive(Id id) const {
    if (!is_constant_[id]) return false;
    const ir::Instruction& instruction = program_.code[id];
    const auto all_positive = [&](const std::vector<double>& numbers) {
        const auto first = numbers.begin() + instruction.index;
        return std::all_of(first, first + instruction.width, [](double x) { return x > 0; });
    };
    const auto [a, b, unused] = instruction.operands;
    switch (instruction.op) {
        case Op::constant: return instruction.constant > 0;
        // The only quotes that a payoff can read are spots.
        case Op::quote: return all_positive(inputs_.quotes);
        case Op::term: return all_positive(inputs_.terms);
        case Op::exp2: return true;
        case Op::slice: return is_positive(a);
        case Op::add:
        case Op::multiply:
        case Op::divide: return is_positive(a) && is_positive(b);
        default: return false;
    }
}

bool ShiftResponse::is_monotone(Id id) const {
    if (of(id) != Form::general) return true;
    const ir::Instruction& instruction = program_.code[id];
    const auto [a, b, unused] = instruction.operands;
    // A level with a lane for each asset cannot go into what has already joined the lanes.
    const auto is_narrower = [&](Id operand) {
        return of(operand) == Form::general && program_.code[operand].width < instruction.width;
    };
    if (is_narrower(a) || is_narrower(b)) return false;
    switch (instruction.op) {
        case Op::min:
        case Op::max: return is_monotone(a) && is_monotone(b);
        case Op::min_over:
        case Op::max_over:
        case Op::slice:
        case Op::exp2: return is_monotone(a);
        case Op::add:
            return of(a) == Form::fixed ? is_monotone(b) : of(b) == Form::fixed && is_monotone(a);
        case Op::subtract: return of(b) == Form::fixed && is_monotone(a);
        case Op::multiply:
            return is_positive(a) ? is_monotone(b) : is_positive(b) && is_monotone(a);
        case Op::divide: return is_positive(b) && is_monotone(a);
        default: return false;
    }
}

bool ShiftResponse::is_extreme(int state) const {
    const auto is_itself = [&](Id id) {
        return program_.code[id].op == Op::state && program_.code[id].index == state;
    };
    const auto keeps_extreme = [&](const ir::Section& section) {
        const auto found = std::ranges::find(section, state, &ir::Assignment::state);
        if (found == section.end()) return true;
        const ir::Instruction& update = program_.code[found->value];
        const auto [a, b, unused] = update.operands;
        return (update.op == Op::min || update.op == Op::max) &&
               (is_itself(a) ? is_monotone(b) : is_itself(b) && is_monotone(a));
    };
    return states_[state] == Form::general && keeps_extreme(program_.step) &&
           std::ranges::all_of(program_.events, keeps_extreme);
}

}  // namespace ulam
