#pragma once

// One path of an adjoint kernel. It goes forwards, then back on the same draws, which it makes
// again. `Reverse` in engine/compile/kernel.hpp tells of its two ways back.

#include "gpu/kernels/path.cuh"

namespace ulam::gpu {

constexpr int inactive = -1;
/// Shared memory has room for the stages of only a few.
constexpr int staged_tables = tables <= 4 && table_tangents == 0 ? tables : 0;

/// One thread alone adds to each place, so the order of additions is fixed. The atomic only spares
/// it the wait. A copy of this for each sum would be most of a kernel, and of its compile time.
ULAM_NOT_INLINE void add_warps_parts(Real part, double* sums, int place) {
    const Real sum = warp_sum(part);
    if (threadIdx.x % warp_size == place % warp_size) atomicAdd(sums + place, double{sum});
}

/// `sums` are the warp's own. What a path keeps lies at the end of its tape.
class AdjointPath : Path {
public:
    using Path::Path;

    /// Goes forwards, and back through the events alone. Returns the run at which it became active.
    ULAM_INLINE int go_forwards(double* sums) {
        take_runs();
        zero<first_segment_sum, first_carried>();
        finish(state_, shared_.in_memory());
        Real* const kept = memory_.tape;
        copy_kept<true>(kept);
        int active_from = inactive;
        bool has_sums = false;
#pragma unroll 1
        for (int i = common_.run_count - 1; i >= 0; --i) {
            const Run run = run_at(i);
            if (run.events != 0) undo_events_of(run);
            has_sums = has_sums || run.events != 0;
            if (run.steps > 0 && active_from == inactive && is_active()) {
                active_from = i;
                copy_states<true, first_adjoint, first_segment_sum>(kept);
                zero<first_adjoint, first_segment_sum>();
            }
            memory_.tape -= run.steps * taped_by_loop(run.loop) * static_cast<int>(warp_size);
            memory_.rule -= run.steps * rule_lanes;
            if (!has_sums || run.steps_before > 0) continue;
            take_segment_sums(run, sums);
            has_sums = false;
        }
        undo_all_starts(sums);
        return memory_.counts ? active_from : inactive;
    }

    /// Goes back through everything, from the end of the tape of a path that became active.
    ULAM_INLINE void go_back(int active_from, double* sums) {
        Real* const kept = memory_.tape;
        begin();
        copy_kept<false>(kept);
        zero<first_adjoint, first_carried>();
        step_ = common_.steps;
        interval_ = common_.points;
        fill_ = common_.fills;
        memory_.rule += step_ * rule_lanes;
        forget_group();
#pragma unroll 1
        for (int i = common_.run_count - 1; i >= 0; --i) {
            const Run run = run_at(i);
            undo_events_of(run);
            if (i == active_from) copy_states<false, first_adjoint, first_segment_sum>(kept);
            dispatch_back<0>(run);
            if (sampling == Sampling::bridge && run.interval_steps > 0) leave_interval();
            if (run.steps_before == 0) take_segment_sums(run, sums);
        }
        undo_all_starts(sums);
    }

private:
    static constexpr int segment_sums = first_shared_sum - first_segment_sum;

    template <int First, int End>
    ULAM_INLINE void zero() {
#pragma unroll lane_unroll
        for (int i = First; i < End; ++i) state_[i] = 0;
    }

    template <bool Out>
    static ULAM_INLINE void copy(Real& number, Real* kept, int place) {
        if constexpr (Out) kept[place * warp_size] = number;
        if constexpr (!Out) number = kept[place * warp_size];
    }

    template <bool Out, int First, int End>
    ULAM_INLINE void copy_states(Real* kept) {
#pragma unroll lane_unroll
        for (int i = First; i < End; ++i) copy<Out>(state_[i], kept, i);
    }

    template <bool Out>
    ULAM_INLINE void copy_kept(Real* kept) {
        copy_states<Out, 0, first_adjoint>(kept);
        if constexpr (uses_sobol(sampling)) {
            kept += first_segment_sum * warp_size;
#pragma unroll lane_unroll
            for (int factor = 0; factor < factors && sampling == Sampling::bridge; ++factor)
                copy<Out>(mean_[factor], kept, factor);
#pragma unroll 1
            for (int point = 0; point < common_.points; ++point) {
#pragma unroll lane_unroll
                for (int factor = 0; factor < factors; ++factor)
                    copy<Out>(skeleton_[point][factor], kept, (point + 1) * factors + factor);
            }
        }
    }

    ULAM_INLINE bool is_active() const {
        bool any = false;
#pragma unroll lane_unroll
        for (int i = first_adjoint; i < first_inactive_adjoint; ++i) any |= state_[i] != 0;
        return any;
    }

    ULAM_INLINE void undo_events_of(const Run& run) {
        enter_segment(run);
        step_in_segment_ = static_cast<Real>(run.steps_before + run.steps);
        if (run.events != 0)
            undo_events(run.events, state_, shared_.in_memory(), segment_.in_memory(),
                        step_in_segment_, memory_);
    }

    ULAM_INLINE void undo_all_starts(double* sums) {
        undo_start(state_, shared_.in_memory());
        take_sums<first_shared_sum, shared_sums>(sums);
#pragma unroll lane_unroll
        for (int i = 0; i < tables * table_tangents; ++i)
            add_warps_parts(memory_.counts ? memory_.along[i] : Real(0),
                            sums + common_.parameter_sums, i);
    }

    ULAM_INLINE void take_segment_sums(const Run& run, double* sums) {
        take_sums<first_segment_sum, segment_sums>(sums + shared_sums + run.segment * segment_sums);
    }

    template <int First, int Count>
    ULAM_INLINE void take_sums(double* sums) {
#pragma unroll lane_unroll
        for (int i = 0; i < Count; ++i) {
            const Real part = memory_.counts ? state_[First + i] : Real(0);
            if (warp_votes(part != 0) != 0) add_warps_parts(part, sums, i);
            state_[First + i] = 0;
        }
    }

    ULAM_INLINE void leave_interval() {
        fill_ = common_.fills;
        if (--interval_ == 0) return;
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor)
            mean_[factor] = skeleton_[interval_ - 1][factor];
    }

    template <int Loop>
    ULAM_INLINE void dispatch_back(const Run& run) {
        if constexpr (Loop + 1 < loops) {
            if (run.loop != Loop) return dispatch_back<Loop + 1>(run);
        }
        if constexpr (Loop < loops) undo_steps<Loop>(step_ - run.steps);
    }

    ULAM_INLINE void forget_group() {
        if constexpr (unrolled) forget_fresh();
        group_ = -1;
    }

    /// Steps that read tables wait on memory, and need more warps in flight than four at once
    /// allow.
    template <int Loop>
    ULAM_INLINE void undo_steps(int first) {
#pragma unroll 1
        while (step_ > first) {
            if constexpr (sampling == Sampling::sobol) {
                retreat<Loop>(skeleton_[--step_]);
            } else if (four_at_once && tables == 0 && step_ % 4 == 0 && step_ - 4 >= first) {
#pragma unroll 1
                do {
                    step_ -= 4;
                    draw_four();
#pragma unroll
                    for (int i = 3; i >= 0; --i) retreat<Loop>(fresh_[i]);
                } while (step_ - 4 >= first);
                forget_group();
            } else {
                if (--step_ / 4 != group_) draw_four();
                group_ = step_ / 4;
                Real normals[factors];
#pragma unroll lane_unroll
                for (int factor = 0; factor < factors; ++factor) {
                    const bool odd = step_ % 2 != 0;
                    normals[factor] = step_ % 4 < 2 ? (odd ? fresh_[1][factor] : fresh_[0][factor])
                                                    : (odd ? fresh_[3][factor] : fresh_[2][factor]);
                }
                retreat<Loop>(normals);
            }
        }
    }

    template <int Loop>
    ULAM_INLINE void retreat(const Real* normals) {
        Real filled[factors];
        if constexpr (sampling == Sampling::bridge) {
            const FillWeights<Real> fill = (++fill_)->first;
#pragma unroll lane_unroll
            for (int factor = 0; factor < factors; ++factor) {
                mean_[factor] = op_fma(fill.pull, normals[factor], mean_[factor]);
                filled[factor] = op_fma(fill.spread, normals[factor], mean_[factor]);
            }
            normals = filled;
        }
        undo_loop(Loop, state_, shared_.values_going_back(), segment_.values_going_back(),
                  step_in_segment_, normals, memory_);
        step_in_segment_ -= 1;
        memory_.rule -= rule_lanes;
        for (int i = 0; i < staged_tables; ++i) memory_.stages[i].follow(memory_.table_sums[i]);
    }

    /// The four steps whose normals `fresh_` holds.
    int group_ = -1;
};

}  // namespace ulam::gpu
