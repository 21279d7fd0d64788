#include "engine/compile/prepare.hpp"

#include <algorithm>

#include "engine/compile/evaluator.hpp"
#include "engine/compile/graph.hpp"

namespace ulam {

Parameters Prepare::run(const ir::Inputs& inputs, std::span<const SegmentTimes> segments) const {
    Parameters result;
    result.shared.reserve(shared.lanes);
    result.segments.reserve(per_segment.lanes * segments.size());
    result.own.reserve(own.lanes);

    Evaluator evaluator(code, inputs);
    const auto append = [&](const Layout& table, std::vector<double>& out) {
        for (const ir::Id id : table.values) {
            for (const double lane : evaluator.lanes(id)) out.push_back(lane);
        }
    };
    evaluator.run(0, first_per_segment, {});
    for (const SegmentTimes& segment : segments) {
        evaluator.run(first_per_segment, code.size(), segment);
        append(per_segment, result.segments);
    }
    append(shared, result.shared);
    append(own, result.own);
    return result;
}

bool Prepare::InputPlaces::are_equal_in(const ir::Inputs& one, const ir::Inputs& other) const {
    return std::ranges::all_of(quotes, [&](int i) { return one.quotes[i] == other.quotes[i]; }) &&
           std::ranges::all_of(curves, [&](int i) { return one.curves[i] == other.curves[i]; });
}

Prepare::InputPlaces Prepare::inputs_of_segments() const {
    const std::vector<bool> is_needed = needed_by(code, per_segment.values);
    InputPlaces places;
    for (std::size_t id = code.size(); id-- > 0;) {
        if (!is_needed[id]) continue;
        const ir::Instruction& instruction = code[id];
        for (int lane = 0; lane < instruction.width; ++lane) {
            if (instruction.op == ir::Op::quote) places.quotes.push_back(instruction.index + lane);
            if (instruction.op == ir::Op::lookup) places.curves.push_back(instruction.index + lane);
        }
    }
    return places;
}

}  // namespace ulam
