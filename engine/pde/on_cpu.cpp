#include <cmath>
#include <memory>
#include <stdexcept>

#include "engine/pde/problem.hpp"
#include "engine/runtime/flush_to_zero.hpp"
#include "engine/runtime/targets.hpp"

#define HWY_TARGET_INCLUDE "engine/pde/on_cpu.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define ULAM_INLINE HWY_INLINE
#define ULAM_NOT_INLINE HWY_NOINLINE
#define ULAM_UNROLL
#define ULAM_KEEP_LOOP

HWY_BEFORE_NAMESPACE();
namespace ulam::pde::HWY_NAMESPACE {

// The solver keeps vectors in arrays and structs, which SVE does not allow.
#if ULAM_TARGET_IS_SVE
using Lanes = double;
constexpr int lane_count = 1;

HWY_INLINE Lanes splat(double number) { return number; }
HWY_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return std::fma(a, b, c); }
HWY_INLINE Lanes larger(Lanes a, Lanes b) { return std::fmax(a, b); }
HWY_INLINE Lanes smaller(Lanes a, Lanes b) { return std::fmin(a, b); }
HWY_INLINE Lanes load(const double* line, int row) { return line[row]; }
HWY_INLINE void store(Lanes value, double* line, int row) { line[row] = value; }
#else
namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Lanes = hn::Vec<Tag>;
constexpr int lane_count = static_cast<int>(hn::MaxLanes(Tag()));

HWY_INLINE Lanes splat(double number) { return hn::Set(Tag(), number); }
HWY_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Lanes larger(Lanes a, Lanes b) { return hn::Max(a, b); }
HWY_INLINE Lanes smaller(Lanes a, Lanes b) { return hn::Min(a, b); }
HWY_INLINE Lanes load(const double* line, int row) {
    return hn::LoadU(Tag(), line + row * lane_count);
}
HWY_INLINE void store(Lanes value, double* line, int row) {
    hn::StoreU(value, Tag(), line + row * lane_count);
}
#endif

HWY_INLINE Lanes inverse(Lanes x) { return splat(1) / x; }

HWY_INLINE Lanes from_above(Lanes value, int distance) {
    double padded[3 * lane_count] = {};
    store(value, padded, 1);
    return load(padded + lane_count + distance, 0);
}
HWY_INLINE Lanes from_below(Lanes value, int distance) { return from_above(value, -distance); }

constexpr int place_stride = 1;
HWY_INLINE int first_place() { return 0; }
HWY_INLINE void meet() {}
HWY_INLINE void fetch_ahead(const double* /*line*/, int /*count*/) {}

#include "engine/pde/solver-inl.hpp"

template <class Scheme>
HWY_NOINLINE void solve_by(const View& view, int nodes, double* memory) {
    solve<Scheme>(view, memory, memory + busy_numbers(nodes, view.record->has_two_factors()));
}

void solve_view(const View& view, double* memory) {
    const int nodes = view.fineness * view.record->nodes.count;
    if (view.record->has_two_factors()) {
        if (nodes == 64) return solve_by<TwoFactors<64>>(view, nodes, memory);
        if (nodes == 128) return solve_by<TwoFactors<128>>(view, nodes, memory);
        if (nodes == 256) return solve_by<TwoFactors<256>>(view, nodes, memory);
    } else {
        if (nodes == 128) return solve_by<OneFactor<128>>(view, nodes, memory);
        if (nodes == 256) return solve_by<OneFactor<256>>(view, nodes, memory);
        if (nodes == 512) return solve_by<OneFactor<512>>(view, nodes, memory);
    }
    throw std::logic_error("no solver has this many nodes");
}

}  // namespace ulam::pde::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulam::pde {

HWY_EXPORT(solve_view);

void solve_on_cpu(Problem& problem) {
    [[maybe_unused]] const FlushToZero flush;
    const Record& record = problem.record;
    const int nodes = 2 * record.nodes.count;
    const auto memory = hwy::AllocateAligned<double>(busy_numbers(nodes, record.has_two_factors()) +
                                                     nodes * other_lines(record, 2));
    problem.readings.resize(problem.levels.size());
    for (const int fineness : {1, 2}) {
        const View view = {&record,
                           problem.steps.data(),
                           problem.periods.data(),
                           problem.knots.data(),
                           problem.table ? problem.table->columns.data() : nullptr,
                           problem.levels.data(),
                           problem.readings.data(),
                           static_cast<int>(problem.steps.size()),
                           static_cast<int>(problem.knots.size()),
                           static_cast<int>(problem.levels.size()),
                           fineness};
        HWY_DYNAMIC_DISPATCH(solve_view)(view, memory.get());
    }
}

}  // namespace ulam::pde
#endif
