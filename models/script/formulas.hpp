#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

namespace ulam::script {

/// The position of a formula. Operands come earlier.
using Id = int;
inline constexpr Id none = -1;
/// The literals that every `Formulas` starts with.
inline constexpr Id zero = 0;
inline constexpr Id one = 1;

/// In place of one underlying's position: all of them, side by side.
inline constexpr int each_asset = -1;

// clang-format off
enum class Op : std::uint8_t {
    literal, parameter,
    by_underlying, by_date,        // list `index`
    spot, log_return, spot_today,  // of underlying `index`
    time, variable,                // variable `index`, as the event finds it
    rate, bond,                    // observation `index`; a bond is positive
    add, subtract, multiply, divide, min, max, abs, sqrt, exp, log, less, less_equal, select,
    sum_over, min_over, max_over,
};
// clang-format on

struct Formula {
    Op op = Op::literal;
    Id a = none;
    Id b = none;
    Id c = none;
    int index = 0;
    /// The formula's value, if it is `known`.
    double number = 0;

    /// Whether the formula is made of literals and parameters alone.
    bool known = false;
    /// Whether it differs from path to path, from date to date, and between underlyings.
    bool varies = false;
    bool dated = false;
    bool laned = false;
    /// It reads a variable or a condition, so it may be a count that has to stay exact.
    bool discrete = false;
    int depth = 1;
};

/// Formulas without side effects, each kept once. A condition is 1 or 0. Literals fold away;
/// parameters do not, whatever their values, so that trades keep one kernel key.
class Formulas {
public:
    struct List {
        std::vector<double> numbers;
        std::vector<double> times = {};
    };

    static constexpr Id zero = script::zero;
    static constexpr Id one = script::one;

    Formulas();

    /// The formula at `id`: a copy, since the list may grow.
    Formula operator[](Id id) const { return formulas_[id]; }
    [[nodiscard]] std::size_t size() const { return formulas_.size(); }
    [[nodiscard]] const List& list(int index) const { return lists_[index]; }

    Id literal(double number);
    Id parameter(double number);
    Id leaf(Op op, int index = 0);
    /// A leaf that reads `list`: by date if the list has times, and otherwise by underlying.
    Id listed(List list);
    /// The formula of `op` on these operands. Throws `FieldError` past the limits on size.
    Id make(Op op, Id a, Id b = none, Id c = none);

    Id both(Id a, Id b) { return make(Op::select, a, b, zero); }
    Id negation(Id condition);
    /// `total` less `part`, if it was made by adding to `part`.
    std::optional<Id> increment(Id total, Id part);

    /// A formula with some leaves replaced: start `done` with those.
    Id replaced(Id id, std::map<Id, Id>& done);

private:
    struct Hash {
        std::size_t operator()(const Formula& formula) const;
    };
    struct Same {
        bool operator()(const Formula& a, const Formula& b) const;
    };

    Id insert(const Formula& formula);
    Id simplified(Op op, Id a, Id b);
    Id simplified_select(Id condition, Id yes, Id no);

    std::vector<Formula> formulas_;
    std::unordered_map<Formula, Id, Hash, Same> positions_;
    std::vector<List> lists_;
    std::unordered_map<Id, Id> negations_;
};

/// The meaning of the operations that take numbers, one lane at a time.
double apply(Op op, double a, double b);

}  // namespace ulam::script
