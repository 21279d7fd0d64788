#pragma once

// The kernels of the demos, written to be read. Matrices are square, column after column.

#include "gpu/demo/formulas.hpp"

namespace ulam::demo {

inline int thread_number() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

extern "C" __global__ void nothing() {}

extern "C" __global__ void add(const float* a, const float* b, float* sum, int count) {
    if (const int i = thread_number(); i < count) sum[i] = a[i] + b[i];
}

/// A thread for each element, which reads its row and column from memory.
extern "C" __global__ void multiply_naive(const float* a, const float* b, float* product, int n) {
    const int row = thread_number() % n;
    const int column = thread_number() / n;
    float sum = 0;
    for (int k = 0; k < n; ++k) sum = fmaf(a[k * n + row], b[column * n + k], sum);
    product[column * n + row] = sum;
}

/// A block shares strips of both matrices, and each thread keeps 4 × 4 sums in registers.
extern "C" __global__ void multiply_tiled(const float* a, const float* b, float* product, int n) {
    constexpr int depth = 16;
    constexpr int side = 16;
    constexpr int each = product_tile / side;
    __shared__ float rows[depth][product_tile];
    __shared__ float columns[product_tile][depth + 1];
    const int top = blockIdx.x % (n / product_tile) * product_tile;
    const int left = blockIdx.x / (n / product_tile) * product_tile;
    const int down = threadIdx.x % side;
    const int across = threadIdx.x / side;
    float sums[each][each] = {};
    for (int first = 0; first < n; first += depth) {
        for (int i = threadIdx.x; i < depth * product_tile; i += block_size) {
            rows[i / product_tile][i % product_tile] =
                a[(first + i / product_tile) * n + top + i % product_tile];
            columns[i / depth][i % depth] = b[(left + i / depth) * n + first + i % depth];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < depth; ++k) {
#pragma unroll
            for (int i = 0; i < each * each; ++i) {
                float& sum = sums[i / each][i % each];
                sum = fmaf(rows[k][down + i % each * side], columns[across + i / each * side][k],
                           sum);
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < each * each; ++i) {
        product[(left + across + i / each * side) * n + top + down + i % each * side] =
            sums[i / each][i % each];
    }
}

extern "C" __global__ void value_calls(const float* spots, float* values, int count, float vol,
                                       bool adds) {
    if (const int i = thread_number(); i < count)
        values[i] = (adds ? values[i] : 0) + call_value(spots[i], vol);
}

extern "C" __global__ void mandelbrot(View view, int* counts) {
    if (const int i = thread_number(); i < view.width * view.height)
        counts[i] = iterations_at(view, i % view.width, i / view.width);
}

}  // namespace ulam::demo
