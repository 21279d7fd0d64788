#include "engine/exposure/least_squares.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/ir/cholesky.hpp"

namespace ulam::exposure {
namespace {

/// Several sums side by side, which the compiler can keep in vectors.
template <class Term>
double sum_of(std::size_t count, Term term) {
    std::array<double, 8> sums{};
    std::size_t i = 0;
    for (; i + sums.size() <= count; i += sums.size()) {
        for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(i + lane);
    }
    for (; i < count; ++i) sums[0] += term(i);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
    return sum_of(a.size(), [&](std::size_t i) { return a[i] * b[i]; });
}

double standardise(std::span<double> numbers) {
    const auto count = static_cast<double>(numbers.size());
    const double mean = sum_of(numbers.size(), [&](std::size_t i) { return numbers[i]; }) / count;
    for (double& number : numbers) number -= mean;
    const double deviation = std::sqrt(dot(numbers, numbers) / count);
    const double scale = deviation > 1e-6 * std::abs(mean) + 1e-30 ? 1 / deviation : 0;
    for (double& number : numbers) number *= scale;
    return scale;
}

void Design::reset(std::size_t rows) {
    rows_ = rows;
    columns_ = 0;
}

std::span<double> Design::add_column() {
    if (numbers_.size() < ++columns_ * rows_) numbers_.resize(columns_ * rows_);
    return {numbers_.data() + (columns_ - 1) * rows_, rows_};
}

std::vector<double> Design::products(std::size_t first, std::size_t last) const {
    std::vector<double> result(columns_ * columns_);
    for (std::size_t i = 0; i < columns_; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            result[i * columns_ + j] = result[j * columns_ + i] =
                dot(column(i).subspan(first, last - first), column(j).subspan(first));
        }
    }
    return result;
}

std::vector<double> Design::solve(std::span<const double> products, std::size_t count,
                                  std::span<const double> target, std::size_t first,
                                  std::size_t last) const {
    // Features often span one another, and then share the work.
    const double ridge = 1e-7 * static_cast<double>(last - first);
    std::vector<double> matrix(count * count);
    for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(&products[i * columns_], count, &matrix[i * count]);
        if (i > 0) matrix[i * count + i] += ridge;
    }
    std::vector<double> lower(matrix.size());
    ir::cholesky(matrix, lower);
    const auto over_pivot = [&](double number, std::size_t i) {
        return lower[i * count + i] > 0 ? number / lower[i * count + i] : 0;
    };
    std::vector<double> result(count);
    for (std::size_t i = 0; i < count; ++i) {
        const double product = dot(column(i).subspan(first, last - first), target.subspan(first));
        result[i] = over_pivot(product - dot(std::span(lower).subspan(i * count, i), result), i);
    }
    for (std::size_t i = count; i-- > 0;) {
        result[i] = over_pivot(result[i], i);
        for (std::size_t j = 0; j < i; ++j) result[j] -= lower[i * count + j] * result[i];
    }
    return result;
}

void Design::add_to(std::span<double> sums, std::size_t index, double factor, std::size_t first,
                    std::size_t last) const {
    const std::span<const double> numbers = column(index);
    for (std::size_t i = first; i < last; ++i) sums[i] += factor * numbers[i];
}

}  // namespace ulam::exposure
