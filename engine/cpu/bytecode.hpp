#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/compile/kernel.hpp"

namespace ulam::cpu {

/// Paths that each instruction covers. A few dozen slots of them stay in the first-level cache.
inline constexpr int block_paths = 256;
/// Numbers from one slot to the next. The padding spreads slots over the cache's sets.
inline constexpr int slot_size = block_paths + 16;

/// What the interpreter does besides the IR's lanewise operations.
enum class Action : std::uint8_t {
    copy = 64,
    find,     ///< lists the paths where a condition holds
    horner,   ///< this multiply-add and the next few: a polynomial with scalar coefficients
    gather,   ///< packs the listed paths' values together
    scatter,  ///< (packed values for the listed paths, values for the others)
};

/// The routine of `Action::horner` for n codes is that for `varying` = n − 1.
inline constexpr int longest_horner = 8;

/// Two operations that one routine runs, where only the second reads the first's result. A simple
/// operation takes as long as its store, so a pair takes about as long as one.
struct Pair {
    ir::Op first;
    int first_varying;
    ir::Op second;
    int second_varying;
    /// Which of the second's operands the result is.
    int operand;
};

/// The pairs that steps, correlations and running extremes are made of.
inline constexpr std::array<Pair, 22> pairs = {{{ir::Op::multiply, 0b10, ir::Op::fma, 0b110, 2},
                                                {ir::Op::multiply, 0b11, ir::Op::fma, 0b110, 2},
                                                {ir::Op::multiply, 0b11, ir::Op::fma, 0b111, 0},
                                                {ir::Op::multiply, 0b10, ir::Op::multiply, 0b11, 0},
                                                {ir::Op::fma, 0b110, ir::Op::fma, 0b110, 2},
                                                {ir::Op::fma, 0b110, ir::Op::fma, 0b110, 1},
                                                {ir::Op::fma, 0b111, ir::Op::fma, 0b110, 2},
                                                {ir::Op::fma, 0b111, ir::Op::add, 0b11, 1},
                                                {ir::Op::fma, 0b110, ir::Op::max, 0b01, 0},
                                                {ir::Op::fma, 0b111, ir::Op::max, 0b11, 1},
                                                {ir::Op::fma, 0b111, ir::Op::min, 0b11, 1},
                                                {ir::Op::subtract, 0b10, ir::Op::divide, 0b11, 0},
                                                {ir::Op::divide, 0b11, ir::Op::max, 0b11, 1},
                                                {ir::Op::fma, 0b110, ir::Op::sqrt, 0b1, 0},
                                                {ir::Op::fma, 0b001, ir::Op::exp2, 0b1, 0},
                                                {ir::Op::fma, 0b010, ir::Op::divide, 0b11, 1},
                                                {ir::Op::add, 0b11, ir::Op::divide, 0b11, 1},
                                                {ir::Op::add, 0b01, ir::Op::add, 0b01, 0},
                                                {ir::Op::add, 0b01, ir::Op::max, 0b11, 1},
                                                {ir::Op::add, 0b01, ir::Op::min, 0b11, 1},
                                                {ir::Op::sqrt, 0b1, ir::Op::fma, 0b111, 0},
                                                {ir::Op::exp2, 0b1, ir::Op::fma, 0b110, 1}}};

inline constexpr int first_pair_routine = 8 * (static_cast<int>(Action::scatter) + 1);
inline constexpr int routine_count = first_pair_routine + static_cast<int>(pairs.size());

/// The number of an operation's routine. Bit i of `varying` says that operand i has a value for
/// each path, not one for all.
template <class OpOrAction>
constexpr int routine_of(OpOrAction what, int varying) {
    return 8 * static_cast<int>(what) + varying;
}

/// One bytecode instruction. Varying operands and results are offsets among the slots, and the
/// others among the scalars. A result varies if an operand does, or if it is a copy.
struct Code {
    int routine;
    /// The list of paths that it covers. List 0 is the whole block.
    int list;
    int out;
    std::array<int, 3> in;
    int table = 0;
    /// Codes that its routine runs, itself included.
    int length = 1;
};

/// A kernel with its asset axis unrolled and its values given places. The first slots are the
/// states, then the draws. The first scalars are the shared, per-segment and own parameters,
/// then the rule.
struct Bytecode {
    std::vector<Code> start;
    /// Philox makes four steps' draws at once. Rather than copy them, each loop has a version for
    /// each of the four places.
    std::vector<std::array<std::vector<Code>, 4>> loops;
    std::vector<std::vector<Code>> events;
    std::vector<Code> finish;
    std::vector<Code> settle;
    /// An adjoint kernel's reverse blocks. They find their draws in the first of the four places.
    std::vector<std::vector<Code>> reverse_loops;
    std::vector<std::vector<Code>> reverse_events;
    std::vector<Code> reverse_start;

    int slots = 0;
    int lists = 1;
    int first_draw_slot = 0;
    int result_slot = 0;

    /// The scalars' first values: constants, and room for the rest.
    std::vector<double> scalars;
    int first_segment_scalar = 0;
    int first_own_scalar = 0;
    int first_rule_scalar = 0;
    int step_scalar = 0;

    [[nodiscard]] int draw_slot(int factor, int step) const {
        return first_draw_slot + 4 * factor + step % 4;
    }
};

Bytecode lower(const Kernel& kernel);

}  // namespace ulam::cpu
