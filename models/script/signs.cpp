#include "models/script/signs.hpp"

#include <algorithm>
#include <cmath>

namespace ulam::script {
namespace {

Sign sign_of(double number) {
    return number > 0 ? Sign::positive : number == 0 ? Sign::non_negative : Sign::any;
}

}  // namespace

Signs::Signs(const Contract& contract) : formulas_(contract.formulas) {
    variables_.reserve(contract.variables.size());
    for (const Variable& variable : contract.variables) {
        // An extreme is never read before it has seen a value.
        const bool unset = std::isinf(formulas_[variable.initial].number);
        variables_.push_back(unset ? Sign::positive : (*this)(variable.initial));
    }
    for (bool weakened = true; weakened;) {
        weakened = false;
        known_.clear();
        for (const Event& event : contract.events) {
            for (const auto& [variable, update] : event.updates) {
                const Formula formula = formulas_[update];
                // `highest` owes its sign to what it watches, and not to where it starts.
                const bool unset =
                    std::isinf(formulas_[contract.variables[variable].initial].number);
                const Sign sign = (*this)(unset && formula.op == Op::max ? formula.b : update);
                weakened = weakened || sign < variables_[variable];
                variables_[variable] = std::min(variables_[variable], sign);
            }
        }
    }
}

Sign Signs::operator()(Id id) {
    if (known_.size() < formulas_.size()) known_.resize(formulas_.size());
    if (!known_[id]) {
        const Sign sign = work_out(formulas_[id]);
        known_[id] = sign;
    }
    return *known_[id];
}

Sign Signs::work_out(const Formula& formula) {
    if (formula.known) return sign_of(formula.number);
    Signs& sign = *this;
    const auto weaker = [&] { return std::min(sign(formula.a), sign(formula.b)); };
    const auto stronger = [&] { return std::max(sign(formula.a), sign(formula.b)); };
    switch (formula.op) {
        case Op::by_underlying:
        case Op::by_date: {
            const std::vector<double>& numbers = formulas_.list(formula.index).numbers;
            return sign_of(*std::min_element(numbers.begin(), numbers.end()));
        }
        case Op::spot:
        case Op::spot_today:
        case Op::bond:
        case Op::exp: return Sign::positive;
        case Op::variable: return variables_[formula.index];
        case Op::time:
        case Op::less:
        case Op::less_equal: return Sign::non_negative;
        case Op::add: return weaker() == Sign::any ? Sign::any : stronger();
        case Op::multiply:
            return formula.a == formula.b ? std::max(weaker(), Sign::non_negative) : weaker();
        case Op::divide:
        case Op::min: return weaker();
        case Op::max: return stronger();
        case Op::abs:
        case Op::sqrt: return std::max(sign(formula.a), Sign::non_negative);
        case Op::select: return std::min(sign(formula.b), sign(formula.c));
        case Op::sum_over:
        case Op::min_over:
        case Op::max_over: return sign(formula.a);
        default: return Sign::any;
    }
}

bool may_be_steep(const Contract& contract) {
    const Formulas& formulas = contract.formulas;
    Signs signs(contract);
    for (Id id = 0; id < std::ssize(formulas); ++id) {
        const Op op = formulas[id].op;
        if (op != Op::exp && op != Op::divide && op != Op::sqrt && op != Op::log) continue;
        const Id operand = op == Op::divide ? formulas[id].b : formulas[id].a;
        if (formulas[operand].varies && (op == Op::exp || signs(operand) != Sign::positive))
            return true;
    }
    return false;
}

}  // namespace ulam::script
