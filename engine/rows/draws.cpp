#include "engine/rows/draws.hpp"

#include <algorithm>

namespace ulam::rows {

DrawLayout::DrawLayout(const Draws& draws, std::span<const int> steps)
    : first_rows(steps.size()), points(static_cast<int>(draws.bridge.knots.size())) {
    std::vector<std::size_t> needed;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i] == 0) continue;
        needed.push_back(i);
        first_rows[i] = static_cast<std::uint32_t>(rows - 1 + points);
        rows += points + steps[i];
    }
    for (std::span rest(needed); !rest.empty();) {
        const auto own = rest.first(std::min<std::size_t>(rest.size(), blend_motions));
        rest = rest.subspan(own.size());
        std::size_t first = SIZE_MAX;
        std::size_t end = 0;
        for (const std::size_t i : own) {
            const Draws::Motion& motion = draws.motions[i];
            first = std::min(first, motion.first_stream);
            end = std::max(end, motion.first_stream + motion.weights.size());
        }
        Blend& blend = blends.emplace_back(Blend{static_cast<unsigned>(first),
                                                 static_cast<unsigned>(end),
                                                 static_cast<unsigned>(weights.size()),
                                                 {},
                                                 {}});
        weights.resize(weights.size() + (end - first) * blend_motions);
        for (std::size_t place = 0; place < own.size(); ++place) {
            const Draws::Motion& motion = draws.motions[own[place]];
            blend.first_rows[place] = first_rows[own[place]];
            blend.steps[place] = steps[own[place]];
            for (std::size_t i = 0; i < motion.weights.size(); ++i)
                weights[blend.first_weight + (motion.first_stream + i - first) * blend_motions +
                        place] = static_cast<float>(motion.weights[i]);
        }
    }
}

}  // namespace ulam::rows
