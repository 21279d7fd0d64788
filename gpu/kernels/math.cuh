#pragma once

// The IR's operations, and normals from random words, in both precisions.

#include "engine/random/polynomials.hpp"
#include "gpu/kernels/double_math.cuh"

namespace ulam::gpu {

template <int Count>
ULAM_INLINE float horner(float x, const float (&coefficients)[Count]) {
    float result = coefficients[0];
#pragma unroll
    for (int i = 1; i < Count; ++i) result = fmaf(result, x, coefficients[i]);
    return result;
}

template <class Real>
ULAM_INLINE Real beyond_float(double constant) {
    return static_cast<Real>(constant);
}

ULAM_INLINE float op_divide(float a, float b) { return a * fast_reciprocal(b); }
ULAM_INLINE float op_fma(float a, float b, float c) { return fmaf(a, b, c); }
ULAM_INLINE float op_min(float a, float b) { return fminf(a, b); }
ULAM_INLINE float op_max(float a, float b) { return fmaxf(a, b); }
ULAM_INLINE float op_abs(float x) { return fabsf(x); }
ULAM_INLINE float op_sqrt(float x) { return fast_sqrt(x); }
ULAM_INLINE float op_exp2(float x) { return fast_exp2(x); }
ULAM_INLINE float op_log2(float x) { return fast_log2(x); }
ULAM_INLINE float op_normal_cdf(float x) {
    const float t = fast_reciprocal(fmaf(fabsf(x), polynomials::normal_tail_scale, 1));
    const float tail =
        t * horner(t - 0.5F, polynomials::normal_tail) * fast_exp2(x * x * -0.72134752F);
    return x < 0 ? tail : 1 - tail;
}

ULAM_INLINE double op_fma(double a, double b, double c) { return fma(a, b, c); }
ULAM_INLINE double op_min(double a, double b) { return fmin(a, b); }
ULAM_INLINE double op_max(double a, double b) { return fmax(a, b); }
ULAM_INLINE double op_abs(double x) { return fabs(x); }
ULAM_INLINE double op_exp2(double x) { return exp2(x); }

template <class Real>
ULAM_INLINE Real op_chain(Real a, Real b, Real c) {
    return a == 0 ? c : op_fma(a, b, c);
}

template <class Real>
ULAM_INLINE Real uniform(unsigned word) {
    return op_fma(static_cast<Real>(word), Real(0x1p-32), Real(0x1p-33));
}

ULAM_INLINE void box_muller(unsigned radius_word, unsigned angle_word, float& cosine, float& sine) {
    // The approximate logarithm may have either sign next to 1.
    const float radius = fast_sqrt(1.38629436F * fabsf(fast_log2(uniform<float>(radius_word))));
    const float angle = static_cast<float>(static_cast<int>(angle_word)) * (3.14159265F * 0x1p-31F);
    cosine = radius * __cosf(angle);
    sine = radius * __sinf(angle);
}

ULAM_INLINE void box_muller(unsigned radius_word, unsigned angle_word, double& cosine,
                            double& sine) {
    const double square = -1.3862943611198906 * ordinary_log2(uniform<double>(radius_word));
    point_on_circle(ordinary_root(square), angle_word, cosine, sine);
}

/// Inline, the compiler would run it for every draw, and throw the result away.
ULAM_NOT_INLINE float quantile_tail(float log) {
    return horner(fast_sqrt(log) - 4, polynomials::quantile_tail);
}

/// Φ⁻¹((word + ½)/2³²) of each word, from the distance to the nearer end so that both tails keep
/// their digits. One branch serves all the tails, so that the rest can overlap.
template <int Count, int Unroll = Count>
ULAM_INLINE void quantiles(const unsigned (&words)[Count], float (&normals)[Count]) {
    float logs[Count];
    float sides[Count];
    float farthest = 0;
#pragma unroll Unroll
    for (int i = 0; i < Count; ++i) {
        const bool above = words[i] >> 31 != 0;
        const float u = uniform<float>(above ? ~words[i] : words[i]);
        const float side = fmaf(u, 2, -1);
        sides[i] = above ? -side : side;
        logs[i] = -fast_log2(fmaf(u, -4, 4) * u);
        farthest = i == 0 ? logs[i] : fmaxf(farthest, logs[i]);
        normals[i] = sides[i] * horner(logs[i] - 3.5F, polynomials::quantile_centre);
    }
    if (farthest <= polynomials::quantile_switch) return;
#pragma unroll Unroll
    for (int i = 0; i < Count; ++i) {
        if (logs[i] > polynomials::quantile_switch) normals[i] = sides[i] * quantile_tail(logs[i]);
    }
}

template <int Count, int Unroll = Count>
ULAM_INLINE void quantiles(const unsigned (&words)[Count], double (&normals)[Count]) {
#pragma unroll Unroll
    for (int i = 0; i < Count; ++i) normals[i] = normcdfinv(uniform<double>(words[i]));
}

}  // namespace ulam::gpu
