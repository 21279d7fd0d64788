#include "engine/gaussian/program.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::gaussian {

std::vector<Program::Start> Program::starts() const {
    std::vector<Start> result = {{0, 0, tree.nodes.size() * tree.states, 0}};
    for (const Set& set : sets) {
        const Start last = result.back();
        result.push_back({last.item + set.items.size(), last.term + set.terms.size(),
                          last.gate_row + set.gates.size(), last.sweep_sum + set.sweep_sums});
    }
    return result;
}

unsigned Program::rank_among(std::size_t count) const {
    const auto last = static_cast<double>(count);
    return static_cast<unsigned>(std::clamp(std::ceil(wanted.confidence * last), 1.0, last));
}

Results::Results(const Program& program) {
    const Program::Start end = program.starts().back();
    sums.resize(replicates * end.item * sum_count);
    if (program.wanted.confidence > 0) quantiles.resize(end.item * (replicates + 1));
    adjoints.resize(program.wanted.adjoint_copies() * end.term);
    if (program.wanted.parts) parts.resize(end.item * part_count * program.paths());
    forms.resize(program.forms.size() * program.paths());
    if (program.runs_sweeps()) sweep_sums.resize(replicates * end.sweep_sum);
}

}  // namespace ulam::gaussian
