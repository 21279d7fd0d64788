#include "models/script/flags.hpp"

#include <algorithm>
#include <limits>

namespace ulam::script {
namespace {

/// Splits "a or b or …" into comparisons with fixed levels. False if it is anything else.
bool split(Formulas& formulas, Id condition, std::vector<Formula>& comparisons) {
    const Formula test = formulas[condition];
    constexpr std::size_t most_levels = 4;
    if (comparisons.size() == most_levels) return false;
    if (test.op == Op::select && test.b == one)
        return split(formulas, test.a, comparisons) && split(formulas, test.c, comparisons);
    if (test.op == Op::select && test.c == one) {
        return formulas[test.a].op != Op::variable &&
               split(formulas, formulas.negation(test.a), comparisons) &&
               split(formulas, test.b, comparisons);
    }
    if (test.op != Op::less && test.op != Op::less_equal) return false;
    const Formula level = formulas[formulas[test.a].varies ? test.b : test.a];
    comparisons.push_back(test);
    return test.varies && !level.varies && !level.dated;
}

/// The formula that takes the flag's place, if there is one.
std::optional<Id> as_extremes(Contract& contract, Event& event, int variable) {
    Formulas& formulas = contract.formulas;
    const Id flag = formulas.leaf(Op::variable, variable);
    const Id initial = contract.variables[variable].initial;
    const auto after = [&](Id before) {
        std::map<Id, Id> leaves = {{flag, before}};
        return formulas.replaced(event.updates.at(variable), leaves);
    };
    if (after(initial) == initial) return initial;
    const Id flipped = formulas.negation(initial);
    const Id flips = initial == zero ? after(initial) : formulas.negation(after(initial));
    std::vector<Formula> comparisons;
    // An event that pays would read the flag at each step, at a higher cost.
    if (event.payment != zero || after(flipped) != flipped || !split(formulas, flips, comparisons))
        return std::nullopt;

    Id has_flipped = zero;
    for (const Formula& test : comparisons) {
        if (formulas[test.a].discrete || formulas[test.b].discrete) return std::nullopt;
    }
    for (const Formula& test : comparisons) {
        const bool falls = formulas[test.a].varies;
        constexpr double infinity = std::numeric_limits<double>::infinity();
        const Id extreme = contract.add_variable({formulas.literal(falls ? infinity : -infinity)});
        event.updates[formulas[extreme].index] =
            formulas.make(falls ? Op::min : Op::max, extreme, falls ? test.a : test.b);
        const Id crossed =
            formulas.make(test.op, falls ? extreme : test.a, falls ? test.b : extreme);
        has_flipped = formulas.make(Op::select, has_flipped, one, crossed);
    }
    return initial == zero ? has_flipped : formulas.negation(has_flipped);
}

}  // namespace

void turn_flags_into_extremes(Contract& contract) {
    std::map<Id, Id> leaves;
    const auto count = static_cast<int>(contract.variables.size());
    for (int variable = 0; variable < count; ++variable) {
        if (!contract.variables[variable].is_flag) continue;
        const auto sets = [&](const Event& event) { return event.updates.contains(variable); };
        if (std::count_if(contract.events.begin(), contract.events.end(), sets) != 1) continue;
        Event& event = *std::find_if(contract.events.begin(), contract.events.end(), sets);
        if (const std::optional<Id> formula = as_extremes(contract, event, variable)) {
            event.updates.erase(variable);
            leaves.emplace(contract.formulas.leaf(Op::variable, variable), *formula);
        }
    }
    contract.replace(std::move(leaves));
}

}  // namespace ulam::script
