#pragma once

// The little that a path reads from memory, or writes to it. It follows generated code that defines
// `tables`, the count of those that its steps read, and `table_tangents`.

#include "gpu/kernels/launch.hpp"
#include "gpu/kernels/math.cuh"
#include "gpu/kernels/table_stage.cuh"

namespace ulam::gpu {

/// Only a few tables can have registers of their own.
constexpr int held_tables = tables <= 6 ? tables : 0;

template <class Real>
struct Memory {
    const char* data;
    /// The offsets of the job's tables, within `data`.
    const unsigned* table_offsets;
    /// The current step's exercise rule.
    const float* rule;

    /// Where a training path's next output goes, and how far it is to the one after.
    float* output = nullptr;
    unsigned output_stride = 0;
    /// Under `Sampling::given`: the path's normal in the workspace's first row, and a row's length.
    const float* draws = nullptr;
    unsigned long long draw_stride = 0;

    /// The lanes of a warp keep their tapes side by side.
    Real* tape = nullptr;
    /// For each table, the replicate's adjoints or the weights, or null. A lane without a path of
    /// its own adds nothing.
    unsigned long long* const* table_sums = nullptr;
    /// The warp's table stages, or null.
    TableStage* stages = nullptr;
    bool counts = false;
    /// Copies of `table_offsets`.
    unsigned held_offsets[held_tables + 1] = {};
    /// The path's derivatives along each table's tangents.
    Real along[tables * table_tangents + 1] = {};

    ULAM_INLINE Real coefficient(int lane) const {
        return static_cast<const float*>(__builtin_assume_aligned(rule, 16))[lane];
    }

    ULAM_INLINE Real table(int which, Real row, Real position) const {
        const TableCell cell = cell_at(which, row, position);
        if constexpr (is_float) return op_fma(position, cell.second, cell.first);
        return op_fma(held(position) - static_cast<int>(held(position)),
                      Real(cell.second) - cell.first, Real(cell.first));
    }

    ULAM_INLINE Real table_slope(int which, Real row, Real position) const {
        const TableCell cell = cell_at(which, row, position);
        return is_float ? cell.second : Real(cell.second) - cell.first;
    }

    ULAM_INLINE Real table_add(int which, Real row, Real position, Real amount) {
        if constexpr (table_tangents > 0) {
            struct alignas(table_tangents > 0 ? sizeof(float) * table_tangents : 4) Weights {
                float along[table_tangents > 0 ? table_tangents : 1];
            };
            const auto* all = reinterpret_cast<const Weights*>(table_sums[which]);
            const Weights* band = all + whole_part(row) / ir::band_rows * ir::table_columns;
            const Weights weights = all ? band[nearest(position) % ir::table_columns] : Weights{};
#pragma unroll
            for (int i = 0; i < table_tangents; ++i) {
                Real& sum = along[which * table_tangents + i];
                sum = op_fma(amount, Real(weights.along[i]), sum);
            }
        } else if (counts && table_sums[which] && amount != 0 && op_abs(amount) < Real(0x1p50)) {
            const int band = static_cast<int>(row) / ir::band_rows;
            const auto column = static_cast<int>(rint(held(position)));
            const long long whole = llrint(amount);
            add_to_table(table_sums[which], band, column,
                         stages ? stages[which].take(band, column, whole) : whole);
        }
        return 0;
    }

    template <int Count>
    ULAM_INLINE void write(const Real* states) {
#pragma unroll
        for (int i = 0; i < Count; ++i, output += output_stride)
            *output = static_cast<float>(states[i]);
    }

    ULAM_INLINE void push(Real value) {
        *tape = value;
        tape += warp_size;
    }
    ULAM_INLINE Real pop() {
        tape -= warp_size;
        prefetch(tape - 12 * warp_size);
        return *tape;
    }

    static ULAM_INLINE Real held(Real position) {
        return op_min(op_max(position, Real(0)), Real(ir::table_columns - 2));
    }

    static constexpr bool is_float = sizeof(Real) == sizeof(float);

    /// Of a number from 0 to 2²³. In float it is found by an addition that rounds the fraction
    /// away: conversions share a slow unit with reciprocals and logarithms, which a step is full
    /// of.
    static ULAM_INLINE unsigned whole_part(Real number) {
        if constexpr (is_float)
            return __float_as_uint(sum_rounded_down(number, 0x1p23F)) & 0x7FFFFFU;
        return static_cast<unsigned>(op_max(number, Real(0)));
    }

    static ULAM_INLINE unsigned nearest(Real number) {
        if constexpr (is_float) return __float_as_uint(number + 0x1p23F) & 0x7FFFFFU;
        return whole_part(number + Real(0.5));
    }

    /// The remainder keeps a position that is not a number within its row.
    ULAM_INLINE TableCell cell_at(int which, Real row, Real position) const {
        const unsigned offset = which < held_tables ? held_offsets[which] : table_offsets[which];
        const unsigned column =
            whole_part(is_float ? position : held(position)) % ir::table_columns;
        return reinterpret_cast<const TableCell*>(
            data + offset)[whole_part(row) * ir::table_columns + column];
    }
};

}  // namespace ulam::gpu
