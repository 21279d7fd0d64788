#include "models/script/rewriter.hpp"

#include <cmath>

namespace ulam::script {
namespace {}  // namespace

Rewriter::Rewriter(Contract& contract, Signs& signs)
    : formulas_(contract.formulas), signs_(signs), units_(contract.variables.size(), none) {
    choose_logarithms(contract);
}

/// The scale of the first spot that goes into a value.
std::optional<Id> Rewriter::unit_in(Id id) {
    const Formula formula = formulas_[id];
    if (!formula.varies) return std::nullopt;
    if (const auto found = units_found_.find(id); found != units_found_.end()) return found->second;
    std::optional<Id> unit;
    if (const std::optional<Growth> found = growth(id)) {
        unit = formulas_[found->scale].dated ? one : found->scale;
    } else if (formula.op == Op::select || formula.op == Op::min || formula.op == Op::max ||
               formula.op == Op::multiply || formula.op == Op::divide) {
        unit = unit_in(formula.b);
        if (!unit) unit = unit_in(formula.op == Op::select ? formula.c : formula.a);
    }
    return units_found_[id] = unit;
}

void Rewriter::choose_logarithms(const Contract& contract) {
    std::vector<Id> units = units_;
    for (const Event& event : contract.events) {
        for (const auto& [variable, update] : event.updates) {
            if (contract.variables[variable].is_flag || units[variable] != none) continue;
            if (signs_(formulas_.leaf(Op::variable, variable)) == Sign::positive)
                units[variable] = unit_in(update).value_or(none);
        }
    }
    units_ = std::move(units);
    for (bool dropped = true; dropped;) {
        dropped = false;
        growths_.clear();
        cheaper_.clear();
        for (const Event& event : contract.events) {
            for (const auto& [variable, update] : event.updates) {
                if (units_[variable] == none || factor(update)) continue;
                units_[variable] = none;
                dropped = true;
            }
        }
    }
}

Id Rewriter::stored(int variable, Id value) {
    if (!holds_logarithm(variable) || std::isinf(formulas_[value].number)) return cheap(value);
    return exponent_in(factor(value).value(), units_[variable]);
}

std::optional<Rewriter::Growth> Rewriter::growth(Id id) {
    if (!formulas_[id].varies) return std::nullopt;
    if (const auto found = growths_.find(id); found != growths_.end()) return found->second;
    const std::optional<Growth> result = find_growth(formulas_[id]);
    return growths_[id] = result;
}

std::optional<Rewriter::Growth> Rewriter::factor(Id id) {
    if (formulas_[id].varies) return growth(id);
    if (signs_(id) != Sign::positive) return std::nullopt;
    return Growth{id, zero};
}

Id Rewriter::exponent_in(const Growth& growth, Id scale) {
    return plus(growth.exponent,
                formulas_.make(Op::log, formulas_.make(Op::divide, growth.scale, scale)));
}

Id Rewriter::common_scale(const Growth& a, const Growth& b) {
    if (a.scale == b.scale || b.exponent == zero) return a.scale;
    // With neither favoured, a value still equals the extreme that it set.
    return a.exponent == zero ? b.scale : one;
}

std::optional<Rewriter::Growth> Rewriter::joined(Op op, Id condition, Id a, Id b) {
    const std::optional<Growth> first = factor(a);
    const std::optional<Growth> second = factor(b);
    if (!first || !second || (!formulas_[a].varies && !formulas_[b].varies)) return std::nullopt;
    if (op == Op::multiply) {
        return Growth{formulas_.make(op, first->scale, second->scale),
                      plus(first->exponent, second->exponent)};
    }
    if (op == Op::divide) {
        return Growth{formulas_.make(op, first->scale, second->scale),
                      formulas_.make(Op::subtract, first->exponent, second->exponent)};
    }
    const Id scale = common_scale(*first, *second);
    const Id left = exponent_in(*first, scale);
    const Id right = exponent_in(*second, scale);
    return Growth{scale, op == Op::select ? formulas_.make(op, cheap(condition), left, right)
                                          : formulas_.make(op, left, right)};
}

std::optional<Rewriter::Growth> Rewriter::find_growth(const Formula& formula) {
    switch (formula.op) {
        case Op::spot:
            return Growth{formulas_.leaf(Op::spot_today, formula.index),
                          formulas_.leaf(Op::log_return, formula.index)};
        case Op::variable:
            if (!holds_logarithm(formula.index)) return std::nullopt;
            return Growth{units_[formula.index], formulas_.leaf(Op::variable, formula.index)};
        case Op::exp: return Growth{one, cheap(formula.a)};
        case Op::multiply:
        case Op::divide:
        case Op::min:
        case Op::max: return joined(formula.op, none, formula.a, formula.b);
        case Op::select: return joined(formula.op, formula.a, formula.b, formula.c);
        case Op::min_over:
        case Op::max_over: {
            const std::optional<Growth> lanes = growth(formula.a);
            if (!lanes) return std::nullopt;
            const Id scale = formulas_[lanes->scale].laned ? one : lanes->scale;
            return Growth{scale, formulas_.make(formula.op, exponent_in(*lanes, scale))};
        }
        default: return std::nullopt;
    }
}

Id Rewriter::plus(Id a, Id b) {
    if (!formulas_[a].varies) std::swap(a, b);
    const Formula sum = formulas_[a];
    if (sum.op == Op::add && sum.varies && !sum.discrete && !formulas_[sum.b].varies &&
        !formulas_[b].varies) {
        return formulas_.make(Op::add, sum.a, formulas_.make(Op::add, sum.b, b));
    }
    return formulas_.make(Op::add, a, b);
}

Id Rewriter::times(Id a, Id b) {
    if (formulas_[a].varies) std::swap(a, b);
    const Formula inner = formulas_[b];
    if (!formulas_[a].varies && inner.varies) {
        if (inner.op == Op::multiply && !formulas_[inner.a].varies)
            return formulas_.make(Op::multiply, formulas_.make(Op::multiply, a, inner.a), inner.b);
        // As one fused multiply-add.
        if (inner.op == Op::add && !inner.discrete && !formulas_[inner.b].varies)
            return plus(times(a, inner.a), formulas_.make(Op::multiply, a, inner.b));
    }
    return formulas_.make(Op::multiply, a, b);
}

Id Rewriter::comparison(const Formula& formula) {
    const std::optional<Growth> a = growth(formula.a);
    const std::optional<Growth> b = growth(formula.b);
    if (a && b) {
        const Id scale = common_scale(*a, *b);
        const Id left = exponent_in(*a, scale);
        return formulas_.make(formula.op, left, exponent_in(*b, scale));
    }
    // A level of zero or less is far below any spot, but finite.
    const auto level = [&](Id amount, Id scale) {
        const Id share = formulas_.make(Op::divide, amount, scale);
        return formulas_.make(Op::log, formulas_.make(Op::max, share, formulas_.literal(1e-200)));
    };
    if (a && !formulas_[formula.b].varies)
        return formulas_.make(formula.op, a->exponent, level(formula.b, a->scale));
    if (b && !formulas_[formula.a].varies)
        return formulas_.make(formula.op, level(formula.a, b->scale), b->exponent);
    const Id left = cheap(formula.a);
    return formulas_.make(formula.op, left, cheap(formula.b));
}

bool Rewriter::saves_exponentials(const Formula& formula) {
    switch (formula.op) {
        case Op::variable:
        case Op::min_over:
        case Op::max_over: return true;
        case Op::multiply:
        case Op::divide:
        case Op::min:
        case Op::max:
            return formula.a != formula.b && formulas_[formula.a].varies &&
                   formulas_[formula.b].varies;
        default: return false;
    }
}

Id Rewriter::cheap(Id id) {
    if (id == none || !formulas_[id].varies) return id;
    if (const auto found = cheaper_.find(id); found != cheaper_.end()) return found->second;
    const Id result = find_cheap(id);
    return cheaper_[id] = result;
}

Id Rewriter::find_cheap(Id id) {
    const Formula formula = formulas_[id];
    if (const auto whole = saves_exponentials(formula) ? growth(id) : std::nullopt)
        return times(whole->scale, formulas_.make(Op::exp, whole->exponent));
    if (formula.a == none) return id;
    if (formula.op == Op::less || formula.op == Op::less_equal) return comparison(formula);
    if (const auto inner = formula.op == Op::log ? growth(formula.a) : std::nullopt)
        return exponent_in(*inner, one);

    const Id a = cheap(formula.a);
    const Id b = cheap(formula.b);
    const bool by_fixed = b != none && !formulas_[b].varies;
    if (formula.op == Op::add) return plus(a, b);
    if (formula.op == Op::multiply) return times(a, b);
    if (formula.op == Op::subtract && by_fixed)
        return plus(a, formulas_.make(Op::subtract, zero, b));
    if (formula.op == Op::divide && by_fixed && !formulas_[a].discrete)
        return times(formulas_.make(Op::divide, one, b), a);
    return formulas_.make(formula.op, a, b, cheap(formula.c));
}

}  // namespace ulam::script
