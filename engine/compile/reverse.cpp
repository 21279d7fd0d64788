#include "engine/compile/reverse.hpp"

#include <algorithm>
#include <set>

namespace ulam {
namespace {

using ir::Id;
using ir::none;
using ir::Op;
using Step = ReversePass::Step;

class Builder {
public:
    Builder(Graph& graph, const ForwardPass& forward, Activity active, Id table_unit,
            ReversePass& out)
        : graph_(graph),
          forward_(forward),
          active_(std::move(active)),
          table_unit_(table_unit),
          out_(out),
          next_index_(static_cast<int>(forward.entry.size())) {}

    void run() {
        const auto& [normals, rotation, drift] = forward_.controls;
        if (normals != none) active_.activate(normals);
        if (drift) active_.activate(drift->by_weight);
        if (rotation)
            out_.running_sums = {new_state(graph_[normals].width),
                                 new_state(graph_[normals].width)};
        find_active_states();
        out_.value = new_state(1);
        // A block may reach states that had no adjoint when the others were made.
        for (std::size_t known = SIZE_MAX; known != out_.adjoints.size();) {
            known = out_.adjoints.size();
            out_.finish = seed();
            out_.loops.clear();
            out_.events.clear();
            for (const States& after : forward_.loops) out_.loops.push_back(undo(after, true));
            for (const States& after : forward_.events) out_.events.push_back(undo(after, true));
        }
        out_.start = undo(forward_.initial, false);
        std::erase_if(out_.start.stores, [&](const auto& store) { return !is_sum(store.first); });
        restore_states();
        for (const Step& step : out_.loops) {
            const std::vector<bool> needed = needed_by(graph_.code(), roots_of(step));
            for (const auto& [state, adjoint] : out_.adjoints) {
                if (needed[adjoint] || step.stores.contains(adjoint))
                    out_.loop_adjoints.insert(adjoint);
            }
        }
    }

private:
    [[nodiscard]] bool is_changing(std::size_t state) const {
        return graph_[forward_.entry[state]].op == Op::state;
    }

    [[nodiscard]] bool is_sum(Id leaf) const {
        return std::any_of(out_.shared_sums.begin(), out_.shared_sums.end(),
                           [&](const auto& sum) { return sum.second == leaf; });
    }

    Id new_state(int width) {
        return graph_.add({.op = Op::state, .width = width, .index = next_index_++});
    }

    Id state_for(std::map<Id, Id>& states, Id id) {
        if (!states.contains(id)) states[id] = new_state(graph_[id].width);
        return states[id];
    }

    void find_active_states() {
        for (bool grew = true; grew;) {
            grew = false;
            const auto scan = [&](const States& after) {
                for (std::size_t state = 0; state < after.size(); ++state) {
                    if (is_changing(state) && active_(after[state]) &&
                        active_.activate(forward_.entry[state])) {
                        grew = true;
                    }
                }
            };
            scan(forward_.initial);
            std::for_each(forward_.loops.begin(), forward_.loops.end(), scan);
            std::for_each(forward_.events.begin(), forward_.events.end(), scan);
        }
    }

    Id make(Op op, Id a, Id b) {
        const int width = std::max(graph_[a].width, graph_[b].width);
        return graph_.add({.op = op, .width = width, .operands = {a, b, none}});
    }

    /// Adds a step's part of the `DrawControls`, from the adjoint of its normals.
    void add_to_controls(Id adjoint, Step& step) {
        const auto& [normals, rotation, drift] = forward_.controls;
        const auto add_to = [&](Id sum, Id factor, Id term) {
            step.stores[sum] = make(Op::add, sum, make(Op::multiply, factor, term));
        };
        if (drift) add_to(state_for(out_.shared_sums, drift->by_path), drift->weight, adjoint);
        if (!rotation) return;
        // Going back, the later steps have been summed by now.
        const Id later_normals = out_.running_sums[0];
        const Id later_adjoints = out_.running_sums[1];
        Id turn = make(Op::subtract, make(Op::multiply, adjoint, later_normals),
                       make(Op::multiply, later_adjoints, normals));
        if (graph_[turn].width > 1)
            turn = graph_.add({.op = Op::sum_over, .operands = {turn, none, none}});
        add_to(state_for(out_.shared_sums, rotation->angle), rotation->early, turn);
        add_to(later_normals, rotation->late, normals);
        add_to(later_adjoints, rotation->late, adjoint);
    }

    /// `on_path`: segment parameters are the current segment's, not the last one's.
    Step differentiate(const std::function<void(Backward&)>& seed_with, bool on_path) {
        const auto sum_of = [&](Id id) {
            const bool per_segment = on_path && graph_.variability(id) == ir::Variability::segment;
            return state_for(per_segment ? out_.segment_sums : out_.shared_sums, id);
        };
        Backward backward(graph_, active_,
                          [&](Id id) { return graph_.is_uniform(id) ? sum_of(id) : none; });
        backward.normals = forward_.controls.normals;
        seed_with(backward);
        backward.run(table_unit_);
        Step step{{}, backward.effects};
        if (backward.adjoint_of_normals != none) add_to_controls(backward.adjoint_of_normals, step);
        for (const auto& [state, adjoint] : out_.adjoints)
            step.stores[adjoint] = graph_.add({.width = graph_[state].width});
        for (const auto& [id, adjoint] : backward.adjoints) {
            step.stores[graph_.is_uniform(id) ? sum_of(id) : state_for(out_.adjoints, id)] =
                adjoint;
        }
        std::erase_if(step.stores, [](const auto& store) { return store.first == store.second; });
        return step;
    }

    Step seed() {
        Step step = differentiate(
            [&](Backward& backward) {
                backward.add(forward_.result, graph_.add({.constant = 1}));
                backward.add(forward_.log_likelihood, forward_.result);
                if (const auto& drift = forward_.controls.drift) {
                    const Id excess = make(Op::subtract, forward_.result, drift->baseline);
                    backward.add(drift->by_weight, make(Op::multiply, excess, drift->total));
                }
            },
            false);
        step.stores[out_.value] = forward_.result;
        return step;
    }

    Step undo(const States& after, bool on_path) {
        return differentiate(
            [&](Backward& backward) {
                for (std::size_t state = 0; state < after.size(); ++state) {
                    const auto adjoint = out_.adjoints.find(forward_.entry[state]);
                    if (adjoint != out_.adjoints.end()) backward.add(after[state], adjoint->second);
                }
            },
            on_path);
    }

    [[nodiscard]] std::set<std::size_t> states_read_by(const std::vector<Id>& roots) const {
        const std::vector<bool> needed = needed_by(graph_.code(), roots);
        std::set<std::size_t> states;
        for (std::size_t state = 0; state < forward_.entry.size(); ++state) {
            if (is_changing(state) && needed[forward_.entry[state]]) states.insert(state);
        }
        return states;
    }

    static std::vector<Id> roots_of(const Step& step) {
        std::vector<Id> roots = step.effects;
        for (const auto& store : step.stores) roots.push_back(store.second);
        return roots;
    }

    [[nodiscard]] bool reads_draws(const Step& step) const {
        const std::vector<bool> needed = needed_by(graph_.code(), roots_of(step));
        for (Id id = 0; id < std::ssize(needed); ++id) {
            if (needed[id] && graph_[id].op == Op::draw) return true;
        }
        return false;
    }

    /// The states that a loop only adds to, with what it adds, if that needs none of them.
    [[nodiscard]] std::map<std::size_t, Id> increments(const States& after) const {
        std::map<std::size_t, Id> sums;
        for (std::size_t state = 0; state < after.size(); ++state) {
            const ir::Instruction& sum = graph_[after[state]];
            if (sum.op != Op::add || sum.operands[0] != forward_.entry[state]) continue;
            if (!states_read_by({sum.operands[1]}).contains(state)) sums[state] = sum.operands[1];
        }
        std::map<std::size_t, Id> result;
        for (const auto& [state, increment] : sums) {
            const std::set<std::size_t> read = states_read_by({increment});
            if (std::none_of(read.begin(), read.end(),
                             [&](std::size_t other) { return sums.contains(other); })) {
                result[state] = increment;
            }
        }
        return result;
    }

    /// Gives each reverse step the states as its forward twin found them. A loop subtracts what it
    /// added where it can, since the tape's memory traffic costs more than arithmetic. An event
    /// tapes all that it reads, so that a level exactly met today is exactly met again.
    void restore_states() {
        std::set<std::size_t> kept;
        for (const Step& step : out_.loops) kept.merge(states_read_by(roots_of(step)));
        const std::set<std::size_t> read = kept;
        for (std::size_t known = 0; known != kept.size();) {
            known = kept.size();
            for (const States& after : forward_.loops) {
                for (const auto& [state, increment] : increments(after)) {
                    if (kept.contains(state)) kept.merge(states_read_by({increment}));
                }
            }
        }
        // Unless subtracting would tape other states in their place, and alone need the draws.
        const bool subtracts =
            kept == read ||
            std::ranges::any_of(out_.loops, [&](const Step& step) { return reads_draws(step); });
        if (!subtracts) kept = read;
        for (std::size_t i = 0; i < out_.loops.size(); ++i)
            restore_in_loop(forward_.loops[i], kept, subtracts, out_.loops[i]);

        std::set<std::size_t> all = kept;
        for (std::size_t i = 0; i < out_.events.size(); ++i) {
            std::set<std::size_t> taped = states_read_by(roots_of(out_.events[i]));
            for (const std::size_t state : kept) {
                if (forward_.events[i][state] != forward_.entry[state]) taped.insert(state);
            }
            for (const std::size_t state : taped)
                out_.events[i].taped.push_back(forward_.entry[state]);
            all.merge(taped);
        }
        all.merge(states_read_by(roots_of(out_.finish)));
        for (const std::size_t state : all) out_.reads.push_back(forward_.entry[state]);
    }

    void restore_in_loop(const States& after, const std::set<std::size_t>& kept, bool subtracts,
                         Step& step) {
        const auto sums = subtracts ? increments(after) : std::map<std::size_t, Id>();
        std::map<Id, Id> before;
        for (const std::size_t state : kept) {
            const Id leaf = forward_.entry[state];
            if (after[state] == leaf) continue;
            if (!sums.contains(state)) {
                step.taped.push_back(leaf);
                continue;
            }
            before[leaf] = graph_.add({.op = Op::subtract,
                                       .width = graph_[leaf].width,
                                       .operands = {leaf, sums.at(state), none}});
        }
        // Importing grows the graph, so it reads a copy.
        const std::vector<ir::Instruction> code = graph_.code();
        const std::vector<Id> roots =
            graph_.import(code, roots_of(step), [&](const ir::Instruction& leaf) {
                const auto found = before.find(graph_.add(leaf));
                return found == before.end() ? none : found->second;
            });
        auto root = roots.begin();
        for (Id& effect : step.effects) effect = *root++;
        for (auto& store : step.stores) store.second = *root++;
        step.stores.merge(before);
    }

    Graph& graph_;
    const ForwardPass& forward_;
    Activity active_;
    Id table_unit_;
    ReversePass& out_;
    int next_index_;
};

}  // namespace

ReversePass::ReversePass(Graph& graph, const ForwardPass& forward, Activity active, Id table_unit) {
    Builder(graph, forward, std::move(active), table_unit, *this).run();
}

}  // namespace ulam
