#include "models/script/size.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::script {
namespace {

/// Whether `root` is made from a logarithm, which an exponential may undo.
bool reads_a_logarithm(const Contract& contract, Id root) {
    std::vector<bool> seen(contract.formulas.size());
    for (std::vector<Id> open = {root}; !open.empty();) {
        const Id id = open.back();
        open.pop_back();
        if (id == none || seen[id]) continue;
        seen[id] = true;
        const Formula& formula = contract.formulas[id];
        if (formula.op == Op::log) return true;
        open.insert(open.end(), {formula.a, formula.b, formula.c});
        for (const Event& event : contract.events) {
            if (formula.op == Op::variable && event.updates.contains(formula.index))
                open.push_back(event.updates.at(formula.index));
        }
    }
    return false;
}

double magnitude(const Contract& contract, const Formula& formula, const std::vector<double>& sizes,
                 const std::vector<double>& variables) {
    if (formula.known) return std::isfinite(formula.number) ? std::abs(formula.number) : 0;
    const auto largest = [](const std::vector<double>& numbers) {
        const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
        return std::max(-*least, *most);
    };
    const double a = formula.a == none ? 0 : sizes[formula.a];
    const double b = formula.b == none ? 0 : sizes[formula.b];
    switch (formula.op) {
        case Op::by_underlying:
        case Op::by_date: return largest(contract.formulas.list(formula.index).numbers);
        case Op::spot:
        case Op::spot_today:
            return formula.laned ? largest(contract.spots_today)
                                 : contract.spots_today[formula.index];
        case Op::rate:
        case Op::bond: return contract.observations[formula.index].usual_size();
        case Op::time: return std::abs(contract.expiry);
        case Op::variable: return variables[formula.index];
        case Op::multiply: return a * b;
        case Op::divide: return b > 0 ? a / b : a;
        case Op::min: return std::min(a, b) > 0 ? std::min(a, b) : std::max(a, b);
        // A floor of a billion below zero says nothing of the size.
        case Op::max: {
            const auto floor = [&](Id id) { return contract.formulas[id].number < 0; };
            return floor(formula.a) ? b : floor(formula.b) ? a : std::max(a, b);
        }
        case Op::sqrt: return std::sqrt(a);
        // Any other exponent is most likely a difference, far smaller than its parts.
        case Op::exp:
            return a > 1 && a < 30 && reads_a_logarithm(contract, formula.a) ? std::exp(a) : 1;
        case Op::log: return a > 0 ? std::max(std::abs(std::log(a)), 0.2) : 1;
        case Op::less:
        case Op::less_equal: return 1;
        case Op::select: return std::max(b, sizes[formula.c]);
        case Op::sum_over: return a * static_cast<double>(contract.underlyings.size());
        default: return std::max(a, b);
    }
}

}  // namespace

PaymentSizes payment_sizes(const Contract& contract) {
    const Formulas& formulas = contract.formulas;
    std::vector<double> sizes(formulas.size());
    std::vector<double> variables(contract.variables.size());
    const auto measure = [&] {
        for (Id id = 0; id < std::ssize(sizes); ++id)
            sizes[id] = magnitude(contract, formulas[id], sizes, variables);
    };
    measure();
    for (std::size_t i = 0; i < variables.size(); ++i)
        variables[i] = sizes[contract.variables[i].initial];
    // Twice, for a variable that is fed by another.
    for (int round = 0; round < 2 && !variables.empty(); ++round) {
        measure();
        for (const Event& event : contract.events) {
            for (const auto& [variable, update] : event.updates) {
                const Formula formula = formulas[update];
                const bool adds = formula.op == Op::add && formulas[formula.a].op == Op::variable;
                const double size = adds
                                        ? sizes[formula.b] * static_cast<double>(event.times.size())
                                        : sizes[update];
                variables[variable] = std::max(variables[variable], size);
            }
        }
    }
    measure();
    double size = 0;
    double total = 0;
    for (const Event& event : contract.events) {
        size = std::max({size, sizes[event.payment], event.offer ? sizes[event.offer->amount] : 0});
        total = std::max(total, sizes[event.payment] * static_cast<double>(event.times.size()));
    }
    for (const Bridge& bridge : contract.bridges) size = std::max(size, sizes[bridge.paying]);
    return std::isfinite(size) ? PaymentSizes{size, total} : PaymentSizes();
}

}  // namespace ulam::script
