#include "engine/compile/backward.hpp"

#include <algorithm>
#include <numbers>
#include <stdexcept>
#include <utility>

namespace ulam {

using ir::Id;
using ir::none;
using ir::Op;

bool Activity::activate(Id id) {
    if (!marked_.insert(id).second) return false;
    known_.clear();
    return true;
}

bool Activity::operator()(Id id) {
    if (id == none) return false;
    while (std::ssize(known_) <= id) {
        const ir::Instruction& instruction = graph_[static_cast<Id>(known_.size())];
        const auto is = [&](int which) {
            return instruction.operands[which] != none && known_[instruction.operands[which]];
        };
        if (marked_.contains(static_cast<Id>(known_.size()))) {
            known_.push_back(true);
            continue;
        }
        switch (instruction.op) {
            case Op::quote: {
                bool moves = quotes_.empty();
                for (int lane = 0; lane < instruction.width && !moves; ++lane)
                    moves = quotes_[instruction.index + lane];
                known_.push_back(moves);
                break;
            }
            case Op::table: known_.push_back(true); break;
            case Op::lookup:
            case Op::segment_start:
            case Op::segment_end: known_.push_back(quotes_.empty() || is(0)); break;
            case Op::cholesky: known_.push_back(correlations_); break;
            case Op::less:
            case Op::less_equal:
                known_.push_back(instruction.operands[2] != none && (is(0) || is(1)));
                break;
            default: known_.push_back(is(0) || is(1) || is(2));
        }
    }
    return known_[id];
}

Id Backward::make(Op op, Id a, Id b, Id c) {
    ir::Instruction instruction{.op = op, .operands = {a, b, c}};
    for (const Id operand : instruction.operands) {
        if (operand == none || !ir::is_lanewise(op)) continue;
        instruction.width = std::max(instruction.width, graph_[operand].width);
    }
    if (ir::is_comparison(op)) instruction.role = ir::Role::scheme;
    return graph_.add(instruction);
}

Id Backward::widened(Id a, int width) {
    return graph_[a].width == width ? a : make(Op::add, a, graph_.add({.width = width}));
}

bool Backward::is_stop(Id id) const { return graph_.is_uniform(id) || graph_[id].op == Op::state; }

void Backward::find_arms() {
    constexpr Id unused = -2;
    arms_.assign(pending_.empty() ? 0 : pending_.rbegin()->first + 1, unused);
    for (const auto& seed : pending_) arms_[seed.first] = none;
    for (auto id = static_cast<Id>(arms_.size()); id-- > 0;) {
        const ir::Instruction& instruction = graph_[id];
        if (arms_[id] == unused) continue;
        if (arms_[id] != none &&
            (is_stop(id) || id == normals || !ir::is_lanewise(instruction.op) ||
             instruction.op == Op::branch || instruction.op == Op::table ||
             instruction.width != graph_[arms_[id]].width)) {
            arms_[id] = none;
        }
        for (int slot = 0; slot < 3; ++slot) {
            const Id operand = instruction.operands[slot];
            if (!active_(operand)) continue;
            const Id condition = instruction.operands[0];
            const bool first_arm = instruction.op == Op::branch && slot == 1 &&
                                   graph_[condition].width == instruction.width;
            const Id arm = first_arm ? condition : arms_[id];
            arms_[operand] = arms_[operand] == unused || arms_[operand] == arm ? arm : none;
        }
    }
}

Id Backward::arm_of(Id id) const { return id < std::ssize(arms_) ? arms_[id] : none; }

/// All the branches come last, so that the work of their arms stays in one piece.
void Backward::leave_arm() {
    const Id condition = std::exchange(arm_, none);
    std::map<Id, Id> parts = std::exchange(leaving_, {});
    const auto adds_in_arm = [&](Id id) {
        return graph_[id].width == graph_[condition].width && sum_of(id) != none;
    };
    for (auto& [id, part] : parts) {
        if (adds_in_arm(id)) part = make(Op::add, sum_of(id), part);
    }
    for (const auto& [id, part] : parts) {
        if (adds_in_arm(id)) {
            sum_of(id) = make(Op::branch, condition, part, sum_of(id));
        } else {
            add(id, make(Op::branch, condition, part, number(0)));
        }
    }
}

Id& Backward::sum_of(Id id) {
    if (arm_ != none && arm_of(id) != arm_) return leaving_.emplace(id, none).first->second;
    if (!is_stop(id)) return pending_.emplace(id, none).first->second;
    if (!adjoints.contains(id)) adjoints[id] = start_of_(id);
    return adjoints[id];
}

/// If the instruction is x/(|x| + c) for a positive constant c, as a place in a table is, that c.
/// Such a ratio is finite, and its derivative is far shorter than those of its parts.
Id Backward::knee_of(const ir::Instruction& instruction) const {
    const auto [x, divisor, unused] = instruction.operands;
    if (instruction.op != Op::divide || graph_[divisor].op != Op::add) return none;
    const ir::Instruction& size = graph_[graph_[divisor].operands[0]];
    const Id knee = graph_[divisor].operands[1];
    const bool matches = size.op == Op::abs && size.operands[0] == x &&
                         graph_[knee].op == Op::constant && graph_[knee].constant > 0;
    return matches ? knee : none;
}

/// An arm that a `select` does not take may hold anything. States and parameters are finite.
bool Backward::may_be_infinite(Id id) {
    while (std::ssize(may_be_infinite_) <= id) {
        const auto next = static_cast<Id>(may_be_infinite_.size());
        const ir::Instruction& instruction = graph_[next];
        const Op op = instruction.op;
        bool may = (op == Op::divide && knee_of(instruction) == none) || op == Op::sqrt ||
                   op == Op::log2 || op == Op::exp2;
        for (const Id operand : instruction.operands)
            may = may || (operand != none && may_be_infinite_[operand]);
        may_be_infinite_.push_back(may && !graph_.is_uniform(next) && !ir::is_comparison(op) &&
                                   op != Op::table);
    }
    return may_be_infinite_[id];
}

void Backward::add(Id id, Id adjoint) {
    if (!active_(id)) return;
    // What leaves an arm keeps its lanes until those of other paths are dropped.
    const int width = graph_[arm_ == none ? id : arm_].width;
    if (graph_[adjoint].width > width) adjoint = make(Op::sum_over, adjoint);
    Id& sum = sum_of(id);
    sum = sum == none ? widened(adjoint, width) : make(Op::add, sum, adjoint);
}

void Backward::add_product(Id id, Id adjoint, Id partial) {
    if (!active_(id)) return;
    if (!may_be_infinite(partial)) return add(id, make(Op::multiply, adjoint, partial));
    if (graph_[adjoint].width > graph_[id].width || sum_of(id) == none) {
        return add(id, make(Op::chain, adjoint, partial, number(0)));
    }
    Id& sum = sum_of(id);
    sum = make(Op::chain, adjoint, partial, sum);
}

void Backward::pass_lanewise(Id id, Id adjoint) {
    const ir::Instruction instruction = graph_[id];
    const auto [a, b, c] = instruction.operands;
    const auto times = [&](double factor, Id x) { return make(Op::multiply, number(factor), x); };
    switch (instruction.op) {
        case Op::add:
        case Op::subtract:
            add(a, adjoint);
            return add_product(b, adjoint, number(instruction.op == Op::add ? 1 : -1));
        case Op::multiply:
            if (a == b) return add_product(a, adjoint, times(2, a));
            add_product(a, adjoint, b);
            return add_product(b, adjoint, a);
        case Op::divide: {
            if (const Id knee = knee_of(instruction); knee != none && !may_be_infinite(a)) {
                const Id inverse = make(Op::divide, number(1), b);
                const Id slope = make(Op::multiply, make(Op::multiply, knee, inverse), inverse);
                return add(a, make(Op::multiply, adjoint, slope));
            }
            const Id share = make(Op::chain, adjoint, make(Op::divide, number(1), b), number(0));
            add(a, share);
            return add_product(b, share, negated(id));
        }
        case Op::min:
        case Op::max: {
            // A tie goes to the second, which is the floor or the cap where there is one.
            const Id first =
                instruction.op == Op::min ? make(Op::less, a, b) : make(Op::less, b, a);
            add(a, where(first, adjoint));
            return add(b, make(Op::select, first, number(0), adjoint));
        }
        case Op::abs:
            return add(a,
                       make(Op::select, make(Op::less, a, number(0)), negated(adjoint), adjoint));
        case Op::sqrt:
            // Its slope at 0 is taken as 0.
            return add_product(a, adjoint, where(id, make(Op::divide, number(0.5), id)));
        case Op::exp2: return add_product(a, adjoint, times(std::numbers::ln2, id));
        case Op::log2:
            return add_product(a, adjoint, make(Op::divide, number(std::numbers::log2e), a));
        case Op::normal_cdf: {
            const Id bell =
                make(Op::exp2, times(-std::numbers::log2e / 2, make(Op::multiply, a, a)));
            return add_product(a, adjoint,
                               times(std::numbers::inv_sqrtpi / std::numbers::sqrt2, bell));
        }
        case Op::less:
        case Op::less_equal: {
            const Id share = make(Op::chain, c, adjoint, number(0));
            add(b, share);
            return add_product(a, share, number(-1));
        }
        case Op::select:
        case Op::branch:
            add_product(a, adjoint, make(Op::subtract, b, c));
            add(b, instruction.op == Op::branch && arm_of(b) == a ? adjoint : where(a, adjoint));
            return add(c, make(Op::select, a, number(0), adjoint));
        case Op::table: {
            ir::Instruction twin = instruction;
            twin.op = Op::table_slope;
            add_product(b, adjoint, graph_.add(twin));
            twin.op = Op::table_add;
            twin.operands[2] = make(Op::multiply, adjoint, table_unit_);
            return effects.push_back(graph_.add(twin));
        }
        default: throw std::logic_error("an instruction has no adjoint");
    }
}

void Backward::pass_across_lanes(Id id, Id adjoint) {
    const ir::Instruction instruction = graph_[id];
    const auto [a, b, unused] = instruction.operands;
    switch (instruction.op) {
        case Op::slice:
            return add(a, graph_.add({.op = Op::embed,
                                      .width = graph_[a].width,
                                      .operands = {adjoint, none, none},
                                      .index = instruction.index}));
        case Op::sum_over: return add(a, adjoint);
        case Op::min_over:
        case Op::max_over: {
            // Lanes that tie share it.
            const Id wins = instruction.op == Op::min_over ? make(Op::less_equal, a, id)
                                                           : make(Op::less_equal, id, a);
            return add(
                a, make(Op::multiply, wins, make(Op::divide, adjoint, make(Op::sum_over, wins))));
        }
        case Op::correlate: {
            if (active_(b)) throw std::logic_error("only draws can be correlated in an adjoint");
            if (!active_(a)) return;
            Id& sum = sum_of(a);
            sum = graph_.add(
                {.op = Op::add_outer, .width = graph_[a].width, .operands = {sum, adjoint, b}});
            return;
        }
        default: throw std::logic_error("an instruction has no adjoint");
    }
}

void Backward::run(Id table_unit) {
    table_unit_ = table_unit;
    find_arms();
    while (!pending_.empty() || arm_ != none) {
        // What has left the arm may be due before the arm's next formula.
        const Id next = pending_.empty() ? none : pending_.rbegin()->first;
        const auto is_due = [&](const auto& part) {
            return part.first > next && !is_stop(part.first);
        };
        if (arm_ != none && (next == none || arm_of(next) != arm_ ||
                             std::any_of(leaving_.begin(), leaving_.end(), is_due))) {
            leave_arm();
            continue;
        }
        const auto [id, adjoint] = *pending_.rbegin();
        pending_.erase(id);
        arm_ = arm_of(id);
        if (id == normals) adjoint_of_normals = adjoint;
        if (graph_[id].op == Op::draw) continue;
        if (ir::is_lanewise(graph_[id].op)) {
            pass_lanewise(id, adjoint);
        } else {
            pass_across_lanes(id, adjoint);
        }
    }
}

}  // namespace ulam
