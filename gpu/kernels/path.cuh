#pragma once

// One path of one thread. It follows the generated code, which defines `Real`, the kernel's sizes
// and its blocks.

#include "gpu/kernels/launch.hpp"

namespace ulam::gpu {

constexpr int most_points = sobol_points(factors);

/// The way back needs a register for each parameter's sum. Spilled, a parameter is stored for every
/// thread; left in memory, one copy in the cache serves them all.
constexpr bool is_crowded = is_adjoint && segment_lanes > 48;
/// With so many, the way forwards has no room for them either.
constexpr bool is_overfull = shared_lanes + segment_lanes > 200;

/// Tells the compiler of an alignment, so that it loads several numbers at once.
template <class T, int Bytes>
struct alignas(Bytes) Aligned {
    T value;
};

/// The steps' parameters are in registers, unless lanes are looped over at run time. Events are
/// too rare to deserve any.
template <int Count>
struct ParameterView {
    /// `from` has `padded_lanes`.
    ULAM_INLINE void load(const Real* from) {
        memory = from;
        if constexpr (unrolled && !is_overfull) {
#pragma unroll
            for (int i = 0; i < Count; i += 4) {
                const auto four = *reinterpret_cast<const Aligned<Real[4], 16>*>(from + i);
#pragma unroll
                for (int j = 0; j < 4 && i + j < Count; ++j) copy[i + j] = four.value[j];
            }
        }
    }
    ULAM_INLINE const Real* in_memory() const { return afresh(memory); }
    ULAM_INLINE const Real* values() const {
        return !unrolled ? memory : is_overfull ? afresh(memory) : copy;
    }
    ULAM_INLINE const Real* values_going_back() const {
        return is_crowded ? afresh(memory) : values();
    }

    const Real* memory;
    Real copy[unrolled && !is_overfull && Count > 0 ? Count : 1];
};

/// What a warp keeps in shared memory for one dimension of the Sobol points.
struct alignas(factors <= 64 ? 16 : 4) Dimension {
    Scramble scramble;
    /// The part of the point that all but the lowest byte of its index give.
    unsigned upper;
};

/// What the paths of a warp have in common.
struct Common {
    const PhiloxKeys& keys;
    const unsigned* sobol;
    Dimension* dimensions;
    const FillRecord<Real>* fills;
    const Run* runs;
    const SplitRecord<Real>* splits;
    const unsigned* streams;
    const Real* shared;
    const Real* segments;
    Fork fork;
    int run_count;
    int steps;
    int points;
    unsigned replicate;
    unsigned parameter_sums;
};

/// A last row keeps the whole-path normals, if `start` reads them.
using Skeleton = Real[most_points + (starts_with_draws ? 1 : 0)][factors];

/// Readies the warp's dimensions for the 256 paths that `path` is among. All lanes take the same
/// branches, so that the compiler still keeps what they share in one register for the warp.
ULAM_INLINE void set_upper_words(const Common& common, unsigned path) {
    const int count = common.points * factors;
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < count; first += warp_size) {
        const int i = min(first + static_cast<int>(threadIdx.x % warp_size), count - 1);
        const unsigned* table = common.sobol + i * sobol_table_words;
        common.dimensions[i].upper = table[256 + (path >> 8 & 255)] ^
                                     table[512 + (path >> 16 & 255)] ^ table[768 + (path >> 24)];
    }
    __syncwarp();
}

/// The whole warp calls it together, for the paths from `tile` on. `is_first` of a run of such
/// calls.
ULAM_INLINE void place_skeleton(const Common& common, unsigned tile, bool is_first,
                                Skeleton& skeleton) {
    if (is_first || tile % 256 == 0) set_upper_words(common, tile);
    const unsigned* lowest = common.sobol + tile % 256 + threadIdx.x % warp_size;
    const Dimension* dimension = common.dimensions;
    const auto draw_point = [&](Real(&normals)[factors]) {
        unsigned words[factors];
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor, lowest += sobol_table_words) {
            const Dimension own = *dimension++;
            words[factor] = __brev(scrambled(*lowest ^ own.upper, own.scramble));
        }
        quantiles<factors, lane_unroll>(words, normals);
    };
    draw_point(skeleton[0]);
    if constexpr (starts_with_draws) {
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor)
            skeleton[starts_with_draws ? most_points : 0][factor] = skeleton[0][factor];
    }
    const SplitRecord<Real>* const end = common.splits + (common.points - 1);
#pragma unroll 1
    for (const SplitRecord<Real>* next = common.splits; next != end; ++next) {
        const SplitRecord<Real> split = *next;
        Real fresh[factors];
        draw_point(fresh);
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor) {
            const Real whole = skeleton[split.left][factor];
            skeleton[split.left][factor] = op_fma(split.s, fresh[factor], split.c * whole);
            skeleton[split.right][factor] = op_fma(-split.c, fresh[factor], split.s * whole);
        }
    }
}

/// One path. Its arrays are indexed by constants only, when `unrolled`, so it lives in registers.
class Path {
public:
    /// The skeleton is indexed at run time, so it stays outside.
    ULAM_INLINE Path(const Common& common, unsigned path, Skeleton& skeleton,
                     const Memory<Real>& memory)
        : common_(common), path_(path), skeleton_(skeleton), memory_(memory) {}

    ULAM_INLINE void simulate(Real* carried) {
        take_runs();
        finish(state_, shared_.in_memory());
#pragma unroll lane_unroll
        for (int i = 0; i < carried_lanes; ++i) carried[i] = state_[first_carried + i];
    }

protected:
    ULAM_INLINE void begin() {
        shared_.load(common_.shared);
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor) streams_[factor] = common_.streams[factor];
        if constexpr (sampling == Sampling::given) load_given();
    }

    ULAM_INLINE void load_given() {
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor)
            fresh_[1][factor] = memory_.draws[(streams_[factor] + step_) * memory_.draw_stride];
    }

    ULAM_INLINE Run run_at(int index) const {
        return reinterpret_cast<const Aligned<Run, 8>*>(common_.runs)[index].value;
    }

    ULAM_INLINE void enter_segment(const Run& run) {
        segment_.load(common_.segments + run.segment * padded_lanes(segment_lanes));
    }

    ULAM_INLINE void take_runs() {
        begin();
        start(state_, shared_.in_memory(), skeleton_[starts_with_draws ? most_points : 0]);
#pragma unroll 1
        for (int i = 0; i < common_.run_count; ++i) {
            const Run run = run_at(i);
            enter_segment(run);
            step_in_segment_ = static_cast<Real>(run.steps_before);
            if (sampling == Sampling::bridge && run.interval_steps > 0)
                begin_interval(run.interval_steps);
            dispatch<0>(run);
            if (run.events != 0)
                run_events(run.events, state_, shared_.in_memory(), segment_.in_memory(),
                           step_in_segment_, memory_);
        }
    }

    ULAM_INLINE void begin_interval(int steps) {
        fill_ = common_.fills + steps;
        const Real scale = op_divide(Real(1), op_sqrt(static_cast<Real>(steps)));
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor) {
            // The way back starts each interval from where it ended.
            if (is_adjoint && interval_ > 0) skeleton_[interval_ - 1][factor] = mean_[factor];
            mean_[factor] = scale * skeleton_[interval_][factor];
        }
        ++interval_;
    }

    template <int Loop>
    ULAM_INLINE void dispatch(const Run& run) {
        if constexpr (Loop + 1 < loops) {
            if (run.loop != Loop) return dispatch<Loop + 1>(run);
        }
        if constexpr (Loop < loops) take_steps<Loop>(step_ + run.steps);
    }

    template <int Loop>
    ULAM_INLINE void take_steps(int end) {
#pragma unroll 1
        while (step_ < end) {
            if constexpr (sampling == Sampling::sobol) {
                advance<Loop>(skeleton_[step_++], {});
            } else if constexpr (sampling == Sampling::given) {
                // The next step's normals are on their way during this one.
#pragma unroll lane_unroll
                for (int factor = 0; factor < factors; ++factor)
                    fresh_[0][factor] = fresh_[1][factor];
                ++step_;
                load_given();
                advance<Loop>(fresh_[0], {});
            } else if constexpr (sampling == Sampling::forked) {
                if (step_ % 4 == 0 || step_ == common_.fork.step) draw_four();
                advance<Loop>(fresh_[step_++ % 4], {});
            } else if (four_at_once && step_ % 4 == 0 && step_ + 4 <= end) {
#pragma unroll 1
                do {
                    draw_four();
#pragma unroll
                    for (int i = 0; i < 4; i += 2) {
                        const FillRecord<Real> fills = next_fills(2);
                        advance<Loop>(fresh_[i], fills.first);
                        advance<Loop>(fresh_[i + 1], fills.second);
                    }
                    step_ += 4;
                } while (step_ + 4 <= end);
                forget_fresh();
            } else {
                if (step_ % 4 == 0) draw_four();
                advance<Loop>(fresh_[unrolled ? 0 : step_ % 4], next_fills(1).first);
                if constexpr (unrolled) shift_fresh();
                ++step_;
            }
        }
    }

    ULAM_INLINE void draw_four() {
        const unsigned group = static_cast<unsigned>(step_) / 4;
        const bool on_trunk = sampling == Sampling::forked && step_ < common_.fork.step;
        const unsigned path = on_trunk ? common_.fork.trunk : path_;
        const unsigned replicate = on_trunk ? trunk_word(common_.replicate) : common_.replicate;
#pragma unroll lane_unroll
        for (int factor = 0; factor < factors; ++factor) {
            const PhiloxWords words =
                philox({group, streams_[factor], path, replicate}, common_.keys);
            box_muller(words.x, words.y, fresh_[0][factor], fresh_[1][factor]);
            box_muller(words.z, words.w, fresh_[2][factor], fresh_[3][factor]);
        }
    }

    ULAM_INLINE void shift_fresh() {
#pragma unroll
        for (int i = 0; i < 3 * factors; ++i)
            fresh_[i / factors][i % factors] = fresh_[i / factors + 1][i % factors];
    }

    /// Tells the compiler that the fast loop need not keep its normals.
    ULAM_INLINE void forget_fresh() {
#pragma unroll
        for (int i = 0; i < 4 * factors; ++i) fresh_[i / factors][i % factors] = 0;
    }

    /// The weights of the next steps, of which so many are about to be taken.
    ULAM_INLINE FillRecord<Real> next_fills(int steps) {
        if constexpr (sampling != Sampling::bridge) return {};
        fill_ -= steps;
        return fill_[steps];
    }

    template <int Loop>
    ULAM_INLINE void advance(const Real* normals, FillWeights<Real> fill) {
        Real filled[factors];
        if constexpr (sampling == Sampling::bridge) {
#pragma unroll lane_unroll
            for (int factor = 0; factor < factors; ++factor) {
                filled[factor] = op_fma(fill.spread, normals[factor], mean_[factor]);
                mean_[factor] = op_fma(-fill.pull, normals[factor], mean_[factor]);
            }
            normals = filled;
        }
        step_in_segment_ += 1;
        memory_.rule += rule_lanes;
        loop_body(Loop, state_, shared_.values(), segment_.values(), step_in_segment_, normals,
                  memory_);
    }

    /// Beyond this, four copies of the step cost more to compile than they save.
    static constexpr bool four_at_once =
        factors <= 6 && !(is_adjoint && (has_long_steps || tables > 1));

    const Common& common_;
    unsigned path_;
    Skeleton& skeleton_;
    Memory<Real> memory_;
    ParameterView<shared_lanes> shared_;
    ParameterView<segment_lanes> segment_;
    unsigned streams_[factors];
    Real state_[first_carried + carried_lanes + 1];
    Real fresh_[4][factors];
    Real mean_[factors];
    const FillRecord<Real>* fill_ = nullptr;
    Real step_in_segment_ = 0;
    int step_ = 0;
    int interval_ = 0;
};

}  // namespace ulam::gpu
