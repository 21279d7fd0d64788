#include "engine/risk/matrices.hpp"

#include <algorithm>

namespace ulam::risk {

Dense Dense::part(std::size_t first_column, std::size_t count) const {
    Dense result(rows, count);
    std::copy_n(values.data() + first_column * rows, result.values.size(), result.values.data());
    return result;
}

Array Array::some_rows(std::size_t first, std::size_t count) const {
    return {{memory, memory.get() + first * element_bytes()}, count, columns, stride, arithmetic};
}

Array Array::some_columns(std::size_t first, std::size_t count) const {
    std::byte* start = memory.get() + first * stride * element_bytes();
    return {{memory, start}, rows, count, stride, arithmetic};
}

Array Matrices::make(std::size_t rows, std::size_t columns, Arithmetic arithmetic) {
    Array array{nullptr, rows, columns, rows, arithmetic};
    array.memory = allocate(std::max<std::size_t>(rows * columns, 1) * array.element_bytes());
    return array;
}

Array Matrices::put(const Dense& matrix, Arithmetic arithmetic) {
    Array array = make(matrix.rows, matrix.columns, arithmetic);
    if (matrix.values.empty()) return array;
    std::vector<float> narrow;
    const void* from = matrix.values.data();
    if (!array.is_double()) {
        narrow.assign(matrix.values.begin(), matrix.values.end());
        from = narrow.data();
    }
    copy_in(array.memory.get(), from, matrix.values.size() * array.element_bytes());
    return array;
}

Dense Matrices::get(const Array& array) {
    Dense matrix(array.rows, array.columns);
    if (matrix.values.empty()) return matrix;
    std::vector<float> narrow(array.is_double() ? 0 : matrix.values.size());
    copy_out(array.is_double() ? static_cast<void*>(matrix.values.data()) : narrow.data(),
             array.memory.get(), matrix.values.size() * array.element_bytes());
    std::copy(narrow.begin(), narrow.end(), matrix.values.begin());
    return matrix;
}

Dense Matrices::product(const Dense& a, const Dense& b, Product how) {
    const Array result = make(how.transpose_a ? a.columns : a.rows,
                              how.transpose_b ? b.rows : b.columns, Arithmetic::fp64);
    multiply(put(a), put(b), result, how);
    return get(result);
}

}  // namespace ulam::risk
