#pragma once

// All that kernels need of the GPU itself. Tests put a host version in its place.

#define ULAM_INLINE __forceinline__
#define ULAM_NOT_INLINE __noinline__
// The assembler spills registers to fit so many blocks on a multiprocessor. Left to itself, it
// spills too many.
#define ULAM_KERNEL_OF(threads, blocks) extern "C" __global__ __launch_bounds__(threads, blocks)
#define ULAM_KERNEL(threads) ULAM_KERNEL_OF(threads, 1)

namespace ulam::gpu {

constexpr unsigned warp_size = 32;

/// The thread count of a kernel whose threads wait for each other, and share its loops whatever
/// their number.
constexpr int cooperating(int threads) { return threads; }

/// One instruction each, good to a unit or two in the last place.
ULAM_INLINE float fast_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

ULAM_INLINE float fast_log2(float x) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

ULAM_INLINE float fast_sqrt(float x) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

ULAM_INLINE float fast_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

/// a + b, rounded down.
ULAM_INLINE float sum_rounded_down(float a, float b) { return __fadd_rd(a, b); }

/// One instruction each, on the upper word alone, so good to 19 bits.
ULAM_INLINE double rough_reciprocal(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

ULAM_INLINE double rough_reciprocal_root(double x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

/// The same address, which the compiler can no longer tell, so it reads it anew. It still knows
/// that no store changes what is there.
template <class T>
ULAM_INLINE const T* afresh(const T* pointer) {
    unsigned nothing = 0;
    asm volatile("" : "+r"(nothing));
    return pointer + nothing;
}

/// A hint, so the address may be anything.
ULAM_INLINE void prefetch(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

/// Lane 0's value, in every lane.
ULAM_INLINE unsigned warp_first(unsigned value) { return __shfl_sync(~0U, value, 0); }

/// The value of the lane that is `distance` higher, or zero if there is none.
ULAM_INLINE double warp_shift(double value, int distance) {
    const unsigned lane = threadIdx.x % warp_size + distance;
    const double other = __shfl_sync(~0U, value, lane);
    return lane < warp_size ? other : 0;
}

/// Bit i is lane i's vote.
ULAM_INLINE unsigned warp_votes(bool vote) { return __ballot_sync(~0U, vote); }

/// The value of the lane whose number differs in these bits.
template <class T>
ULAM_INLINE T warp_exchange(T value, int bits) {
    return __shfl_xor_sync(~0U, value, bits);
}

/// The same address, which the compiler then knows is not in shared memory.
template <class T>
ULAM_INLINE T* in_device(T* pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/// For a thread that waits for another block.
ULAM_INLINE void pause() {
#if __CUDA_ARCH__ >= 700
    __nanosleep(200);
#endif
}

/// The sum over a warp, by the same tree in every launch, with the result in every lane.
template <class T>
ULAM_INLINE T warp_sum(T value) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(~0U, value, distance);
    }
    return value;
}

}  // namespace ulam::gpu
