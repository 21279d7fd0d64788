#include "engine/plan/training.hpp"

#include <algorithm>
#include <bit>

#include "models/base/limits.hpp"

namespace ulam {
namespace {

constexpr std::size_t most_rule_numbers = std::size_t{16} << 20;

/// Frequent dates need fewer paths, because the hedge leaves less noise between them.
std::uint32_t training_paths(std::size_t decisions, int regressors) {
    const std::size_t path_dates = std::size_t{1} << (regressors == 1 ? 21 : 22);
    const std::size_t fewest = decisions > 2200 ? 128 : regressors == 1 ? 256 : 512;
    const std::size_t most = regressors == 1 ? 2048 : 8192;
    return std::clamp(std::bit_floor(path_dates / decisions / replicates), fewest, most);
}

}  // namespace

ExercisePlan::ExercisePlan(const Recording& recording, const Grid& grid)
    : sides(recording.sides), layout(basis::layout_of(recording.regressors)) {
    for (int step = 0; step <= grid.steps(); ++step) {
        int right = 0;
        for (std::size_t event = 0; event < recording.events.size(); ++event) {
            if (recording.events[event].role != EventTimes::Role::decides) continue;
            if ((grid.events[step] >> event & 1U) != 0) decisions.push_back({step, right});
            ++right;
        }
    }
    require_at_most(decisions.size(), limits::exercise_dates, "exercises",
                    "dates before its expiry");
    simulation.steps = grid.steps();
    require(rule_size() <= most_rule_numbers, "exercises", "cannot go with so many time steps");
    paths = training_paths(decisions.size(), layout.regressors);
    const Stepping& model = recording.stepping;
    // As much as 20 jumps would tell, or 20 of a tiny variance's excursions.
    const double excursion =
        model.excursions.speed * grid.times.back() / static_cast<double>(decisions.size());
    hedge_stiffness = 20 * (model.jump_size * model.jump_size + excursion * excursion);
}

std::size_t ExercisePlan::rule_size() const {
    return (simulation.steps + 1) * sides.size() * layout.lanes();
}

ir::SharedTable ExercisePlan::by_step(const Rule& rule) const {
    std::vector<float> table(rule_size());
    auto from = rule.begin();
    for (const Decision& decision : decisions) {
        std::copy_n(from, layout.lanes(),
                    &table[(decision.step * sides.size() + decision.right) * layout.lanes()]);
        from += layout.lanes();
    }
    return std::make_shared<const ir::Table>(std::move(table));
}

}  // namespace ulam
