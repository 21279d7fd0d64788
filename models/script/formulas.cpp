#include "models/script/formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "models/base/errors.hpp"
#include "models/script/source.hpp"

namespace ulam::script {
namespace {

bool is_comparison(Op op) { return op == Op::less || op == Op::less_equal; }
bool is_reduction(Op op) { return op == Op::sum_over || op == Op::min_over || op == Op::max_over; }

}  // namespace

double apply(Op op, double a, double b) {
    switch (op) {
        case Op::add:
        case Op::sum_over: return a + b;
        case Op::subtract: return a - b;
        case Op::multiply: return a * b;
        case Op::divide: return a / b;
        case Op::min:
        case Op::min_over: return std::min(a, b);
        case Op::max:
        case Op::max_over: return std::max(a, b);
        case Op::abs: return std::abs(a);
        case Op::sqrt: return std::sqrt(a);
        case Op::exp: return std::exp(a);
        case Op::log: return std::log(a);
        case Op::less: return a < b ? 1 : 0;
        case Op::less_equal: return a <= b ? 1 : 0;
        default: throw std::logic_error("not an arithmetic operation");
    }
}

std::size_t Formulas::Hash::operator()(const Formula& formula) const {
    auto result = std::bit_cast<std::uint64_t>(formula.number);
    for (const int part :
         {static_cast<int>(formula.op), formula.a, formula.b, formula.c, formula.index}) {
        result = result * 1'000'003 + static_cast<std::uint64_t>(part);
    }
    return result;
}

bool Formulas::Same::operator()(const Formula& a, const Formula& b) const {
    return a.op == b.op && a.a == b.a && a.b == b.b && a.c == b.c && a.index == b.index &&
           std::bit_cast<std::uint64_t>(a.number) == std::bit_cast<std::uint64_t>(b.number);
}

Formulas::Formulas() {
    formulas_.reserve(64);
    positions_.reserve(64);
    literal(0);
    literal(1);
}

Id Formulas::insert(const Formula& formula) {
    const auto [entry, is_new] = positions_.try_emplace(formula, static_cast<Id>(size()));
    if (!is_new) return entry->second;
    if (size() == most::operations || formula.depth > most::chain) {
        throw FieldError("script", fmt::format("is too large: the limits are {} operations, and {} "
                                               "in a chain within one event",
                                               most::operations, most::chain));
    }
    formulas_.push_back(formula);
    return entry->second;
}

// Adding zero turns −0 into 0.
Id Formulas::literal(double number) { return insert({.number = number + 0.0, .known = true}); }

Id Formulas::parameter(double number) {
    return insert(
        {.op = Op::parameter, .index = static_cast<int>(size()), .number = number, .known = true});
}

Id Formulas::leaf(Op op, int index) {
    const bool reads_curves = op == Op::rate || op == Op::bond;
    return insert(
        {.op = op,
         .index = index,
         .varies = op == Op::spot || op == Op::log_return || op == Op::variable || reads_curves,
         .dated = op == Op::time || op == Op::by_date || reads_curves,
         .laned = op == Op::by_underlying || index == each_asset,
         .discrete = op == Op::variable});
}

Id Formulas::listed(List list) {
    const Op op = list.times.empty() ? Op::by_underlying : Op::by_date;
    lists_.push_back(std::move(list));
    return leaf(op, static_cast<int>(lists_.size() - 1));
}

Id Formulas::simplified(Op op, Id a, Id b) {
    switch (op) {
        case Op::add: return a == zero ? b : b == zero ? a : none;
        case Op::subtract: return b == zero ? a : none;
        case Op::multiply:
            if (a == zero || b == zero) return zero;
            return a == one ? b : b == one ? a : none;
        // Whoever divides has checked the divisor.
        case Op::divide: return b == one ? a : a == b ? one : none;
        case Op::min:
        case Op::max: return a == b ? a : none;
        case Op::min_over:
        case Op::max_over: return formulas_[a].laned ? none : a;
        default: return none;
    }
}

Id Formulas::simplified_select(Id condition, Id yes, Id no) {
    const Formula test = formulas_[condition];
    if (test.known) return test.number != 0 ? yes : no;
    if (yes == no) return yes;
    if (yes == one && no == zero) return condition;
    if (is_comparison(test.op)) {
        if (yes == zero && no == one) return negation(condition);
        if (yes == test.a && no == test.b) return make(Op::min, no, yes);
        if (yes == test.b && no == test.a) return make(Op::max, no, yes);
    }
    // A total that only one side adds to stays a total.
    if (const auto more = increment(yes, no))
        return make(Op::add, no, make(Op::select, condition, *more, zero));
    if (const auto more = increment(no, yes))
        return make(Op::add, yes, make(Op::select, condition, zero, *more));
    return none;
}

Id Formulas::make(Op op, Id a, Id b, Id c) {
    const Id simpler = op == Op::select ? simplified_select(a, b, c) : simplified(op, a, b);
    if (simpler != none) return simpler;

    Formula result{.op = op, .a = a, .b = b, .c = c, .known = true, .discrete = is_comparison(op)};
    bool literals = true;
    for (const Id id : {a, b, c}) {
        if (id == none) continue;
        const Formula& operand = formulas_[id];
        literals = literals && operand.op == Op::literal;
        result.known = result.known && operand.known;
        result.varies = result.varies || operand.varies;
        result.dated = result.dated || operand.dated;
        result.laned = result.laned || (operand.laned && !is_reduction(op));
        result.discrete = result.discrete || operand.discrete;
        result.depth = std::max(result.depth, operand.depth + 1);
    }
    if (!result.known) return insert(result);
    result.number = apply(op, formulas_[a].number, b == none ? 0 : formulas_[b].number);
    return literals || is_comparison(op) ? literal(result.number) : insert(result);
}

Id Formulas::negation(Id condition) {
    const Formula test = formulas_[condition];
    if (test.known) return test.number != 0 ? zero : one;
    if (test.op == Op::less) return make(Op::less_equal, test.b, test.a);
    if (test.op == Op::less_equal) return make(Op::less, test.b, test.a);
    if (test.op != Op::select) return make(Op::select, condition, zero, one);
    if (const auto found = negations_.find(condition); found != negations_.end())
        return found->second;
    const Id yes = negation(test.b);
    const Id result = make(Op::select, test.a, yes, negation(test.c));
    negations_.emplace(condition, result);
    return result;
}

std::optional<Id> Formulas::increment(Id total, Id part) {
    const Formula sum = formulas_[total];
    if (part == zero || (sum.op != Op::add && sum.op != Op::subtract)) return std::nullopt;
    if (sum.op == Op::add && sum.b == part) return sum.a;
    const std::optional<Id> earlier = sum.a == part ? zero : increment(sum.a, part);
    if (!earlier) return std::nullopt;
    return make(sum.op, *earlier, sum.b);
}

Id Formulas::replaced(Id id, std::map<Id, Id>& done) {
    if (id == none || !formulas_[id].discrete) return id;
    if (const auto found = done.find(id); found != done.end()) return found->second;
    const Formula old = formulas_[id];
    if (old.a == none) return id;
    const Id a = replaced(old.a, done);
    const Id b = replaced(old.b, done);
    const Id c = replaced(old.c, done);
    // A sum over lanes needs its lanes, so what loses them is spread again.
    if (old.op == Op::sum_over && !formulas_[a].laned) {
        const Id ones = make(Op::less, zero, leaf(Op::spot_today, each_asset));
        return done[id] = make(Op::multiply, a, make(Op::sum_over, ones));
    }
    return done[id] = make(old.op, a, b, c);
}

}  // namespace ulam::script
