#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "models/ir/program.hpp"

namespace ulam {

class Recorder;

/// A formula: arithmetic on it is recorded, not computed. It is evaluated in the event that uses
/// it, so only a `State` carries a number from one date to another. Whatever depends on quotes,
/// terms and times alone is worked out once, on the host, in double.
class Value {
public:
    Value(double constant = 0) : constant_(constant) {}

    [[nodiscard]] int width() const;
    /// The formula's value, if it is made of constants alone.
    [[nodiscard]] std::optional<double> constant() const {
        return recorder_ ? std::nullopt : std::optional(constant_);
    }

    /// Records `instruction` on these operands. Its width is theirs, unless it crosses lanes.
    static Value apply(ir::Instruction instruction, std::initializer_list<Value> operands);

private:
    friend class Recorder;
    Value(Recorder* recorder, ir::Id id) : recorder_(recorder), id_(id) {}

    Recorder* recorder_ = nullptr;
    ir::Id id_ = ir::none;
    double constant_ = 0;
};

struct Condition {
    Value truth;
};

/// A number that each path carries through time. It can be assigned inside an event or a step.
class State {
public:
    State(const State&) = default;
    ~State() = default;
    State& operator=(const Value& value);
    State& operator=(const State& other);
    State& operator+=(const Value& value);
    operator Value() const;

private:
    friend class Recorder;
    State(Recorder* recorder, int index) : recorder_(recorder), index_(index) {}

    Recorder* recorder_;
    int index_;
};

/// Collects a program and its inputs while models and products run over `Value`.
class Recorder {
public:
    explicit Recorder(bool keeps_labels = false);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder() = default;

    using Labels = std::function<ir::Label(std::size_t lane)>;

    Value leaf(ir::Op op, int index = 0, int width = 1);
    /// Market inputs (`quotes`) or the trade's own (`terms`), with one lane for each number.
    Value quotes(std::span<const double> numbers, const Labels& labels = nullptr);
    Value terms(std::span<const double> numbers);
    /// A new state. `initial` must not read a state.
    State state(const Value& initial, int width);

    /// A function of time that reads these curves, one to a lane.
    std::function<Value(const Value&)> curves(std::vector<ir::Curve> lanes,
                                              const Labels& labels = nullptr);

    /// A function of a row and a position that reads these tables, one to a lane.
    std::function<Value(const Value&, const Value&)> tables(std::vector<ir::SharedTable> lanes,
                                                            const Labels& labels);

    /// Has the device write the state out after each event that assigns it.
    void output(const State& state);
    /// Whether `value` reads a state or a draw.
    [[nodiscard]] bool varies_by_path(const Value& value) const;

    /// Runs `body` and returns what it assigned.
    ir::Section section(const std::function<void()>& body);

    ir::Id id(const Value& value);
    Value value(ir::Id id) { return {this, id}; }

    ir::Program program;
    ir::Inputs inputs;

private:
    friend class Value;
    friend class State;
    Value append(const ir::Instruction& instruction);
    Value read(int state);
    void assign(int state, const Value& value);

    void label(std::vector<ir::Label>& list, std::size_t lanes, const Labels& labels) const;

    bool keeps_labels_;
    ir::Section* open_ = nullptr;
};

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
Value abs(const Value& a);
Value sqrt(const Value& a);
Value exp2(const Value& a);
Value exp(const Value& a);
Value log(const Value& a);
Value normal_cdf(const Value& a);
/// Φ⁻¹(a), only where `a` does not depend on the path.
Value normal_quantile(const Value& a);

/// Conditions of the contract: the payoff may jump where they change.
Condition operator<(const Value& a, const Value& b);
Condition operator<=(const Value& a, const Value& b);
Condition operator>(const Value& a, const Value& b);
Condition operator>=(const Value& a, const Value& b);
/// a < b, where it only chooses between ways to compute the same thing.
Condition scheme_less(const Value& a, const Value& b);
Condition less(const Value& a, const Value& b, ir::Role role);

Value select(const Condition& condition, const Value& if_true, const Value& if_false);
/// As `select`, and the work that only `if_true` needs is skipped where the condition is false.
Value branch(const Condition& seldom, const Value& if_true, const Value& if_false);

Value slice(const Value& lanes, int first, int width);
Value sum_over(const Value& lanes);
Value min_over(const Value& lanes);
Value max_over(const Value& lanes);
/// Independent normals made to have `correlation`, a matrix by rows that may be singular.
Value correlate(const Value& correlation, const Value& normals);

}  // namespace ulam
