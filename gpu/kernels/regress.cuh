#pragma once

// Fits exercise rules, many trades at a time. It follows a line that defines `regressors`.

#include "engine/device/regression.hpp"
#include "gpu/kernels/hardware.cuh"
#include "gpu/kernels/launch.hpp"

namespace ulam::gpu {

constexpr int threads = cooperating(fit_threads);
constexpr int term_count = basis::terms_of(regressors).count;
constexpr int column_count = regression::Columns{term_count}.count();
constexpr int width = column_count + 1;
constexpr int triangle = width * (width + 1) / 2;
/// Odd, so that threads that read different columns use different banks.
constexpr int column_stride = fit_tile + 1;

class Fit {
public:
    ULAM_INLINE Fit(const FitRecord& record, char* workspace, double* shared)
        : outputs_(reinterpret_cast<const float*>(workspace + record.outputs)),
          values_(reinterpret_cast<double*>(workspace + record.values)),
          sums_(reinterpret_cast<double*>(workspace + record.sums)),
          rules_(reinterpret_cast<float*>(workspace + record.rule)),
          shared_(shared),
          hedge_stiffness_(record.hedge_stiffness),
          paths_(record.paths),
          decisions_(record.decisions),
          parts_(min(fit_parts, record.paths / fit_tile)) {}

    /// A block takes one regressor of one decision. Number `regressors` is the hedge's.
    ULAM_INLINE void standardise(int decision, int which) const {
        const bool hedges = which == regressors;
        double sums[3] = {};
#pragma unroll 16
        for (int path = thread(); path < paths_; path += threads) {
            const double counts = hedges ? 1 : fabsf(output(decision, basis::side, path));
            const double x =
                counts * output(decision, basis::regressor + (hedges ? 0 : which), path);
            sums[0] += counts;
            sums[1] += x;
            sums[2] = fma(x, x, sums[2]);
        }
        for (int i = 0; i < 3; ++i) {
            sums[i] = warp_sum(sums[i]);
            if (thread() % warp_size == 0) shared_[3 * (thread() / warp_size) + i] = sums[i];
        }
        __syncthreads();
        if (thread() != 0) return;
        for (int i = 3; i < 3 * threads / static_cast<int>(warp_size); ++i)
            shared_[i % 3] += shared_[i];
        regression::standardise(
            shared_[0], shared_[1], shared_[2], [](double x) { return sqrt(x); },
            rule_of(decision) + layout().scale(which));
    }

    /// Tile by tile, a thread fills a path's row of the design, then adds up products of columns.
    ULAM_INLINE void accumulate(int decision, int part) const {
        if (part >= parts_) return;
        constexpr int owned = (triangle + threads - 1) / threads;
        double sums[owned] = {};
        for (int first = part * fit_tile; first < paths_; first += parts_ * fit_tile) {
            for (int i = thread(); i < fit_tile; i += threads)
                fill_row(decision, first + i, shared_ + i);
            __syncthreads();
#pragma unroll
            for (int i = 0; i < owned; ++i) {
                if (thread() + i * threads < triangle)
                    sums[i] += product(pair_of(thread() + i * threads));
            }
            __syncthreads();
        }
#pragma unroll
        for (int i = 0; i < owned; ++i) {
            if (thread() + i * threads < triangle)
                sums_[part * triangle + thread() + i * threads] = sums[i];
        }
    }

    ULAM_INLINE void solve(int decision) const {
        for (int entry = thread(); entry < triangle; entry += threads) {
            double sum = 0;
#pragma unroll 32
            for (int part = 0; part < parts_; ++part) sum += sums_[part * triangle + entry];
            const Pair pair = pair_of(entry);
            shared_[pair.low * width + pair.high] = sum;
            shared_[pair.high * width + pair.low] = sum;
        }
        __syncthreads();
        if (thread() == 0)
            regression::lean_on_next_hedge(layout(), shared_, hedge_stiffness_, rule_of(decision),
                                           decision + 1 == decisions_);
        __syncthreads();
        regression::solve(layout(), shared_, shared_ + width * width, paths_, rule_of(decision),
                          thread(), threads, [] { __syncthreads(); });
    }

private:
    struct Pair {
        int low;
        int high;
    };

    /// A path at one decision, as the rule sees it.
    struct Sample {
        double side;
        double stop;
        double move;
        double hedge_regressor;
        double terms[term_count];
    };

    static ULAM_INLINE int thread() { return static_cast<int>(threadIdx.x); }
    static constexpr basis::Layout layout() { return {regressors, term_count}; }

    static ULAM_INLINE Pair pair_of(int entry) {
        const int high = static_cast<int>((sqrtf(8.0F * static_cast<float>(entry) + 2) - 1) / 2);
        return {entry - high * (high + 1) / 2, high};
    }

    ULAM_INLINE float output(int decision, int which, int path) const {
        const long long row = decision * (basis::regressor + regressors) + which;
        return outputs_[row * paths_ + path];
    }
    ULAM_INLINE float* rule_of(int decision) const { return rules_ + decision * layout().lanes(); }

    ULAM_INLINE Sample sample(int decision, int path) const {
        const float* rule = rule_of(decision);
        double standard[regressors + 1];
#pragma unroll
        for (int which = 0; which <= regressors; ++which) {
            const bool hedges = which == regressors;
            const double limit = hedges ? basis::hedge_limit : basis::regressor_limit;
            const double x = output(decision, basis::regressor + (hedges ? 0 : which), path);
            standard[which] = fmax(fmin(fma(x, double{rule[layout().scale(which)]},
                                            double{rule[layout().shift(which)]}),
                                        limit),
                                   -limit);
        }
        Sample result = {output(decision, basis::side, path),
                         output(decision, basis::stop, path),
                         double{output(decision + 1, basis::martingale, path)} -
                             output(decision, basis::martingale, path),
                         standard[regressors],
                         {1}};
        expand<1>(standard, result.terms);
        return result;
    }

    template <int Index>
    static ULAM_INLINE void expand(const double* standard, double* terms) {
        if constexpr (Index < term_count) {
            constexpr basis::Term term = basis::terms_of(regressors).terms[Index];
            terms[Index] = terms[term.parent] * standard[term.regressor];
            expand<Index + 1>(standard, terms);
        }
    }

    /// The path's value just before a decision whose rule is fitted, or at the end.
    ULAM_INLINE double value_before(int decision, int path) const {
        if (decision == decisions_) return output(decision, basis::stop, path);
        const Sample at = sample(decision, path);
        const float* rule = rule_of(decision);
        double estimate = 0;
#pragma unroll
        for (int term = 0; term < term_count; ++term) {
            estimate = fma(at.terms[term], double{rule[layout().coefficient(term)]}, estimate);
        }
        double ratio = 0;
#pragma unroll
        for (int power = basis::hedge_terms - 1; power >= 0; --power) {
            ratio = fma(ratio, at.hedge_regressor, double{rule[layout().hedge(power)]});
        }
        const double hedged = fma(-ratio, at.move, values_[path]);
        return at.side * estimate < 0 ? at.stop : hedged;
    }

    ULAM_INLINE void fill_row(int decision, int path, double* row) const {
        constexpr regression::Columns columns{term_count};
        const Sample at = sample(decision, path);
        const double value = value_before(decision + 1, path);
        values_[path] = value;
        const double allowed = fabs(at.side);
#pragma unroll
        for (int term = 0; term < term_count; ++term)
            row[term * column_stride] = allowed * at.terms[term];
        double power_of = 1;
#pragma unroll
        for (int power = 0; power < basis::hedge_terms; ++power, power_of *= at.hedge_regressor) {
            if (power < regression::idle_terms) {
                row[columns.idle(power) * column_stride] = (1 - allowed) * power_of;
            }
            row[columns.hedge(power) * column_stride] = at.move * power_of;
        }
        row[column_count * column_stride] = value - at.stop;
    }

    ULAM_INLINE double product(Pair pair) const {
        const double* x = shared_ + pair.low * column_stride;
        const double* y = shared_ + pair.high * column_stride;
        double sums[4] = {};
#pragma unroll 4
        for (int i = 0; i < fit_tile; i += 4) {
#pragma unroll
            for (int j = 0; j < 4; ++j) sums[j] = fma(x[i + j], y[i + j], sums[j]);
        }
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }

    const float* __restrict__ outputs_;
    double* __restrict__ values_;
    double* __restrict__ sums_;
    float* __restrict__ rules_;
    double* shared_;
    double hedge_stiffness_;
    int paths_;
    int decisions_;
    int parts_;
};

ULAM_KERNEL(fit_threads)
void regress(const FitLaunch launch, const char* __restrict__ data, char* workspace) {
    __shared__ double shared[width * column_stride];
    const int block = static_cast<int>(blockIdx.x) % launch.blocks_each;
    const FitRecord record =
        reinterpret_cast<const FitRecord*>(data + launch.records)[blockIdx.x / launch.blocks_each];
    const Fit fit(record, workspace, shared);
    const int decision = record.decisions - 1 - launch.round;
    if (launch.phase == FitPhase::standardise) {
        constexpr int each = regressors + 1;
        if (block / each < record.decisions) fit.standardise(block / each, block % each);
    } else if (launch.phase == FitPhase::accumulate) {
        fit.accumulate(decision, block);
    } else {
        fit.solve(decision);
    }
}

}  // namespace ulam::gpu
