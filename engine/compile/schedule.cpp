#include "engine/compile/schedule.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "engine/compile/graph.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;
using Code = std::vector<ir::Instruction>;

void fuse_multiply_adds(Code& code, const std::vector<Id>& roots) {
    std::vector<int> uses(code.size());
    for (const Id root : roots) ++uses[root];
    for (const ir::Instruction& instruction : code) {
        for (const Id operand : instruction.operands) {
            if (operand != ir::none) ++uses[operand];
        }
    }
    for (ir::Instruction& sum : code) {
        for (int side = 0; side < 2 && sum.op == Op::add; ++side) {
            const ir::Instruction& product = code[sum.operands[side]];
            if (product.op != Op::multiply || uses[sum.operands[side]] != 1) continue;
            sum.op = Op::fma;
            sum.operands = {product.operands[0], product.operands[1], sum.operands[1 - side]};
        }
    }
}

/// Sorting by this puts operands first, and keeps each loop over lanes and each guarded region
/// in one piece.
struct Place {
    int phase = 0;
    int width = 0;
    Id before = 0;
    Id id = 0;

    bool operator<(const Place& other) const {
        return std::tie(phase, width, before, id) <
               std::tie(other.phase, other.width, other.before, other.id);
    }
};

std::vector<Place> earliest_places(const Code& code) {
    std::vector<Place> places(code.size());
    for (Id id = 0; id < static_cast<Id>(code.size()); ++id) {
        const ir::Instruction& instruction = code[id];
        int phase = ir::is_leaf(instruction.op) ? 0 : 1;
        for (const Id operand : instruction.operands) {
            if (operand == ir::none) continue;
            const bool same_loop =
                ir::is_lanewise(instruction.op) && code[operand].width == instruction.width;
            phase = std::max(phase, places[operand].phase + (same_loop ? 0 : 1));
        }
        places[id] = {phase, instruction.width, id, id};
    }
    return places;
}

/// Moves work on the asset axis as late as its users allow, up to the last loop of its width.
void delay_wide_work(const Code& code, const std::vector<bool>& needed,
                     std::vector<Place>& places) {
    std::map<int, int> last_phase;
    for (const Place& place : places) {
        if (needed[place.id])
            last_phase[place.width] = std::max(last_phase[place.width], place.phase);
    }
    std::vector<int> latest(code.size(), std::numeric_limits<int>::max());
    for (auto id = static_cast<Id>(code.size()) - 1; id >= 0; --id) {
        const ir::Instruction& instruction = code[id];
        if (!needed[id] || ir::is_leaf(instruction.op)) continue;
        if (instruction.width > 1)
            places[id].phase = std::min(latest[id], last_phase[instruction.width]);
        for (const Id operand : instruction.operands) {
            if (operand == ir::none) continue;
            const bool same_loop =
                ir::is_lanewise(instruction.op) && code[operand].width == instruction.width;
            latest[operand] = std::min(latest[operand], places[id].phase - (same_loop ? 0 : 1));
        }
    }
}

/// Guards what only the first arms of one condition's branches use, and moves it to just before
/// the next of those branches.
std::vector<Id> find_guards(const Code& code, const std::vector<bool>& needed,
                            const std::vector<Id>& roots, std::vector<Place>& places) {
    std::map<Id, std::vector<Place>> branches;
    std::vector<bool> varies(code.size());
    for (Id id = 0; id < static_cast<Id>(code.size()); ++id) {
        const ir::Instruction& instruction = code[id];
        varies[id] =
            instruction.op == Op::state || instruction.op == Op::draw ||
            ir::uses_table(instruction.op) ||
            std::any_of(instruction.operands.begin(), instruction.operands.end(),
                        [&](Id operand) { return operand != ir::none && varies[operand]; });
        const Id condition = instruction.operands[0];
        if (!needed[id] || instruction.op != Op::branch || !varies[condition]) continue;
        branches[condition].push_back(places[id]);
    }
    for (auto& entry : branches) std::sort(entry.second.begin(), entry.second.end());

    constexpr Id unused = -2;
    std::vector<Id> guards(code.size(), unused);
    for (const Id root : roots) guards[root] = ir::none;
    std::vector<Place> first_uses(code.size(), {.phase = std::numeric_limits<int>::max()});
    for (auto id = static_cast<Id>(code.size()) - 1; id >= 0; --id) {
        if (!needed[id]) continue;
        const ir::Instruction& instruction = code[id];
        const std::vector<Place>& own = branches[guards[id]];
        const auto next = std::find_if(own.begin(), own.end(), [&](const Place& branch) {
            return id < branch.id && places[id] < branch && instruction.width == branch.width;
        });
        const Place place =
            next == own.end() ? Place{} : Place{next->phase, next->width, next->id, id};
        if (next != own.end() && place < first_uses[id] && varies[id] &&
            ir::is_lanewise(instruction.op) && instruction.op != Op::branch &&
            instruction.width == code[guards[id]].width) {
            places[id] = place;
        } else {
            guards[id] = ir::none;
        }
        for (int slot = 0; slot < 3; ++slot) {
            const Id operand = instruction.operands[slot];
            if (operand == ir::none) continue;
            first_uses[operand] = std::min(first_uses[operand], places[id]);
            const bool first_arm = instruction.op == Op::branch && slot == 1;
            const Id guard = first_arm ? instruction.operands[0] : guards[id];
            guards[operand] =
                guards[operand] == unused || guards[operand] == guard ? guard : ir::none;
        }
    }
    return guards;
}

}  // namespace

Block schedule(Code code, ir::Section stores, std::vector<Id> effects, Haste timing) {
    std::vector<Id> roots = std::move(effects);
    for (ir::Assignment& store : stores) {
        // A copy, so that a state that is overwritten can still be stored elsewhere.
        if (ir::is_leaf(code[store.value].op)) {
            code.push_back({.op = Op::slice,
                            .width = code[store.value].width,
                            .operands = {store.value, ir::none, ir::none}});
            store.value = static_cast<Id>(code.size() - 1);
        }
        roots.push_back(store.value);
    }
    fuse_multiply_adds(code, roots);
    const std::vector<bool> needed = needed_by(code, roots);
    std::vector<Place> places = earliest_places(code);
    if (timing == Haste::late) delay_wide_work(code, needed, places);
    const std::vector<Id> guards = find_guards(code, needed, roots, places);
    std::erase_if(places, [&](const Place& place) { return !needed[place.id]; });
    std::sort(places.begin(), places.end());

    Block block;
    std::vector<Id> moved(code.size(), ir::none);
    const auto renamed = [&](Id id) { return id == ir::none ? id : moved[id]; };
    int pass = 0;
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Place& place = places[i];
        if (i > 0 && (place.phase != places[i - 1].phase || place.width != places[i - 1].width)) {
            ++pass;
        }
        ir::Instruction instruction = code[place.id];
        for (Id& operand : instruction.operands) operand = renamed(operand);
        moved[place.id] = static_cast<Id>(i);
        block.code.push_back({instruction, pass, renamed(guards[place.id])});
    }
    for (ir::Assignment& store : stores) store.value = moved[store.value];
    block.stores = std::move(stores);
    return block;
}

}  // namespace ulam
