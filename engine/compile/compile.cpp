#include <algorithm>
#include <map>

#include "engine/compile/graph.hpp"
#include "engine/compile/schedule.hpp"
#include "engine/kernel.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;

/// The value of each state after some sections have run, as a formula of the states before them.
using States = std::vector<Id>;

class Compiler {
public:
    explicit Compiler(const Shape& shape) : shape_(shape), program_(shape.program) {
        kernel_.sampling = shape.sampling;
        kernel_.precision = shape.precision;
        kernel_.factors = shape.factors;
        kernel_.rule_lanes = shape.rule_lanes;
        kernel_.outputs = static_cast<int>(program_.outputs.size());
        kernel_.writes = writing_events(program_);
    }

    Kernel run() && {
        initial_ = import(program_.initial, {}, false);
        find_changing_states();

        std::vector<States> loops;
        for (const EventSet events : shape_.placement.loops) {
            loops.push_back(after_events(after(entry_, program_.step, false), events, false));
        }
        std::vector<States> events;
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            events.push_back(after_events(entry_, shape_.placement.between & (1U << i), false));
        }
        const States last = after_events(entry_, shape_.placement.last, true);
        const Id result = import({program_.result}, last, true).front();

        std::vector<States> all = loops;
        all.insert(all.end(), events.begin(), events.end());
        place_live_states(all, result);
        kernel_.start = path_block(initial_, true);
        for (const States& states : loops) kernel_.loops.push_back(path_block(states, false));
        for (const States& states : events) kernel_.events.push_back(path_block(states, false));
        split_settlement(result);
        gather_prepare();
        return std::move(kernel_);
    }

private:
    enum class Part : std::uint8_t { path, finish, settle };

    /// `at_end`: the path has taken its last step, so discounts and drifts are known on the host.
    std::vector<Id> import(const std::vector<Id>& roots, const States& states, bool at_end) {
        return graph_.import(program_.code, roots, [&](const ir::Instruction& leaf) {
            if (leaf.op == Op::state) return states.at(leaf.index);
            if (leaf.op == Op::step && at_end) return graph_.add({.op = Op::stretch_steps});
            return ir::none;
        });
    }

    States after(States states, const ir::Section& section, bool at_end) {
        std::vector<Id> values;
        for (const ir::Assignment& assignment : section) values.push_back(assignment.value);
        values = import(values, states, at_end);
        for (std::size_t i = 0; i < section.size(); ++i) states[section[i].state] = values[i];
        return states;
    }

    States after_events(States states, EventSet events, bool at_end) {
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            if (events & (1U << i)) states = after(std::move(states), program_.events[i], at_end);
        }
        return states;
    }

    /// A state that nothing assigns before the last events is just its initial value.
    void find_changing_states() {
        entry_ = initial_;
        const auto changes = [&](const ir::Section& section) {
            for (const ir::Assignment& assignment : section) {
                entry_[assignment.state] =
                    graph_.add({.op = Op::state,
                                .width = graph_[initial_[assignment.state]].width,
                                .index = assignment.state});
            }
        };
        EventSet early = shape_.placement.between;
        for (const EventSet events : shape_.placement.loops) early |= events;
        if (!shape_.placement.loops.empty()) changes(program_.step);
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            if (early & (1U << i)) changes(program_.events[i]);
        }
    }

    /// Gives lanes to the states that the result depends on. The others are never stored.
    void place_live_states(const std::vector<States>& blocks, Id result) {
        std::vector<Id> roots = {result};
        const auto place = [&](std::size_t state) {
            lanes_[entry_[state]] = kernel_.states;
            kernel_.states += graph_[entry_[state]].width;
            for (const States& block : blocks) roots.push_back(block[state]);
        };
        for (const int state : program_.outputs) place(state);
        for (bool grew = true; grew;) {
            grew = false;
            const std::vector<bool> needed = needed_by(graph_.code(), roots);
            for (std::size_t state = 0; state < entry_.size(); ++state) {
                const Id leaf = entry_[state];
                if (graph_[leaf].op != Op::state || !needed[leaf] || lanes_.contains(leaf))
                    continue;
                place(state);
                grew = true;
            }
        }
    }

    Block path_block(const States& states, bool store_all) {
        ir::Section stores;
        for (std::size_t state = 0; state < states.size(); ++state) {
            const auto lane = lanes_.find(entry_[state]);
            if (lane != lanes_.end() && (store_all || states[state] != entry_[state])) {
                stores.push_back({lane->second, states[state]});
            }
        }
        return block(std::move(stores), Part::path);
    }

    /// What does not depend on the trade's terms is done once a path, and carried to `settle`.
    void split_settlement(Id result) {
        const std::vector<bool> needed = needed_by(
            graph_.code(), {&result, 1}, [&](Id id) { return !graph_.depends_on_terms(id); });
        ir::Section stores;
        for (Id id = 0; id <= result; ++id) {
            if (!needed[id] || graph_.is_uniform(id) || graph_.depends_on_terms(id)) continue;
            carried_[id] = kernel_.states;
            stores.push_back({kernel_.states, id});
            kernel_.states += graph_[id].width;
            kernel_.carried += graph_[id].width;
        }
        kernel_.finish = block(std::move(stores), Part::finish);
        kernel_.settle = block({{0, result}}, Part::settle);
    }

    ir::Instruction parameter(Id id, Part part) {
        const bool per_stretch = part == Part::path && graph_.rate(id) == ir::Rate::stretch;
        Prepare& prepare = kernel_.prepare;
        Prepare::Table& table = part == Part::settle ? prepare.own
                                : per_stretch        ? prepare.per_stretch
                                                     : prepare.shared;
        int lane = 0;
        auto entry = table.values.begin();
        for (; entry != table.values.end() && *entry != id; ++entry) lane += graph_[*entry].width;
        if (entry == table.values.end()) {
            table.values.push_back(id);
            table.lanes += graph_[id].width;
        }
        return {.op = per_stretch ? Op::stretch_parameter : Op::parameter,
                .width = graph_[id].width,
                .index = lane};
    }

    Block block(ir::Section stores, Part part) {
        const auto is_carried = [&](Id id) {
            return part == Part::settle && carried_.contains(id);
        };
        std::vector<Id> roots;
        for (const ir::Assignment& store : stores) roots.push_back(store.value);
        const std::vector<bool> needed = needed_by(
            graph_.code(), roots, [&](Id id) { return graph_.is_uniform(id) || is_carried(id); });

        std::vector<ir::Instruction> code(needed.size());
        for (Id id = 0; id < static_cast<Id>(needed.size()); ++id) {
            if (!needed[id]) continue;
            code[id] = graph_[id];
            if (is_carried(id)) {
                code[id] = {.op = Op::state, .width = code[id].width, .index = carried_.at(id)};
            } else if (code[id].op == Op::state) {
                code[id].index = lanes_.at(id);
            } else if (graph_.is_uniform(id) && code[id].op != Op::constant) {
                code[id] = parameter(id, part);
            }
            kernel_.jumps = kernel_.jumps || code[id].role == ir::Role::payoff ||
                            code[id].role == ir::Role::count;
        }
        return schedule(std::move(code), std::move(stores));
    }

    void gather_prepare() {
        Prepare& prepare = kernel_.prepare;
        const auto tables = {&prepare.shared, &prepare.per_stretch, &prepare.own};
        std::vector<Id> roots;
        for (const auto* table : tables) {
            roots.insert(roots.end(), table->values.begin(), table->values.end());
        }
        const std::vector<bool> needed = needed_by(graph_.code(), roots);
        std::vector<Id> moved(needed.size(), ir::none);
        for (const bool per_stretch : {false, true}) {
            if (per_stretch) prepare.first_per_stretch = prepare.code.size();
            for (Id id = 0; id < static_cast<Id>(needed.size()); ++id) {
                if (!needed[id] || (graph_.rate(id) == ir::Rate::stretch) != per_stretch) continue;
                moved[id] = static_cast<Id>(prepare.code.size());
                for (Id& operand : prepare.code.emplace_back(graph_[id]).operands) {
                    if (operand != ir::none) operand = moved[operand];
                }
            }
        }
        for (auto* table : tables) {
            for (Id& value : table->values) value = moved[value];
        }
    }

    const Shape& shape_;
    const ir::Program& program_;
    Graph graph_;
    States initial_;
    States entry_;
    /// The first lane of each live state's leaf, and of each value carried to `settle`.
    std::map<Id, int> lanes_;
    std::map<Id, int> carried_;
    Kernel kernel_;
};

}  // namespace

EventSet writing_events(const ir::Program& program) {
    EventSet result = 0;
    for (std::size_t i = 0; i < program.events.size() && !program.outputs.empty(); ++i) {
        for (const ir::Assignment& assignment : program.events[i]) {
            if (assignment.state == program.outputs.front()) result |= 1U << i;
        }
    }
    return result;
}

Kernel compile(const Shape& shape) { return Compiler(shape).run(); }

}  // namespace ulam
