#pragma once

// The adjoint kernel: each path goes forwards, then back on the same draws, which it makes again.

#include "gpu/kernels/job.cuh"

namespace ulam::gpu {

class AdjointPath : Path {
public:
    using Path::Path;

    /// `sums` are the warp's own.
    ULAM_INLINE void differentiate(double* sums) {
        take_runs();
#pragma unroll lane_unroll
        for (int i = first_stretch_sum; i < first_carried; ++i) state_[i] = 0;
        finish(state_, shared_.values());
        forget_group();
#pragma unroll 1
        for (int i = common_.run_count - 1; i >= 0; --i) {
            const Run run = common_.runs[i];
            stretch_.load(common_.stretches + run.stretch * stretch_lanes);
            step_in_stretch_ = static_cast<Real>(run.steps_before + run.steps);
            undo_events(run.events, state_, shared_.values(), stretch_.values(), step_in_stretch_,
                        memory_);
            dispatch_back<0>(run);
            if (sampling == Sampling::bridge && run.segment_steps > 0) leave_segment();
            if (i > 0 && common_.runs[i - 1].stretch == run.stretch) continue;
            take_sums<first_stretch_sum, stretch_sums>(sums + shared_sums +
                                                       run.stretch * stretch_sums);
        }
        undo_start(state_, shared_.values());
        take_sums<first_shared_sum, shared_sums>(sums);
    }

private:
    static constexpr int stretch_sums = first_shared_sum - first_stretch_sum;
    static constexpr int shared_sums = first_carried - first_shared_sum;

    /// One thread alone adds to each place, so the order of additions is fixed. The atomic only
    /// spares it the wait.
    template <int First, int Count>
    ULAM_INLINE void take_sums(double* sums) {
#pragma unroll lane_unroll
        for (int i = 0; i < Count; ++i) {
            const Real sum = warp_sum(memory_.counts ? state_[First + i] : Real(0));
            if (threadIdx.x % warp_size == i % warp_size) atomicAdd(sums + i, double{sum});
            state_[First + i] = 0;
        }
    }

    ULAM_INLINE void leave_segment() {
        fill_ = common_.fills;
        if (--segment_ == 0) return;
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor)
            mean_[factor] = skeleton_[segment_ - 1][factor];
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

    template <int Loop>
    ULAM_INLINE void undo_steps(int first) {
#pragma unroll 1
        while (step_ > first) {
            if constexpr (sampling == Sampling::sobol) {
                retreat<Loop>(skeleton_[--step_]);
            } else if (four_at_once && step_ % 4 == 0 && step_ - 4 >= first) {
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
            const FillRecord<Real> fill = *++fill_;
#pragma unroll lane_unroll
            for (int factor = 0; factor < factors; ++factor) {
                mean_[factor] = op_fma(fill.pull, normals[factor], mean_[factor]);
                filled[factor] = op_fma(fill.spread, normals[factor], mean_[factor]);
            }
            normals = filled;
        }
        undo_loop(Loop, state_, shared_.values(), stretch_.values(), step_in_stretch_, normals,
                  memory_);
        step_in_stretch_ -= 1;
        memory_.rule -= rule_lanes;
    }

    /// The four steps whose normals `fresh_` holds.
    int group_ = -1;
};

ULAM_KERNEL(warps_per_block* warp_size)
void differentiate(const Launch launch, const AdjointLaunch adjoint, const char* __restrict__ data,
                   const unsigned* __restrict__ sobol, char* __restrict__ workspace,
                   char* __restrict__ tapes) {
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    const unsigned long long tape = (blockIdx.x * warps_per_block + warp) * warp_size;
    __shared__ Scrambles scrambles[warps_per_block];
    while (true) {
        auto* counter = reinterpret_cast<unsigned*>(workspace + adjoint.counter);
        const unsigned item = warp_first(lane == 0 ? atomicAdd(counter, 1U) : 0);
        if (item >= adjoint.items) return;
        const JobRecord& job = job_of(table_at<JobRecord>(data, launch.jobs), launch.job_count,
                                      item / warps_per_block);
        const unsigned part = item - job.first_block * warps_per_block;
        const unsigned replicate = part % replicates;
        __syncwarp();
        const Common common = begin_replicate(launch, job, replicate, data, sobol, scrambles[warp]);

        unsigned long long* table_sums[tables > 0 ? tables : 1] = {};
#pragma unroll lane_unroll
        for (int i = 0; i < tables; ++i) {
            const TableSums sums = table_at<TableSums>(data, job.table_sums)[i];
            table_sums[i] = reinterpret_cast<unsigned long long*>(workspace + sums.first +
                                                                  replicate * sums.each_replicate);
        }
        Memory<Real> memory = memory_of(job, data);
        memory.tape = reinterpret_cast<Real*>(tapes) + (tape * adjoint.tape_length + lane);
        memory.table_sums = table_sums;

        const unsigned first = part / replicates * job.chunk_paths;
        const unsigned end = min(first + job.chunk_paths, job.paths);
#pragma unroll 1
        for (unsigned tile = first; tile < end; tile += warp_size) {
            const unsigned path = job.first_path + tile + lane;
            Skeleton skeleton;
            if constexpr (uses_sobol(sampling)) place_skeleton(common, path, skeleton);
            memory.counts = tile + lane < end;
            AdjointPath(common, path, skeleton, memory)
                .differentiate(reinterpret_cast<double*>(workspace + job.outputs) +
                               part * job.width);
        }
    }
}

}  // namespace ulam::gpu
