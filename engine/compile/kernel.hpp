#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/compile/prepare.hpp"
#include "engine/job/settings.hpp"
#include "engine/runtime/layout.hpp"
#include "models/ir/program.hpp"

namespace ulam {

/// Bit i stands for event i of a program.
using EventSet = std::uint32_t;

/// Where a program's events run, which depends on the trade's dates.
struct EventPlacement {
    /// For each loop body, the events that follow its every step.
    std::vector<EventSet> loops;
    /// Events that run between loops.
    EventSet between = 0;
    /// Events that run once, after all others.
    EventSet last = 0;

    bool operator==(const EventPlacement&) const = default;
};

/// What a kernel works out besides the value: the derivatives that delta, vega, rho and theta need,
/// all of them, or deltas alone.
enum class Adjoint : std::uint8_t { none, usual, full, spots };

/// Moves of a path's normals that change no mean. So the derivative along one has a mean of zero,
/// and serves as a control variate. Below, z are the normals of a step, and z̄ their adjoints.
/// Derivatives come out as the adjoints of quotes that nothing reads.
struct DrawControls {
    /// Turns each step's normals towards those of later steps. The adjoint of `angle` is the sum
    /// over steps n < m, and over lanes, of earlyₙ·lateₘ·(z̄ₙ·zₘ − z̄ₘ·zₙ).
    struct Rotation {
        ir::Id early;
        ir::Id late;
        ir::Id angle;

        bool operator==(const Rotation&) const = default;
    };
    /// Adds to the normals, and weighs the path to make up for it. Lane by lane, the adjoint of
    /// `by_path` is Σ weight·z̄. That of `by_weight` is (the value − `baseline`) times `total`, a
    /// state that sums weight·z.
    struct Drift {
        ir::Id weight;
        ir::Id total;
        ir::Id baseline;
        ir::Id by_path;
        ir::Id by_weight;

        bool operator==(const Drift&) const = default;
    };

    ir::Id normals = ir::none;
    std::optional<Rotation> rotation = {};
    std::optional<Drift> drift = {};

    bool operator==(const DrawControls&) const = default;
};

/// All that a kernel depends on. No number of a trade or a market is in it.
struct KernelKey {
    ir::Program program;
    EventPlacement placement;
    int factors = 0;
    Sampling sampling = Sampling::philox;
    Precision precision = Precision::mixed;
    /// Numbers that the exercise rule has for each step.
    int rule_lanes = 0;
    Adjoint adjoint = Adjoint::none;
    /// The term that an adjoint kernel multiplies table adjoints by, before it rounds them.
    int table_unit = 0;
    /// Under `Adjoint::spots`: which of the quotes are spots.
    std::vector<bool> spots = {};
    DrawControls controls = {};

    bool operator==(const KernelKey&) const = default;
};

struct Statement {
    ir::Instruction instruction;
    /// Neighbours with one `pass` have one width, and can run as one loop over their lanes.
    int pass = 0;
    /// If set, the result is needed only where this condition holds.
    ir::Id guard = ir::none;
};

/// Straight-line code. States, draws and parameters are addressed by their first lane.
struct Block {
    std::vector<Statement> code;
    /// Assignments that take effect after all the code. Their values are never leaves.
    ir::Section stores;
    /// In an adjoint kernel: lanes of state that a forward block first pushes on the path's tape,
    /// or that a reverse block first pops.
    std::vector<int> taped = {};
};

/// The operations in a block, counting each lane as one.
inline int operations_in(const Block& block) {
    int count = 0;
    for (const Statement& statement : block.code)
        count += ir::is_leaf(statement.instruction.op) ? 0 : statement.instruction.width;
    return count;
}

/// The second half of an adjoint kernel. `finish` seeds it. Then the path goes back through its
/// runs, on the same draws, and each block undoes its forward twin and passes the adjoints back.
/// Adjoints are states, and so are the sums that gather those of the parameters.
///
/// While the adjoints that loops touch are zero, as for a path that pays nothing, loops do nothing.
/// So paths first go back through the events alone. One that becomes *active*, by getting such an
/// adjoint, sets its adjoints aside there. Those that became active are then packed together, and
/// go back through everything, each taking up its adjoints where it left them.
struct Reverse {
    std::vector<Block> loops;
    std::vector<Block> events;
    Block start;
    /// The lanes of the adjoints follow the forward states. Those that loops touch come first.
    int first_adjoint = 0;
    int first_inactive_adjoint = 0;
    /// The lanes of `Prepare::segment_sums`, which a device takes and zeroes on leaving a segment.
    /// It zeroes these and all later lanes before `finish`.
    int first_segment_sum = 0;
    /// The path's value, then the lanes of `Prepare::shared_sums`. Any later lanes are the way
    /// back's own.
    int first_shared_sum = 0;
    /// If not 0, a table's adjoints are wanted only along at most so many tangents.
    int table_tangents = 0;
};

/// The compiled form of a `KernelKey`, the same for every device. A path runs `start`, then for
/// each `Run` a loop and its events, then `finish`. Each trade that shares the path then runs
/// `settle`.
struct Kernel {
    Sampling sampling = Sampling::philox;
    Precision precision = Precision::mixed;
    /// Normals a step.
    int factors = 0;
    /// Lanes of state. The last `carried` are written by `finish`, and are all that `settle`
    /// reads of the path.
    int states = 0;
    int carried = 0;
    /// The first lanes of state, which are written out after each of the events `writes`.
    int outputs = 0;
    EventSet writes = 0;
    int rule_lanes = 0;

    /// Whether `start` reads the whole-path normals.
    bool starts_with_draws = false;

    Block start;
    std::vector<Block> loops;
    /// Blocks by bit of `Run::events`. Those of events that never run between loops are empty.
    std::vector<Block> events;
    Block finish;
    /// Settles one trade, from its own parameters. Its one store, to state 0, is the path's value.
    Block settle;

    /// An adjoint kernel has this in place of `settle`, and no own parameters.
    std::optional<Reverse> reverse;

    Prepare prepare;
    /// Whether the value can jump as a path moves.
    bool jumps = false;
    /// Whether it can jump by the payoff's terms, and not only because the spot does.
    bool payoff_jumps = false;
};

/// The events that assign the program's outputs.
EventSet writing_events(const ir::Program& program);

Kernel compile(const KernelKey& key);

}  // namespace ulam
