#include "tools/bench/risk.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/risk/assess.hpp"
#include "engine/risk/sampler.hpp"
#include "engine/runtime/parallel.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "gpu/inventory.hpp"
#include "gpu/matrix/gpu_matrices.hpp"
#include "tools/bench/bench.hpp"

namespace ulam::bench {
namespace {

using risk::Arithmetic;
using risk::Dense;
using risk::Matrices;

constexpr std::size_t history_days = 500;
constexpr double long_gpu_call = 1;

/// After a first call that warms up, the median of three. A long first call is the answer.
double settled_seconds(const std::function<void()>& work, double long_call) {
    std::array<double, 4> times = {};
    for (double& time : times) {
        const Stopwatch stopwatch;
        work();
        time = stopwatch.seconds();
        if (time > long_call) return time;
    }
    std::sort(times.begin() + 1, times.end());
    return times[2];
}

Dense random_matrix(std::size_t rows, std::size_t columns, double scale, std::uint64_t seed,
                    Matrices& device) {
    const risk::Array normals = device.make((rows + 3) / 4 * 4, columns, Arithmetic::fp32);
    device.draw(seed, risk::first_numbers(columns), normals);
    Dense matrix = device.get(normals);
    matrix.rows = rows;
    matrix.values.resize(rows * columns);
    for (double& value : matrix.values) value *= scale;
    return matrix;
}

/// A synthetic book whose factors move by about 2% a day.
struct GreeksBook {
    GreeksBook(std::size_t factors, bool is_dense, Matrices& cpu) {
        const std::size_t rank = is_dense ? factors : history_days;
        covariance.root = random_matrix(factors, rank, 0.02 / std::sqrt(rank), 11, cpu);
        if (!is_dense) covariance.specific.assign(factors, 0.01);
        const Dense greeks = random_matrix(factors, 2, 1e5, 12, cpu);
        for (std::uint32_t i = 0; i < factors; ++i) {
            quadratic.terms.push_back({i, {}, greeks(i, 0)});
            if (!is_dense) quadratic.terms.push_back({i, i, 20 * greeks(i, 1)});
        }
        if (is_dense) gamma = random_matrix(factors, factors, 2e6 / std::sqrt(factors), 13, cpu);
    }

    risk::Covariance covariance;
    risk::Quadratic quadratic;
    Dense gamma;
};

/// A book on one device, run as `ulam risk --method delta-gamma` runs it.
class LoadedBook {
public:
    LoadedBook(const GreeksBook& book, Arithmetic arithmetic, Matrices& device)
        : book_(book),
          device_(device),
          sampler_(book.covariance, {.arithmetic = arithmetic}, device),
          quadratic_(book.quadratic, book.covariance.root.rows, arithmetic, device) {
        quadratic_.gamma = device.put(book.gamma, arithmetic);
    }

    double time(std::size_t scenarios, double long_call) {
        return settled_seconds(
            [&] {
                const std::vector<double> pnl =
                    risk::join_parts(sampler_.profits(quadratic_, scenarios));
                var = risk::measure_tail(pnl, 0.99, risk::Quantile::ceiling).var;
            },
            long_call);
    }

    Timing time_by_sample(std::size_t scenarios, double most_seconds, unsigned threads) {
        // Fewer would leave threads without a tile.
        std::size_t sample = std::min<std::size_t>(scenarios, 512 * threads);
        double seconds = time(sample, most_seconds / 8);
        const double affordable = static_cast<double>(sample) * most_seconds / 2 / seconds;
        if (sample < scenarios && affordable >= static_cast<double>(sample + 1024)) {
            sample = std::min(scenarios, static_cast<std::size_t>(affordable) / 1024 * 1024);
            seconds = time(sample, most_seconds / 8);
        }
        return {seconds * static_cast<double>(scenarios) / static_cast<double>(sample),
                sample < scenarios};
    }

    double time_bare_products(std::size_t scenarios) {
        const Arithmetic arithmetic = quadratic_.gamma.arithmetic;
        const std::size_t width = std::min(sampler_.tile(), scenarios);
        const risk::Array root = device_.put(book_.covariance.root, arithmetic);
        const risk::Array normals = device_.make((root.columns + 3) / 4 * 4, width, arithmetic);
        const risk::Array moves = device_.make(root.rows, width, arithmetic);
        const risk::Array bent = device_.make(quadratic_.gamma.rows, width, arithmetic);
        device_.draw(1, risk::first_numbers(width), normals);
        return settled_seconds(
            [&] {
                for (std::size_t first = 0; first < scenarios; first += width) {
                    const std::size_t count = std::min(width, scenarios - first);
                    const risk::Array tile = moves.some_columns(0, count);
                    device_.multiply(
                        root, normals.some_rows(0, root.columns).some_columns(0, count), tile, {});
                    if (bent.rows > 0)
                        device_.multiply(quadratic_.gamma, tile, bent.some_columns(0, count), {});
                }
                device_.wait();
            },
            long_gpu_call);
    }

    /// Of the last run.
    double var = 0;

private:
    const GreeksBook& book_;
    Matrices& device_;
    risk::Sampler sampler_;
    risk::DeviceQuadratic quadratic_;
};

struct RiskTimer {
    void add_delta_gamma(std::size_t factors, bool is_dense, bool every_arithmetic) {
        const GreeksBook book(factors, is_dense, cpu);
        const std::size_t scenarios = std::min<std::uint64_t>(1'000'000, request.max_paths);
        double usual_var = 0;
        for (const Arithmetic arithmetic : {Arithmetic::fp32, Arithmetic::tf32, Arithmetic::fp64}) {
            const bool is_usual = arithmetic == Arithmetic::fp32;
            if (!is_usual && !(every_arithmetic && gpu)) break;
            RiskRow& row =
                rows.emplace_back(RiskRow{is_dense ? "delta-gamma, dense" : "delta-gamma, sparse",
                                          factors, scenarios, arithmetic});
            if (arithmetic != Arithmetic::tf32)
                row.all_cores = LoadedBook(book, arithmetic, cpu)
                                    .time_by_sample(scenarios, request.cell_seconds / 2,
                                                    thread_count(request.threads));
            if (!gpu) continue;
            LoadedBook loaded(book, arithmetic, *gpu);
            row.gpu_warm = {loaded.time(scenarios, long_gpu_call)};
            row.bare_products = {loaded.time_bare_products(scenarios)};
            if (is_usual) usual_var = loaded.var;
            if (!is_usual) row.var_change = loaded.var / usual_var - 1;
        }
    }

    void add_covariance(std::size_t factors) {
        const Dense moves = random_matrix(factors, history_days, 0.02, 14, cpu);
        const std::vector<int> kinds(factors);
        const auto time = [&](Matrices& device, double long_call) {
            return Timing{settled_seconds(
                [&] {
                    risk::estimate_covariance(moves, kinds, {risk::Estimator::ledoit_wolf}, device);
                },
                long_call)};
        };
        RiskRow& row =
            rows.emplace_back(RiskRow{"covariance", factors, history_days, Arithmetic::fp64});
        row.all_cores = time(cpu, request.cell_seconds / 4);
        if (gpu) row.gpu_warm = time(*gpu, 1e9);
    }

    const Request& request;
    Matrices& cpu;
    Matrices* gpu;
    std::vector<RiskRow> rows = {};
};

}  // namespace

std::vector<RiskRow> time_risk(const Request& request, std::vector<std::string>& notes) {
    std::unique_ptr<Matrices> cpu;
    std::unique_ptr<Matrices> gpu;
    try {
        cpu = risk::make_cpu_matrices(request.threads);
        if (request.device.kind == DeviceChoice::Kind::gpu ||
            (request.device.kind == DeviceChoice::Kind::automatic && gpu::has_driver()))
            gpu = make_gpu_matrices(request.device.ordinal);
    } catch (const MachineError& error) {
        if (request.device.kind == DeviceChoice::Kind::gpu) throw;
        notes.push_back(
            fmt::format("Risk: not timed{}; {}.", cpu ? " on a GPU" : "", error.what()));
        if (!cpu) return {};
    }
    notes.push_back(fmt::format(
        "Risk: {}{}. Delta-gamma runs from a covariance and Greeks on the device to a VaR on the "
        "host: draws, products and sorting. Dense has a full root and a full gamma matrix; sparse "
        "has a Ledoit-Wolf root from {} days and no cross-gammas. Bare is cuBLAS's products alone, "
        "on the same tiles. Covariance is Ledoit-Wolf with principal components, from and to the "
        "host.",
        cpu->description(), gpu ? "; " + gpu->description() : "", history_days));

    RiskTimer timer = {request, *cpu, gpu.get()};
    // A short bench leaves out the sizes whose matrices take long to make.
    std::vector<std::size_t> sizes = {50, 500, 5000};
    while (sizes.size() > 1 && 200 * sizes.back() > request.max_paths) sizes.pop_back();
    for (const std::size_t factors : sizes)
        timer.add_delta_gamma(factors, true, factors == sizes.back());
    if (sizes.back() > history_days) timer.add_delta_gamma(sizes.back(), false, true);
    for (const std::size_t factors : sizes) timer.add_covariance(factors);
    return timer.rows;
}

std::vector<Row> risk_as_rows(const std::vector<RiskRow>& rows) {
    std::vector<Row> plain;
    for (const RiskRow& row : rows) {
        Row entry{fmt::format("{}, {}", row.name, word_of(row.arithmetic)), row.factors,
                  row.scenarios};
        plain.push_back(entry);
        plain.back().all_cores = row.all_cores;
        plain.back().gpu_warm = row.gpu_warm;
        entry.name += ", bare products";
        entry.gpu_warm = row.bare_products;
        if (row.bare_products) plain.push_back(entry);
    }
    return plain;
}

std::vector<io::JsonObject> risk_json(const std::vector<RiskRow>& rows) {
    const auto cell = [](const std::optional<Timing>& time) -> std::optional<io::JsonObject> {
        if (!time) return std::nullopt;
        return io::JsonObject().add("seconds", time->seconds).add("scaled", time->scaled);
    };
    std::vector<io::JsonObject> entries;
    for (const RiskRow& row : rows) {
        entries.emplace_back()
            .add("workload", row.name)
            .add("factors", row.factors)
            .add("scenarios", row.scenarios)
            .add("arithmetic", word_of(row.arithmetic))
            .add("cpu_all_cores", cell(row.all_cores))
            .add("gpu_warm", cell(row.gpu_warm))
            .add("gpu_warm_vs_all_cores", ratio_of(row.all_cores, row.gpu_warm))
            .add("bare_products", cell(row.bare_products))
            .add("share_of_bare_rate", ratio_of(row.bare_products, row.gpu_warm))
            .add("var_change", row.var_change);
    }
    return entries;
}

}  // namespace ulam::bench
