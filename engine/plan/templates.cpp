#include "engine/plan/templates.hpp"

#include <algorithm>
#include <numbers>

#include "engine/compile/graph.hpp"
#include "engine/device/job_list.hpp"
#include "models/trade/template_key.hpp"

namespace ulam {

Plan TemplatePlanner::plan(const Trade& trade, const Position& position) {
    if (!set_template_key(trade, position, key_))
        return planner_.plan(position, settings_, trade.statistic);
    if (const auto found = templates_.find(key_); found != templates_.end()) {
        if (!found->second) found->second = std::make_unique<Template>(record(position));
        return bind(*found->second, position);
    }
    Plan result = planner_.plan(position, settings_);
    if (result.simulation.steps > 0 && !result.exercise && !result.has_own_control &&
        result.scheme == PathScheme())
        templates_.emplace(key_, nullptr);
    return result;
}

TemplatePlanner::Template TemplatePlanner::record(Position position) const {
    // Numbers that no trade has, so that they can be told among the recording's terms.
    std::vector<double> marks = free_terms(position.terms);
    for (std::size_t i = 0; i < marks.size(); ++i)
        marks[i] = std::numbers::egamma / (static_cast<double>(i) + std::numbers::sqrt2);
    set_free_terms(marks, position.terms);

    Recording recording = planner_.record(position, {.exercises_per_year = settings_.steps_per_year,
                                                     .controlled = settings_.reduces_variance()});
    Template form = {{},
                     recording.inputs,
                     recording.controls,
                     make_grid(recording, settings_.steps_per_year).segments};
    form.plan = planner_.plan(std::move(recording), position.market, settings_);
    const Prepare& prepare = form.plan.simulation.kernel->prepare;
    std::vector<ir::Id> of_paths = prepare.shared.values;
    std::ranges::copy(prepare.per_segment.values, std::back_inserter(of_paths));
    const std::vector<bool> is_needed = needed_by(prepare.code, of_paths);
    for (std::size_t term = 0; term < form.inputs.terms.size(); ++term) {
        const auto mark = std::ranges::find(marks, form.inputs.terms[term]);
        if (mark == marks.end()) continue;
        form.places.emplace_back(term, mark - marks.begin());
        for (std::size_t id = 0; id < is_needed.size(); ++id)
            form.changes_paths |= is_needed[id] && prepare.code[id].op == ir::Op::term &&
                                  std::cmp_equal(prepare.code[id].index, term);
    }
    if (!form.changes_paths) form.segments = {form.segments.back()};
    return form;
}

Plan TemplatePlanner::bind(Template& form, const Position& position) {
    const std::vector<double> numbers = free_terms(position.terms);
    for (const auto& [term, number] : form.places) form.inputs.terms[term] = numbers[number];
    Plan result = form.plan;
    Simulation& simulation = result.simulation;
    Parameters parameters = simulation.kernel->prepare.run(form.inputs, form.segments);
    require_representable(parameters, simulation.kernel->precision);
    result.own = std::move(parameters.own);
    result.controls =
        own_with_each(form.controls, *simulation.kernel, form.inputs, form.segments.back());
    if (form.changes_paths) {
        simulation.shared = std::move(parameters.shared);
        simulation.segments = parameters.segments;
        result.simulation_hash = simulation_hash(simulation);
    }
    result.describe(position);
    return result;
}

}  // namespace ulam
