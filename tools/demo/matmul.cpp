#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "gpu/matrix/gpu_matrices.hpp"
#include "tools/demo/parts.hpp"

namespace ulam::demo {
namespace {

std::vector<double> times_vector(const std::vector<float>& matrix, const std::vector<double>& x) {
    std::vector<double> result(x.size());
    for (std::size_t i = 0; i < matrix.size(); ++i)
        result[i % x.size()] += matrix[i] * x[i / x.size()];
    return result;
}

risk::Array square_at(Memory memory, std::size_t n) {
    return {std::move(memory), n, n, n, risk::Arithmetic::fp32};
}

risk::Array square_of(std::vector<float>& values, std::size_t n) {
    return square_at({Memory(), reinterpret_cast<std::byte*>(values.data())}, n);
}

/// CPU BLAS, then the naive kernel, the tiled one and cuBLAS.
std::array<Time, 4> time_products(Workbench* gpu, risk::Matrices& blas, risk::Matrices* cublas,
                                  std::size_t n) {
    std::vector<float> a = small_whole_numbers(n * n, 1);
    std::vector<float> b = small_whole_numbers(n * n, 2);
    std::vector<float> product(n * n);
    std::array<Time, 4> times;
    times[0] = time_of(
        [&] { blas.multiply(square_of(a, n), square_of(b, n), square_of(product, n), {}); });
    std::vector<double> x(n);
    std::iota(x.begin(), x.end(), 1);
    require_right(times_vector(product, x) == times_vector(a, times_vector(b, x)), "BLAS");
    if (!gpu) return times;

    const Memory left = copy_to(*gpu, a);
    const Memory right = copy_to(*gpu, b);
    const auto time_checked = [&](const char* who, const std::function<void(const Memory&)>& work) {
        const Memory out = copy_to(*gpu, a);
        const bench::Timing time = time_on(*gpu, [&] { work(out); });
        require_right(copy_from<float>(*gpu, out, n * n) == product, who);
        return time;
    };
    const auto time_kernel = [&](const char* kernel, std::size_t threads) {
        return time_checked(kernel, [&](const Memory& out) {
            gpu->launch(kernel, threads, left.get(), right.get(), out.get(), static_cast<int>(n));
        });
    };
    times[1] = time_kernel("multiply_naive", n * n);
    times[2] = time_kernel("multiply_tiled", n * n / product_tile / product_tile * block_size);
    times[3] = time_checked("cuBLAS", [&](const Memory& out) {
        cublas->multiply(square_at(left, n), square_at(right, n), square_at(out, n), {});
    });
    return times;
}

}  // namespace

void show_matmul(const Stage& stage) {
    const auto blas = risk::make_cpu_matrices(stage.threads);
    const auto cublas = stage.gpu ? make_gpu_matrices(stage.ordinal) : nullptr;
    constexpr std::array names = {"CPU BLAS", "naive kernel", "tiled kernel", "cuBLAS"};
    Race race("Multiplying two matrices", "Rows and columns", "GFLOP/s");
    bench::Cells cells;
    const std::size_t largest = stage.is_quick ? 512 : 4096;
    std::array<Time, 4> times;
    for (std::size_t n = 128; n <= largest; n *= 2) {
        times = time_products(stage.gpu, *blas, cublas.get(), n);
        const auto side = static_cast<double>(n);
        cells.push_back({io::with_commas(side) + "²"});
        for (std::size_t i = 0; i < names.size(); ++i) {
            const auto rate = bench::ratio_of({{2e-9 * side * side * side}}, times[i]);
            race.add(names[i], side, rate);
            cells.back().push_back(rate ? bench::three_digits(*rate) : "-");
        }
        cells.back().push_back(bench::ratio_text(times[0], times[3]));
    }
    stage.page.finding(fmt::format(
        "{} multiplies two {}² matrices in {}{}.", stage.gpu ? "cuBLAS" : "The CPU's BLAS",
        page::count_text(largest), bench::seconds_text(times[stage.gpu ? 3 : 0]),
        stage.gpu
            ? fmt::format(", {} the CPU", bench::speed_text(times[3].value(), times[0].value()))
            : ""));
    stage.show_times(
        {{names[0], times[0]}, {names[1], times[1]}, {names[2], times[2]}, {names[3], times[3]}});
    stage.page.lead_with(race.chart);
    stage.show(bench::make_table(
        "C = A·B in float, in GFLOP/s",
        {{"size"}, {names[0]}, {names[1]}, {names[2]}, {names[3]}, {"cuBLAS vs CPU"}},
        std::move(cells),
        "The matrices are already on the device, which is synchronised. They hold small whole "
        "numbers, so the checks are exact:\nthe CPU's C·x is A·(B·x), and every element of each "
        "GPU result is the CPU's.\nThe CPU has " +
            blas->description() + '.'));
}

}  // namespace ulam::demo
