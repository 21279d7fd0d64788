#include "engine/compile/evaluator.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "models/ir/cholesky.hpp"

namespace ulam {

using ir::Op;

Evaluator::Evaluator(const std::vector<ir::Instruction>& code, const ir::Inputs& inputs)
    : code_(code), inputs_(inputs), offsets_(code.size() + 1) {
    for (std::size_t i = 0; i < code.size(); ++i) offsets_[i + 1] = offsets_[i] + code[i].width;
    memory_.resize(offsets_.back());
}

void Evaluator::run(std::size_t first, std::size_t last, const SegmentTimes& segment) {
    for (auto id = static_cast<ir::Id>(first); id < static_cast<ir::Id>(last); ++id) {
        const ir::Instruction& instruction = code_[id];
        const std::span<double> out = lanes(id);
        if (instruction.op == Op::cholesky) {
            ir::cholesky(lanes(instruction.operands[0]), out);
            continue;
        }
        const auto for_lanes = [&](auto operation) {
            const ir::Id a = instruction.operands[0];
            const ir::Id b = instruction.operands[1];
            for (int lane = 0; lane < instruction.width; ++lane)
                out[lane] = operation(memory_[place(a, lane)], memory_[place(b, lane)]);
        };
        // Most instructions are these four, which take less time than finding their operation.
        switch (instruction.op) {
            case Op::add: for_lanes(std::plus()); break;
            case Op::subtract: for_lanes(std::minus()); break;
            case Op::multiply: for_lanes(std::multiplies()); break;
            case Op::divide: for_lanes(std::divides()); break;
            default:
                for (int lane = 0; lane < instruction.width; ++lane)
                    out[lane] = value(instruction, lane, segment);
        }
    }
}

double Evaluator::value(const ir::Instruction& instruction, int lane, const SegmentTimes& segment) {
    const auto operand = [&](int which) { return at(instruction.operands[which], lane); };
    const auto all = [&] { return lanes(instruction.operands[0]); };
    const int index = instruction.index + lane;
    switch (instruction.op) {
        case Op::constant: return instruction.constant;
        case Op::quote: return inputs_.quotes[index];
        case Op::term: return inputs_.terms[index];
        case Op::segment_start: return segment.start;
        case Op::segment_end: return segment.end;
        case Op::segment_steps: return segment.steps;
        case Op::lookup: return inputs_.curves[index].at(operand(0));
        case Op::slice: return all()[index];
        case Op::embed: {
            const int from = lane - instruction.index;
            return from >= 0 && from < std::ssize(all()) ? all()[from] : 0;
        }
        case Op::sum_over: return std::accumulate(all().begin(), all().end(), 0.0);
        case Op::min_over: return *std::min_element(all().begin(), all().end());
        case Op::max_over: return *std::max_element(all().begin(), all().end());
        default: return ir::evaluate(instruction.op, operand(0), operand(1), operand(2));
    }
}

}  // namespace ulam
