#pragma once

#include <array>
#include <cstdint>

namespace ulam::ir {

/// Position of an instruction in its list. Operands always come earlier.
using Id = std::int32_t;
inline constexpr Id none = -1;

enum class Op : std::uint8_t {
    // Leaves. Where there are many of a kind, `index` is the position of the first lane.
    constant,
    quote,          ///< a number from the market
    term,           ///< a number from the trade
    segment_start,  ///< years; a segment is equal steps with no curve node inside
    segment_end,
    segment_steps,
    step,               ///< steps taken so far in the segment, the current one included
    state,              ///< a state as it was on entry to the section
    draw,               ///< a normal, new at each step; in a first value, see `Program::initial`
    rule,               ///< a number of the trained exercise rule, new at each step
    parameter,          ///< in kernels only: a result of the prepare program
    segment_parameter,  ///< in kernels only: such a result, new in each segment

    // Lane by lane. An operand of width 1 serves every lane.
    add,
    subtract,
    multiply,
    divide,
    fma,
    min,
    max,
    abs,
    sqrt,
    exp2,
    log2,
    normal_cdf,
    normal_quantile,  ///< prepare only
    less,             ///< a third operand, if any, is its derivative in the second less the first
    less_equal,
    select,  ///< (condition, if true, if false)
    branch,  ///< a select that is seldom true: paths may skip the work of its first arm
    lookup,  ///< prepare only: curve `index` + lane, at a time
    table,  ///< (row, position) of table `index` + lane, linear between columns, in one row for all

    // Lane by lane, in adjoints only.
    chain,        ///< a·b + c, but c where a is zero, even if b is not finite
    table_slope,  ///< the derivative of `table` in the position
    table_add,    ///< (row, position, amount): adds to the table's adjoint, in fixed point

    // Across the asset axis.
    slice,  ///< `width` lanes from lane `index`
    sum_over,
    min_over,
    max_over,
    cholesky,   ///< prepare only: the lower factor of an n × n matrix, by rows
    correlate,  ///< (lower factor, vector)
    embed,      ///< in adjoints: its operand from lane `index` on, and zeros around it
    add_outer,  ///< in adjoints: (n × n matrix, a, b) adds aᵢ·bⱼ where j ≤ i
};

/// What a comparison decides.
enum class Role : std::uint8_t {
    arithmetic,
    scheme,    ///< between ways to compute the same thing
    exercise,  ///< between choices that are worth about the same where it changes
    payoff,    ///< the value may jump where it changes
    count,     ///< how often the spot jumped, so the value may jump too
};

/// How often a value changes. Up to `segment` it belongs to the prepare program.
enum class Variability : std::uint8_t { constant, trade, segment, step, path };

struct Instruction {
    Op op = Op::constant;
    Role role = Role::arithmetic;
    /// Lanes along the asset axis.
    std::int32_t width = 1;
    std::array<Id, 3> operands = {none, none, none};
    std::int32_t index = 0;
    double constant = 0;

    bool operator==(const Instruction&) const = default;
};

std::uint64_t hash(const Instruction& instruction);

bool is_leaf(Op op);
bool is_comparison(Op op);
/// Whether `op` is a min, a max or an abs.
bool is_kink(Op op);
bool uses_table(Op op);
/// Whether lane i of the result needs only lane i of each operand.
bool is_lanewise(Op op);

/// The meaning of each lanewise operation but those on curves and tables. A condition is 1 or 0.
double evaluate(Op op, double a, double b, double c);

}  // namespace ulam::ir
