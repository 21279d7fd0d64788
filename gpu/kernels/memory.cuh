#pragma once

// The little that a path reads from memory, or writes to it.

#include "gpu/kernels/math.cuh"
#include "models/ir/table_layout.hpp"

namespace ulam::gpu {

/// A job's tables, by their offsets.
struct Tables {
    const char* data;
    const unsigned* offsets;

    template <class Real>
    ULAM_INLINE Real at(int table, Real row, Real position) const {
        const Real held = op_min(op_max(position, Real(0)), Real(ir::table_columns - 2));
        const int column = static_cast<int>(held);
        const float* pair = reinterpret_cast<const float*>(data + offsets[table]) +
                            (static_cast<int>(row) * ir::table_columns + column);
        return op_fma(held - static_cast<Real>(column), Real(pair[1]) - pair[0], Real(pair[0]));
    }
};

/// Where a training path's next output goes.
struct Writer {
    float* next;
    unsigned stride;

    template <int Count, class Real>
    ULAM_INLINE void write(const Real* states) {
#pragma unroll
        for (int i = 0; i < Count; ++i, next += stride) *next = static_cast<float>(states[i]);
    }
};

}  // namespace ulam::gpu
