#include "gpu/codegen/codegen.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/codegen/block_source.hpp"

namespace ulam::gpu {
namespace {

int length_of(std::span<const Block> blocks) {
    int length = 0;
    for (const Block& block : blocks) length += operations_in(block);
    return length;
}

/// A loop over lanes keeps them in memory, and is several times slower. But many factors, unrolled,
/// run out of registers, and a long kernel takes minutes to compile.
bool is_unrolled(const Kernel& kernel) {
    int length = length_of(kernel.loops) + length_of(kernel.events);
    if (kernel.reverse)
        length += length_of(kernel.reverse->loops) + length_of(kernel.reverse->events);
    return kernel.factors <= 12 || (kernel.factors <= 20 && length <= 4000);
}

/// Whether steps are long in arithmetic. A step that reads a table mostly waits for it.
bool has_long_steps(const Kernel& kernel) {
    const auto is_table = [](const Statement& one) { return ir::uses_table(one.instruction.op); };
    return std::ranges::any_of(kernel.loops, [&](const Block& loop) {
        return operations_in(loop) > 20 * kernel.factors &&
               std::ranges::none_of(loop.code, is_table);
    });
}

std::string_view name_of(Sampling sampling) {
    switch (sampling) {
        case Sampling::philox: return "philox";
        case Sampling::bridge: return "bridge";
        case Sampling::forked: return "forked";
        case Sampling::given: return "given";
        default: return "sobol";
    }
}

std::string with_tape(const Block& block, bool reverse) {
    std::string text;
    for (const int lane : block.taped) {
        text += reverse ? fmt::format("    s[{}] = m.pop();\n", lane)
                        : fmt::format("    m.push(s[{}]);\n", lane);
    }
    return text + block_source(block);
}

std::string loops_source(const std::vector<Block>& loops, bool reverse) {
    std::string text;
    for (std::size_t i = 0; i < loops.size(); ++i) {
        text += fmt::format("  if (loop == {}) {{\n{}  }}\n", i, with_tape(loops[i], reverse));
    }
    return text;
}

std::string events_source(const Kernel& kernel, const std::vector<Block>& events, bool reverse) {
    std::string text;
    for (std::size_t i = 0; i < events.size(); ++i) {
        std::string body = with_tape(events[i], reverse);
        if (body.empty()) continue;
        if ((kernel.writes >> i & 1U) != 0)
            body += fmt::format("    m.write<{}>(s);\n", kernel.outputs);
        text.insert(reverse ? 0 : text.size(),
                    fmt::format("  if (events & {}U) {{\n{}  }}\n", 1U << i, body));
    }
    return text;
}

int tables_of(const Kernel& kernel) {
    int tables = 0;
    for (const Block& block : kernel.loops) {
        for (const auto& [instruction, pass, guard] : block.code) {
            if (instruction.op == ir::Op::table)
                tables = std::max(tables, instruction.index + instruction.width);
        }
    }
    return tables;
}

std::string reverse_source(const Kernel& kernel) {
    const Reverse& reverse = *kernel.reverse;
    std::string taped;
    for (std::size_t i = 0; i < reverse.loops.size(); ++i)
        taped += fmt::format("loop == {} ? {} : ", i, reverse.loops[i].taped.size());
    return fmt::format(
        R"(constexpr int first_adjoint = {};
constexpr int first_inactive_adjoint = {};
constexpr int first_segment_sum = {};
constexpr int first_shared_sum = {};
constexpr int shared_sums = {};

ULAM_INLINE int taped_by_loop(int loop) {{ return {}0; }}

ULAM_INLINE void undo_loop(int loop, Real* s, const Real* p, const Real* q, Real n, const Real* z,
                           Memory<Real>& m) {{
{}}}

ULAM_INLINE void undo_events(unsigned events, Real* s, const Real* p, const Real* q, Real n,
                             Memory<Real>& m) {{
{}}}

ULAM_INLINE void undo_start(Real* s, const Real* p) {{
{}}}

)",
        reverse.first_adjoint, reverse.first_inactive_adjoint, reverse.first_segment_sum,
        reverse.first_shared_sum, 1 + kernel.prepare.shared_sums.lanes, taped,
        loops_source(reverse.loops, true), events_source(kernel, reverse.events, true),
        block_source(reverse.start));
}

}  // namespace

std::string generate_source(const Kernel& kernel) {
    const int first_carried = kernel.states - kernel.carried;
    const bool unrolled = is_unrolled(kernel);
    return fmt::format(
        R"(#include "engine/runtime/layout.hpp"

constexpr int tables = {tables};
constexpr int table_tangents = {table_tangents};

#include "gpu/kernels/memory.cuh"

namespace ulam::gpu {{

using Real = {real};
constexpr Sampling sampling = Sampling::{sampling};
constexpr int factors = {factors};
constexpr bool unrolled = {unrolled};
constexpr int lane_unroll = {lane_unroll};
constexpr bool has_long_steps = {has_long_steps};
constexpr int loops = {loop_count};
constexpr int first_carried = {first_carried};
constexpr int carried_lanes = {carried};
constexpr int shared_lanes = {shared};
constexpr int segment_lanes = {segment};
constexpr int own_lanes = {own};
constexpr int rule_lanes = {rule};
constexpr bool is_adjoint = {is_adjoint};
constexpr bool starts_with_draws = {starts_with_draws};

ULAM_INLINE void start(Real* s, const Real* p, const Real* z) {{
{start}}}

ULAM_INLINE void loop_body(int loop, Real* s, const Real* p, const Real* q, Real n, const Real* z,
                           Memory<Real>& m) {{
{loops}}}

ULAM_INLINE void run_events(unsigned events, Real* s, const Real* p, const Real* q, Real n,
                            Memory<Real>& m) {{
{events}}}

ULAM_INLINE void finish(Real* s, const Real* p) {{
{finish}}}

ULAM_INLINE Real settle(const Real* s, const Real* p) {{
{settle}}}

{reverse}}}  // namespace ulam::gpu

#include "gpu/kernels/{frame}.cuh"
)",
        fmt::arg("real", kernel.precision == Precision::mixed ? "float" : "double"),
        fmt::arg("sampling", name_of(kernel.sampling)), fmt::arg("factors", kernel.factors),
        fmt::arg("unrolled", unrolled), fmt::arg("lane_unroll", unrolled ? 256 : 1),
        fmt::arg("has_long_steps", has_long_steps(kernel)),
        fmt::arg("loop_count", kernel.loops.size()), fmt::arg("first_carried", first_carried),
        fmt::arg("carried", kernel.carried), fmt::arg("shared", kernel.prepare.shared.lanes),
        fmt::arg("segment", kernel.prepare.per_segment.lanes),
        fmt::arg("own", kernel.prepare.own.lanes), fmt::arg("rule", kernel.rule_lanes),
        fmt::arg("start", block_source(kernel.start)),
        fmt::arg("loops", loops_source(kernel.loops, false)),
        fmt::arg("events", events_source(kernel, kernel.events, false)),
        fmt::arg("finish", block_source(kernel.finish)),
        fmt::arg("settle", settle_source(kernel.settle, first_carried)),
        fmt::arg("tables", tables_of(kernel)),
        fmt::arg("table_tangents", kernel.reverse ? kernel.reverse->table_tangents : 0),
        fmt::arg("starts_with_draws", kernel.starts_with_draws),
        fmt::arg("is_adjoint", kernel.reverse.has_value()),
        fmt::arg("reverse", kernel.reverse ? reverse_source(kernel) : ""),
        fmt::arg("frame", entry_point(kernel)));
}

const char* entry_point(const Kernel& kernel) {
    return kernel.reverse ? "differentiate" : "simulate";
}

std::string grid_source(int nodes, bool has_two_factors) {
    return fmt::format(
        "constexpr int grid_nodes = {};\nconstexpr bool has_two_factors = {};\n"
        "#include \"gpu/kernels/grid.cuh\"\n",
        nodes, has_two_factors);
}

std::string regression_source(int regressors) {
    return fmt::format("constexpr int regressors = {};\n#include \"gpu/kernels/regress.cuh\"\n",
                       regressors);
}

}  // namespace ulam::gpu
