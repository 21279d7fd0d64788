#include "engine/greeks/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/compile/graph.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;

std::vector<const ir::Section*> sections_of(const ir::Program& program) {
    std::vector<const ir::Section*> sections = {&program.step};
    for (const ir::Section& event : program.events) sections.push_back(&event);
    return sections;
}

std::vector<Id> values_of(const ir::Section& section) {
    std::vector<Id> values;
    values.reserve(section.size());
    for (const ir::Assignment& assignment : section) values.push_back(assignment.value);
    return values;
}

/// Marks what the result depends on, through states too.
std::vector<bool> live_code(const ir::Program& program) {
    std::vector<Id> roots = {program.result};
    std::vector<bool> live_states(program.initial.size());
    for (std::size_t known = 0; known != roots.size();) {
        known = roots.size();
        const std::vector<bool> needed = needed_by(program.code, roots);
        for (std::size_t id = 0; id < needed.size(); ++id) {
            const int state = program.code[id].index;
            if (!needed[id] || program.code[id].op != Op::state || live_states[state]) continue;
            live_states[state] = true;
            for (const ir::Section* section : sections_of(program)) {
                for (const ir::Assignment& assignment : *section) {
                    if (assignment.state == state) roots.push_back(assignment.value);
                }
            }
        }
    }
    return needed_by(program.code, roots);
}

/// Marks what depends on the instructions that are `marked` already, through states too.
std::vector<bool> spread(const ir::Program& program, std::vector<bool> marked) {
    std::vector<bool> states(program.initial.size());
    for (bool grew = true; grew;) {
        grew = false;
        for (std::size_t id = 0; id < marked.size(); ++id) {
            const ir::Instruction& instruction = program.code[id];
            if (instruction.op == Op::state && states[instruction.index]) marked[id] = true;
            for (const Id operand : instruction.operands) {
                if (operand != ir::none && marked[operand]) marked[id] = true;
            }
        }
        for (const ir::Section* section : sections_of(program)) {
            for (const ir::Assignment& assignment : *section) {
                grew = grew || (marked[assignment.value] && !states[assignment.state]);
                if (marked[assignment.value]) states[assignment.state] = true;
            }
        }
    }
    return marked;
}

bool is_linear_in(Op op, int operand) {
    switch (op) {
        case Op::add:
        case Op::subtract:
        case Op::multiply:
        case Op::select:
        case Op::branch:
        case Op::slice:
        case Op::sum_over: return true;
        default: return op == Op::divide && operand == 0;
    }
}

/// What is summed of each comparison's gap, over its dates and lanes.
enum Moment : int { count, time, sum, squares, moments };

Value now(Recorder& recorder) {
    const Value start = recorder.leaf(Op::stretch_start);
    return (recorder.leaf(Op::stretch_end) - start) / max(recorder.leaf(Op::stretch_steps), 1) *
               recorder.leaf(Op::step) +
           start;
}

/// Makes the result a sum of all conditions' moments, weighted by new terms.
void record_moments(Recorder& recorder, const std::vector<Id>& conditions) {
    ir::Program& program = recorder.program;
    Value result = 0;
    for (const Id condition : conditions) {
        const ir::Instruction comparison = program.code[condition];
        const Value gap =
            recorder.value(comparison.operands[1]) - recorder.value(comparison.operands[0]);
        // A level that is switched off, or an extreme not yet started, is far beyond all others.
        const Value counts =
            scheme_less(abs(gap), 1e18).truth * scheme_less(0, now(recorder)).truth;
        const Value held = select({counts}, gap, 0);
        const std::array<Value, moments> parts = {sum_over(counts),
                                                  sum_over(counts) * now(recorder), sum_over(held),
                                                  sum_over(held * held)};
        for (const Value& part : parts) {
            State total = recorder.state(0, 1);
            const ir::Assignment adds = recorder.section([&] { total += part; }).front();
            for (ir::Section& event : program.events) {
                if (needed_by(program.code, values_of(event))[condition]) event.push_back(adds);
            }
            const double unset = 0;
            result = result + recorder.terms({&unset, 1}) * total;
        }
    }
    program.result = recorder.id(result);
}

/// Instructions must follow their operands, so the widths' formulas move to the front.
void attach(ir::Program& program, const std::vector<Id>& conditions, const std::vector<Id>& widths,
            Id first_new) {
    const auto size = static_cast<Id>(program.code.size());
    for (std::size_t i = 0; i < conditions.size(); ++i)
        program.code[conditions[i]].operands[2] = widths[i];
    std::rotate(program.code.begin(), program.code.begin() + first_new, program.code.end());
    const auto rename = [&](Id& id) {
        if (id != ir::none) id = (id + size - first_new) % size;
    };
    for (ir::Instruction& instruction : program.code)
        std::for_each(instruction.operands.begin(), instruction.operands.end(), rename);
    std::for_each(program.initial.begin(), program.initial.end(), rename);
    for (ir::Assignment& assignment : program.step) rename(assignment.value);
    for (ir::Section& event : program.events) {
        for (ir::Assignment& assignment : event) rename(assignment.value);
    }
    rename(program.result);
    rename(program.log_likelihood);
}

}  // namespace

Jumps::Jumps(const ir::Program& program) {
    const std::vector<ir::Instruction>& code = program.code;
    const std::vector<bool> live = live_code(program);
    std::vector<bool> marks(code.size());
    for (std::size_t id = 0; id < code.size(); ++id) marks[id] = code[id].op == Op::draw;
    const std::vector<bool> random = spread(program, marks);
    for (std::size_t id = 0; id < code.size(); ++id) {
        marks[id] = live[id] && random[id] && code[id].role == ir::Role::payoff;
        if (marks[id]) conditions_.push_back(static_cast<Id>(id));
    }
    const std::vector<bool> feels = spread(program, marks);
    for (std::size_t id = 0; id < code.size(); ++id) {
        for (int i = 0; i < 3 && live[id]; ++i) {
            const Id operand = code[id].operands[i];
            if (operand != ir::none && feels[operand] && !is_linear_in(code[id].op, i))
                act_linearly_ = false;
        }
    }
}

double Jumps::share_for(double paths, Sampling sampling) {
    const double share = std::clamp(0.11 * std::pow(0x1p22 / paths, 0.2), 0.04, 0.2);
    return sampling == Sampling::sobol ? share / 3 : share;
}

void Jumps::smooth(Recording& recording, const Grid& grid, double share,
                   const ir::SharedTable& rule, Planner& planner, Device& cpu) const {
    if (empty()) return;
    Recorder recorder;
    recorder.program = recording.program;
    recorder.inputs = recording.inputs;
    record_moments(recorder, conditions_);
    Recording pilot = recording;
    pilot.program = std::move(recorder.program);
    Simulation simulation = planner.lay_out(pilot, grid, Sampling::philox, Precision::mixed);
    simulation.rule = rule;
    std::vector<std::vector<double>> own;
    Job job = {&simulation, {Purpose::pilot, 0, 16}, {}};
    for (std::size_t i = recording.inputs.terms.size(); i < recorder.inputs.terms.size(); ++i) {
        recorder.inputs.terms[i] = 1;
        Parameters parameters = simulation.kernel->prepare.run(recorder.inputs, grid.stretches);
        recorder.inputs.terms[i] = 0;
        simulation.shared = std::move(parameters.shared);
        simulation.stretches = std::move(parameters.stretches);
        job.trades.push_back(own.emplace_back(std::move(parameters.own)).data());
    }
    // A seed of its own, so that the widths do not change with the user's.
    const std::vector<Tally> tallies = cpu.run({&job, 1}, 0, nullptr);

    recorder.program = std::move(recording.program);
    recorder.inputs = std::move(recording.inputs);
    const auto first_new = static_cast<Id>(recorder.program.code.size());
    const Value years = now(recorder);
    const Value by_time = select(scheme_less(0, years), 1 / sqrt(max(years, 1e-12)), 0);
    std::vector<Id> widths;
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
        const auto mean = [&](Moment part) {
            const auto total = [&](Moment which) {
                const auto& sums = tallies[i * moments + which].sums;
                return std::accumulate(sums.begin(), sums.end(), 0.0);
            };
            return total(part) / total(count);
        };
        const double yearly = (mean(squares) - mean(sum) * mean(sum)) / mean(time);
        // What does not vary beyond rounding has no density.
        const bool varies = yearly * mean(time) > 1e-6 * mean(squares);
        const double inverse = varies ? 1 / (share * std::sqrt(yearly)) : 0;
        widths.push_back(recorder.id(recorder.terms({&inverse, 1}) * by_time));
    }
    attach(recorder.program, conditions_, widths, first_new);
    recording.program = std::move(recorder.program);
    recording.inputs = std::move(recorder.inputs);
}

}  // namespace ulam
