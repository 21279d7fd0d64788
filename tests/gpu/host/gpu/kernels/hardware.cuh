#pragma once

// Stands in for the GPU, so that generated kernels run as host C++. A warp is one thread.

#include <math.h>

#include "engine/random/quantile.hpp"

#define ULAM_INLINE inline
#define ULAM_NOT_INLINE inline
#define ULAM_KERNEL_OF(threads, blocks)
#define ULAM_KERNEL(threads)
#define __shared__
#define __cosf cosf
#define __sinf sinf
#define __popc __builtin_popcount

namespace ulam::gpu {

constexpr unsigned warp_size = 1;
constexpr int cooperating(int /*threads*/) { return 1; }

static struct { unsigned x; } blockIdx, threadIdx;

inline float fast_exp2(float x) { return exp2f(x); }
inline float fast_log2(float x) { return log2f(x); }
inline float fast_sqrt(float x) { return sqrtf(x); }
inline float fast_reciprocal(float x) { return 1 / x; }
inline float sum_rounded_down(float a, float b) {
    const float sum = a + b;
    return sum > double{a} + b ? nextafterf(sum, -INFINITY) : sum;
}
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline double normcdfinv(double u) { return normal_quantile(u); }
inline void __syncwarp() {}
inline void __syncthreads() {}
inline void __threadfence() {}

inline int __double2hiint(double x) { return __builtin_bit_cast(long, x) >> 32; }
inline int __double2loint(double x) { return __builtin_bit_cast(long, x); }
inline double __hiloint2double(int high, int low) {
    return __builtin_bit_cast(double, long{high} << 32 | static_cast<unsigned>(low));
}

inline double upper_word(double x) { return __hiloint2double(__double2hiint(x), 0); }
inline double rough_reciprocal(double x) { return upper_word(1 / upper_word(x)); }
inline double rough_reciprocal_root(double x) { return upper_word(1 / sqrt(upper_word(x))); }

inline unsigned __brev(unsigned word) {
    unsigned result = 0;
    for (int bit = 0; bit < 32; ++bit) result |= (word >> bit & 1U) << (31 - bit);
    return result;
}

template <class T>
T min(T a, T b) {
    return a < b ? a : b;
}

template <class T>
const T* afresh(const T* pointer) {
    return pointer;
}

inline void prefetch(const void* /*address*/) {}
inline unsigned warp_first(unsigned value) { return value; }
inline double warp_shift(double /*value*/, int /*distance*/) { return 0; }
inline unsigned warp_votes(bool vote) { return vote ? 1 : 0; }

template <class T>
T atomicAdd(T* sum, T term) {
    const T before = *sum;
    *sum += term;
    return before;
}

template <class T>
T warp_exchange(T value, int /*bits*/) {
    return value;
}

template <class T>
T* in_device(T* pointer) {
    return pointer;
}

inline void pause() {}

template <class T>
T warp_sum(T value) {
    return value;
}

}  // namespace ulam::gpu
