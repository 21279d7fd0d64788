#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <type_traits>

#include "engine/cpu/bytecode.hpp"
#include "engine/random/streams.hpp"

namespace ulam::cpu {

/// Some of a block's paths. Only `count` means anything in list 0. Entries past `count` are paths
/// too, so whole vectors of them can be read.
template <class Real>
struct PathList {
    int count = 0;
    std::array<std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>, block_paths + 32>
        paths = {};
};

template <class Real>
struct Frame {
    Real* slots;
    Real* scalars;
    PathList<Real>* lists;
    const float* const* tables;
    std::int64_t* const* table_adjoints;
};

struct BlockSums {
    double sum = 0;
    double magnitudes = 0;
    double squares = 0;
};

/// The interpreter's inner loops, for one instruction set. Each works on the first `count` paths
/// of whole slots, rounded up to whole vectors.
template <class Real>
struct Simd {
    std::array<void (*)(const Code&, const Frame<Real>&), routine_count> routines;

    /// Four steps' normals into four slots in a row. `counter.z` is the first path.
    void (*philox_normals)(PhiloxWords counter, const PhiloxKeys& keys, int count, Real* out);
    /// One dimension's Sobol normals, from its `table`. They must all be in one block.
    void (*sobol_normals)(const std::uint32_t* table, std::uint32_t first, Scramble scramble,
                          int count, Real* out);
    /// (x, y) becomes (xx·x + xy·y, yx·x + yy·y). `y_out` may be `y`.
    void (*transform)(Real* x, const Real* y, Real* y_out, std::array<Real, 4> matrix, int count);
    /// Adds exactly `count` values to `sums`, without rounding the count up.
    void (*accumulate)(Real* values, int count, BlockSums& sums);
};

/// The inner loops for the widest vectors that this processor has.
template <class Real>
Simd<Real> best_simd();

std::string simd_name();
/// From now on, the whole process runs as if the processor had no AVX-512. For benchmarks.
void limit_to_avx2();

}  // namespace ulam::cpu
