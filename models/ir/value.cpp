#include "models/ir/value.hpp"

#include <algorithm>
#include <numbers>
#include <stdexcept>

namespace ulam {

using ir::Op;

namespace {

Value lanewise(Op op, std::initializer_list<Value> operands) {
    return Value::apply({.op = op}, operands);
}

Condition compare(Op op, ir::Role role, const Value& a, const Value& b) {
    return {Value::apply({.op = op, .role = role}, {a, b})};
}

Value reduce(Op op, const Value& lanes) {
    return lanes.width() == 1 ? lanes : Value::apply({.op = op}, {lanes});
}

}  // namespace

int Value::width() const { return recorder_ ? recorder_->program.code[id_].width : 1; }

Value Value::apply(ir::Instruction instruction, std::initializer_list<Value> operands) {
    Recorder* recorder = nullptr;
    std::array<double, 3> constants{};
    for (std::size_t i = 0; const Value& operand : operands) {
        if (operand.recorder_) recorder = operand.recorder_;
        constants[i++] = operand.constant_;
    }
    if (!recorder) return ir::evaluate(instruction.op, constants[0], constants[1], constants[2]);
    for (std::size_t i = 0; const Value& operand : operands) {
        instruction.operands[i++] = recorder->id(operand);
        const int width = operand.width();
        if (!ir::is_lanewise(instruction.op) || width == 1) continue;
        if (instruction.width != 1 && instruction.width != width) {
            throw std::logic_error("operands belong to different sets of assets");
        }
        instruction.width = width;
    }
    return recorder->append(instruction);
}

State& State::operator=(const Value& value) {
    recorder_->assign(index_, value);
    return *this;
}

State& State::operator=(const State& other) {
    if (this != &other) *this = Value(other);
    return *this;
}

State& State::operator+=(const Value& value) { return *this = *this + value; }

State::operator Value() const { return recorder_->read(index_); }

Recorder::Recorder(bool keeps_labels) : keeps_labels_(keeps_labels) { program.code.reserve(128); }

void Recorder::label(std::vector<ir::Label>& list, std::size_t lanes, const Labels& labels) const {
    for (std::size_t lane = 0; lane < lanes && keeps_labels_; ++lane) {
        list.push_back(labels ? labels(lane) : ir::Label{});
    }
}

Value Recorder::append(const ir::Instruction& instruction) {
    program.code.push_back(instruction);
    return {this, static_cast<ir::Id>(program.code.size() - 1)};
}

ir::Id Recorder::id(const Value& value) {
    return value.recorder_ ? value.id_ : append({.constant = value.constant_}).id_;
}

Value Recorder::leaf(Op op, int index, int width) {
    return append({.op = op, .width = width, .index = index});
}

Value Recorder::quotes(std::span<const double> numbers, const Labels& labels) {
    label(inputs.quote_labels, numbers.size(), labels);
    const auto first = static_cast<int>(inputs.quotes.size());
    inputs.quotes.insert(inputs.quotes.end(), numbers.begin(), numbers.end());
    return leaf(Op::quote, first, static_cast<int>(numbers.size()));
}

Value Recorder::terms(std::span<const double> numbers) {
    const auto first = static_cast<int>(inputs.terms.size());
    inputs.terms.insert(inputs.terms.end(), numbers.begin(), numbers.end());
    return leaf(Op::term, first, static_cast<int>(numbers.size()));
}

std::function<Value(const Value&)> Recorder::curves(std::vector<ir::Curve> lanes,
                                                    const Labels& labels) {
    label(inputs.curve_labels, lanes.size(), labels);
    const auto first = static_cast<int>(inputs.curves.size());
    const auto width = static_cast<int>(lanes.size());
    std::move(lanes.begin(), lanes.end(), std::back_inserter(inputs.curves));
    return [this, first, width](const Value& time) {
        return append({.op = Op::lookup,
                       .width = width,
                       .operands = {id(time), ir::none, ir::none},
                       .index = first});
    };
}

std::function<Value(const Value&, const Value&)> Recorder::tables(
    std::vector<ir::SharedTable> lanes, const Labels& labels) {
    label(inputs.table_labels, lanes.size(), labels);
    const auto first = static_cast<int>(inputs.tables.size());
    const auto width = static_cast<int>(lanes.size());
    std::move(lanes.begin(), lanes.end(), std::back_inserter(inputs.tables));
    return [this, first, width](const Value& row, const Value& position) {
        return append({.op = Op::table,
                       .width = width,
                       .operands = {id(row), id(position), ir::none},
                       .index = first});
    };
}

void Recorder::output(const State& state) { program.outputs.push_back(state.index_); }

bool Recorder::varies_by_path(const Value& value) const {
    std::vector<bool> needed(value.id_ + 1);
    if (value.recorder_) needed.back() = true;
    for (ir::Id id = value.id_; id >= 0; --id) {
        if (!needed[id]) continue;
        const ir::Instruction& instruction = program.code[id];
        if (instruction.op == Op::state || instruction.op == Op::draw) return true;
        for (const ir::Id operand : instruction.operands) {
            if (operand != ir::none) needed[operand] = true;
        }
    }
    return false;
}

State Recorder::state(const Value& initial, int width) {
    const bool spread = initial.width() != width;
    const Value first = spread ? initial + append({.width = width}) : initial;
    program.initial.push_back(id(first));
    return {this, static_cast<int>(program.initial.size() - 1)};
}

ir::Section Recorder::section(const std::function<void()>& body) {
    if (open_) throw std::logic_error("events cannot be nested");
    ir::Section assigned;
    open_ = &assigned;
    try {
        body();
    } catch (...) {
        open_ = nullptr;
        throw;
    }
    open_ = nullptr;
    return assigned;
}

Value Recorder::read(int state) {
    if (open_) {
        for (const ir::Assignment& assignment : *open_) {
            if (assignment.state == state) return {this, assignment.value};
        }
    }
    return leaf(Op::state, state, program.code[program.initial[state]].width);
}

void Recorder::assign(int state, const Value& value) {
    if (!open_) throw std::logic_error("a state can be assigned only inside an event");
    const int width = program.code[program.initial[state]].width;
    if (value.width() != 1 && value.width() != width) {
        throw std::logic_error("a state was assigned a value of other assets");
    }
    const ir::Id assigned = id(value.width() == width ? value : value + append({.width = width}));
    std::erase_if(*open_, [&](const ir::Assignment& earlier) { return earlier.state == state; });
    open_->push_back({state, assigned});
}

Value operator+(const Value& a, const Value& b) { return lanewise(Op::add, {a, b}); }
Value operator-(const Value& a, const Value& b) { return lanewise(Op::subtract, {a, b}); }
Value operator*(const Value& a, const Value& b) { return lanewise(Op::multiply, {a, b}); }
Value operator/(const Value& a, const Value& b) { return lanewise(Op::divide, {a, b}); }
Value operator-(const Value& a) { return 0 - a; }
Value min(const Value& a, const Value& b) { return lanewise(Op::min, {a, b}); }
Value max(const Value& a, const Value& b) { return lanewise(Op::max, {a, b}); }
Value abs(const Value& a) { return lanewise(Op::abs, {a}); }
Value sqrt(const Value& a) { return lanewise(Op::sqrt, {a}); }
Value exp2(const Value& a) { return lanewise(Op::exp2, {a}); }
Value exp(const Value& a) { return exp2(a * std::numbers::log2e); }
Value log(const Value& a) { return lanewise(Op::log2, {a}) * std::numbers::ln2; }
Value normal_cdf(const Value& a) { return lanewise(Op::normal_cdf, {a}); }
Value normal_quantile(const Value& a) { return lanewise(Op::normal_quantile, {a}); }

Condition operator<(const Value& a, const Value& b) {
    return compare(Op::less, ir::Role::payoff, a, b);
}
Condition operator<=(const Value& a, const Value& b) {
    return compare(Op::less_equal, ir::Role::payoff, a, b);
}
Condition operator>(const Value& a, const Value& b) { return b < a; }
Condition operator>=(const Value& a, const Value& b) { return b <= a; }
Condition scheme_less(const Value& a, const Value& b) { return less(a, b, ir::Role::scheme); }
Condition less(const Value& a, const Value& b, ir::Role role) {
    return compare(Op::less, role, a, b);
}

Value select(const Condition& condition, const Value& if_true, const Value& if_false) {
    return lanewise(Op::select, {condition.truth, if_true, if_false});
}

Value branch(const Condition& seldom, const Value& if_true, const Value& if_false) {
    return lanewise(Op::branch, {seldom.truth, if_true, if_false});
}

Value slice(const Value& lanes, int first, int width) {
    if (width == lanes.width()) return lanes;
    return Value::apply({.op = Op::slice, .width = width, .index = first}, {lanes});
}

Value sum_over(const Value& lanes) { return reduce(Op::sum_over, lanes); }
Value min_over(const Value& lanes) { return reduce(Op::min_over, lanes); }
Value max_over(const Value& lanes) { return reduce(Op::max_over, lanes); }

Value correlate(const Value& correlation, const Value& normals) {
    const Value lower =
        Value::apply({.op = Op::cholesky, .width = correlation.width()}, {correlation});
    return Value::apply({.op = Op::correlate, .width = normals.width()}, {lower, normals});
}

}  // namespace ulam
