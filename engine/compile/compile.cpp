#include <algorithm>
#include <map>
#include <stdexcept>

#include "engine/compile/kernel.hpp"
#include "engine/compile/reverse.hpp"
#include "engine/compile/schedule.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;

class Compiler {
public:
    explicit Compiler(const KernelKey& key) : key_(key), program_(key.program) {
        kernel_.sampling = key.sampling;
        kernel_.precision = key.precision;
        kernel_.factors = key.factors;
        kernel_.rule_lanes = key.rule_lanes;
        kernel_.outputs = static_cast<int>(program_.outputs.size());
        kernel_.writes = writing_events(program_);
    }

    Kernel run() && {
        initial_ = import(program_.initial, {}, false);
        find_changing_states();

        std::vector<States> loops;
        for (const EventSet events : key_.placement.loops) {
            loops.push_back(after_events(after(entry_, program_.step, false), events, false));
        }
        std::vector<States> events;
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            events.push_back(after_events(entry_, key_.placement.between & (1U << i), false));
        }
        const States last = after_events(entry_, key_.placement.last, true);
        const Id result = import({program_.result}, last, true).front();

        if (key_.adjoint == Adjoint::none) {
            add_forward_blocks(loops, events, {result});
            split_settlement(result);
        } else {
            const Id likelihood = program_.log_likelihood == ir::none
                                      ? ir::none
                                      : import({program_.log_likelihood}, last, true).front();
            add_both_halves({entry_, initial_, loops, events, result, likelihood, controls(last)});
        }
        gather_prepare();
        return std::move(kernel_);
    }

private:
    enum class Part : std::uint8_t { path, finish, settle };

    /// `at_end`: the path has taken its last step, so discounts and drifts are known on the host.
    std::vector<Id> import(const std::vector<Id>& roots, const States& states, bool at_end) {
        return graph_.import(program_.code, roots, [&](const ir::Instruction& leaf) {
            if (leaf.op == Op::state) return states.at(leaf.index);
            if (leaf.op == Op::step && at_end) return graph_.add({.op = Op::segment_steps});
            return ir::none;
        });
    }

    /// The key's controls, by the graph's formulas.
    DrawControls controls(const States& last) {
        DrawControls result = key_.controls;
        const auto rename = [&](auto&... ids) {
            ((ids = import({ids}, last, false).front()), ...);
        };
        auto& [normals, rotation, drift] = result;
        if (normals != ir::none) rename(normals);
        if (rotation) rename(rotation->early, rotation->late, rotation->angle);
        if (drift)
            rename(drift->weight, drift->total, drift->baseline, drift->by_path, drift->by_weight);
        return result;
    }

    States after(States states, const ir::Section& section, bool at_end) {
        const std::vector<Id> values = import(ir::values_of(section), states, at_end);
        for (std::size_t i = 0; i < section.size(); ++i) states[section[i].state] = values[i];
        return states;
    }

    States after_events(States states, EventSet events, bool at_end) {
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            if (events & (1U << i)) states = after(std::move(states), program_.events[i], at_end);
        }
        return states;
    }

    /// A state that nothing assigns before the last events is just its initial value, unless that
    /// is drawn.
    void find_changing_states() {
        entry_ = initial_;
        const auto keep = [&](int state) {
            entry_[state] = graph_.add(
                {.op = Op::state, .width = graph_[initial_[state]].width, .index = state});
        };
        const auto changes = [&](const ir::Section& section) {
            for (const ir::Assignment& assignment : section) keep(assignment.state);
        };
        for (int state = 0; state < std::ssize(initial_); ++state) {
            if (graph_.variability(initial_[state]) != ir::Variability::path) continue;
            keep(state);
            kernel_.starts_with_draws = true;
        }
        if (kernel_.starts_with_draws && !uses_sobol(key_.sampling))
            throw std::logic_error("only Sobol points have a whole-path normal");
        EventSet early = key_.placement.between;
        for (const EventSet events : key_.placement.loops) early |= events;
        if (!key_.placement.loops.empty()) changes(program_.step);
        for (std::size_t i = 0; i < program_.events.size(); ++i) {
            if (early & (1U << i)) changes(program_.events[i]);
        }
    }

    void add_forward_blocks(const std::vector<States>& loops, const std::vector<States>& events,
                            std::vector<Id> wanted) {
        std::vector<States> all = loops;
        all.insert(all.end(), events.begin(), events.end());
        place_live_states(all, std::move(wanted));
        kernel_.start = path_block(initial_, true);
        for (const States& states : loops) kernel_.loops.push_back(path_block(states, false));
        for (const States& states : events) kernel_.events.push_back(path_block(states, false));
    }

    void add_both_halves(const ForwardPass& forward) {
        const Id table_unit = graph_.add({.op = Op::term, .index = key_.table_unit});
        ReversePass pass(graph_, forward,
                         Activity(graph_, key_.adjoint == Adjoint::full, key_.spots), table_unit);
        add_forward_blocks(forward.loops, forward.events, pass.reads);

        Reverse& reverse = kernel_.reverse.emplace();
        reverse.table_tangents = key_.adjoint == Adjoint::usual   ? 4
                                 : key_.adjoint == Adjoint::spots ? 1
                                                                  : 0;
        const auto place = [&](Id leaf) {
            lanes_[leaf] = kernel_.states;
            kernel_.states += graph_[leaf].width;
        };
        const auto place_sums = [&](const ReversePass::Sums& sums, Prepare::Layout& table) {
            for (const auto& [id, leaf] : sums) {
                place(leaf);
                table.values.push_back(id);
                table.lanes += graph_[id].width;
            }
        };
        reverse.first_adjoint = kernel_.states;
        for (const Id adjoint : pass.loop_adjoints) place(adjoint);
        reverse.first_inactive_adjoint = kernel_.states;
        for (const auto& [state, adjoint] : pass.adjoints) {
            if (!pass.loop_adjoints.contains(adjoint)) place(adjoint);
        }
        reverse.first_segment_sum = kernel_.states;
        place_sums(pass.segment_sums, kernel_.prepare.segment_sums);
        reverse.first_shared_sum = kernel_.states;
        place(pass.value);
        place_sums(pass.shared_sums, kernel_.prepare.shared_sums);
        for (const Id leaf : pass.running_sums) place(leaf);

        const auto block_of = [&](const ReversePass::Step& step, Part part) {
            ir::Section stores;
            for (const auto& [leaf, value] : step.stores)
                stores.push_back({lanes_.at(leaf), value});
            return block(std::move(stores), part, step.effects, Haste::late);
        };
        const auto twins_of = [&](const std::vector<ReversePass::Step>& steps,
                                  std::vector<Block>& blocks) {
            std::vector<Block> twins;
            for (std::size_t i = 0; i < steps.size(); ++i) {
                for (const Id leaf : steps[i].taped) {
                    for (int lane = 0; lane < graph_[leaf].width; ++lane)
                        blocks[i].taped.push_back(lanes_.at(leaf) + lane);
                }
                twins.push_back(block_of(steps[i], Part::path));
                twins.back().taped.assign(blocks[i].taped.rbegin(), blocks[i].taped.rend());
            }
            return twins;
        };
        kernel_.finish = block_of(pass.finish, Part::finish);
        reverse.loops = twins_of(pass.loops, kernel_.loops);
        reverse.events = twins_of(pass.events, kernel_.events);
        reverse.start = block_of(pass.start, Part::finish);
    }

    /// Gives lanes to the states that `roots` depend on. The others are never stored.
    void place_live_states(const std::vector<States>& blocks, std::vector<Id> roots) {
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
        const bool per_segment =
            part == Part::path && graph_.variability(id) == ir::Variability::segment;
        Prepare& prepare = kernel_.prepare;
        Prepare::Layout& table = part == Part::settle ? prepare.own
                                 : per_segment        ? prepare.per_segment
                                                      : prepare.shared;
        int lane = 0;
        auto entry = table.values.begin();
        for (; entry != table.values.end() && *entry != id; ++entry) lane += graph_[*entry].width;
        if (entry == table.values.end()) {
            table.values.push_back(id);
            table.lanes += graph_[id].width;
        }
        return {.op = per_segment ? Op::segment_parameter : Op::parameter,
                .width = graph_[id].width,
                .index = lane};
    }

    Block block(ir::Section stores, Part part, const std::vector<Id>& effects = {},
                Haste timing = Haste::early) {
        const auto is_carried = [&](Id id) {
            return part == Part::settle && carried_.contains(id);
        };
        std::vector<Id> roots = effects;
        for (const ir::Assignment& store : stores) roots.push_back(store.value);
        std::vector<ir::Instruction> code = graph_.code();
        // The reverse pass has taken each comparison's derivative by now.
        for (ir::Instruction& instruction : code) {
            if (ir::is_comparison(instruction.op)) instruction.operands[2] = ir::none;
        }
        const std::vector<bool> needed =
            needed_by(code, roots, [&](Id id) { return graph_.is_uniform(id) || is_carried(id); });

        for (Id id = 0; id < static_cast<Id>(needed.size()); ++id) {
            if (!needed[id]) {
                code[id] = {};
                continue;
            }
            if (is_carried(id)) {
                code[id] = {.op = Op::state, .width = code[id].width, .index = carried_.at(id)};
            } else if (code[id].op == Op::state) {
                code[id].index = lanes_.at(id);
            } else if (graph_.is_uniform(id) && code[id].op != Op::constant) {
                code[id] = parameter(id, part);
            }
            kernel_.payoff_jumps |= code[id].role == ir::Role::payoff;
            kernel_.jumps |= kernel_.payoff_jumps || code[id].role == ir::Role::count;
        }
        return schedule(std::move(code), std::move(stores), effects, timing);
    }

    void gather_prepare() {
        Prepare& prepare = kernel_.prepare;
        const auto tables = {&prepare.shared, &prepare.per_segment, &prepare.own,
                             &prepare.shared_sums, &prepare.segment_sums};
        std::vector<Id> roots;
        for (const auto* table : tables) {
            roots.insert(roots.end(), table->values.begin(), table->values.end());
        }
        const std::vector<bool> needed = needed_by(graph_.code(), roots);
        std::vector<Id> moved(needed.size(), ir::none);
        for (const bool per_segment : {false, true}) {
            if (per_segment) prepare.first_per_segment = prepare.code.size();
            for (Id id = 0; id < static_cast<Id>(needed.size()); ++id) {
                if (!needed[id] ||
                    (graph_.variability(id) == ir::Variability::segment) != per_segment)
                    continue;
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

    const KernelKey& key_;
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

Kernel compile(const KernelKey& key) { return Compiler(key).run(); }

}  // namespace ulam
