#include "engine/device/row_store.hpp"

#include <algorithm>

namespace ulam {
namespace {

std::vector<int> steps_of_motions(const rows::Draws& draws, std::span<const Traced> traces) {
    std::vector<int> steps(draws.motions.size());
    for (const Traced& trace : traces) {
        for (const std::uint32_t motion : trace.simulation->streams)
            steps.at(motion) = std::max(steps.at(motion), trace.simulation->steps);
    }
    return steps;
}

}  // namespace

TracedRows::TracedRows(const rows::Draws& draws, std::span<const Traced> traces)
    : layout(draws, steps_of_motions(draws, traces)) {
    simulations.reserve(traces.size());
    for (const Traced& trace : traces) {
        for (std::uint32_t& stream : simulations.emplace_back(*trace.simulation).streams)
            stream = layout.first_rows[stream];
    }
}

}  // namespace ulam
