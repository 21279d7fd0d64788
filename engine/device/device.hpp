#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/compile/kernel.hpp"
#include "engine/gaussian/program.hpp"
#include "engine/pde/problem.hpp"
#include "engine/random/streams.hpp"
#include "models/base/shared_array.hpp"
#include "models/payoff/basis.hpp"

namespace ulam {

/// What is wanted of the adjoints of one table of local volatility.
struct TableTangents {
    /// The directions along which the device is to differentiate: see `dupire_tangent`.
    std::vector<ir::SharedTable> tangents = {};
    /// If the last of those is time's, what time does to each band.
    std::vector<ir::BandTheta> thetas = {};
    /// Whether the adjoints themselves are wanted too. They are many megabytes.
    bool wants_cells = false;
    /// For a leverage: more directions, along which the host differentiates from those adjoints.
    std::vector<ir::SharedTable> on_host = {};

    [[nodiscard]] bool wants_any() const { return wants_cells || !tangents.empty(); }
    bool operator==(const TableTangents&) const = default;
};

/// All that decides a path. Trades with equal simulations are simulated once.
struct Simulation {
    std::shared_ptr<const Kernel> kernel;
    int steps = 0;
    /// The random stream of each factor.
    std::vector<std::uint32_t> streams;
    SharedArray<Run> runs;
    SharedArray<Split> splits;
    std::vector<double> shared;
    SharedArray<double> segments;
    std::vector<ir::SharedTable> tables = {};
    /// The exercise rule: the kernel's `rule_lanes` numbers for today, and for each step.
    ir::SharedTable rule = {};
    /// For an adjoint kernel: one for each of `tables`.
    std::vector<TableTangents> tangents = {};

    bool operator==(const Simulation&) const = default;
};

/// The same paths of every replicate. `first` is a multiple of 32, or for an adjoint of 256.
struct PathRange {
    Purpose purpose = Purpose::pricing;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
    Fork fork = {};

    bool operator==(const PathRange&) const = default;
};

struct Job {
    const Simulation* simulation;
    PathRange paths;
    /// The own parameters of each trade that is settled on these paths.
    std::vector<const double*> trades;

    [[nodiscard]] double path_steps() const {
        return static_cast<double>(replicates) * paths.count * std::max(simulation->steps, 1);
    }
};

/// Paths on which to fit an exercise rule. The kernel writes its outputs at each decision, and once
/// more at the end.
struct Training {
    const Simulation* simulation;
    /// Paths of each replicate: a multiple of 128, or of 4 for a trace on the CPU.
    std::uint32_t paths;
    int decisions;
    /// See `regression::lean_on_next_hedge`.
    double hedge_stiffness = 0;

    [[nodiscard]] std::size_t all_paths() const { return std::size_t{replicates} * paths; }
    /// The number of floats that the kernel writes. They lie by decision, then output, then path.
    [[nodiscard]] std::size_t outputs() const {
        return all_paths() * (decisions + 1) * simulation->kernel->outputs;
    }
    [[nodiscard]] basis::Layout layout() const {
        return basis::layout_of(simulation->kernel->outputs - basis::regressor);
    }
};

/// Numbers that stay where a device wrote them, and may outlive it.
struct Resident {
    std::shared_ptr<float> numbers;
    /// The GPU whose memory they are in. Without it, the host's.
    std::optional<int> card = {};
};

/// The numbers of a `basis::Layout`, for each decision.
using Rule = std::vector<float>;

/// What an adjoint kernel gives for one job, summed over each replicate's paths.
struct AdjointSums {
    /// By replicate: the value, the shared sums, then each segment's.
    std::vector<double> parameters;
    /// The derivatives along `TableTangents`: by table, then replicate, then `ir::most_tangents`.
    std::vector<double> tangents;
    /// For each table whose cells are wanted: by replicate, then band, then column.
    std::vector<std::vector<std::int64_t>> tables;

    /// Sums of the right sizes for `simulation`, all zero.
    explicit AdjointSums(const Simulation& simulation);
    /// How many of `parameters` each replicate has.
    static std::size_t width(const Simulation& simulation);
    /// How many adjoints of a table each replicate has.
    static std::size_t cells(const ir::Table& table) { return table.size() / ir::band_rows; }
    /// The memory of those sums.
    static std::size_t bytes(const Simulation& simulation);
};

/// The derivatives of `table` along at most `ir::most_tangents`, from one replicate's adjoints.
/// `thetas` is empty unless the last tangent is time's.
std::array<double, ir::most_tangents> derivatives_along(std::span<const ir::SharedTable> tangents,
                                                        const ir::Table& table,
                                                        std::span<const ir::BandTheta> thetas,
                                                        const std::int64_t* cells);

/// The numbers that one path of an adjoint kernel puts on its tape.
std::size_t tape_length(const Simulation& simulation);

/// Sums of one trade's path values.
struct Accumulator {
    std::array<double, replicates> sums{};
    /// Σ|value| and Σvalue² over all replicates: they tell how many paths matter.
    double magnitudes = 0;
    double squares = 0;
};

/// Called on the caller's thread, with the share of the work that is done.
using OnProgress = std::function<void(double)>;

class RowStore;

/// Runs kernels. A trade's accumulator depends, to the bit, on its simulation, own parameters,
/// paths and seed alone: never on threads, on the other jobs or on the trades that share its job.
class Device {
public:
    Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    virtual ~Device() = default;

    /// "cpu" or "gpu".
    [[nodiscard]] virtual std::string kind() const = 0;
    [[nodiscard]] virtual std::string description() const = 0;

    /// A hint that the device will run this simulation, so that it can compile many kernels at
    /// once. Returns whether its kernel is one more to compile.
    virtual bool expect(const Simulation& /*simulation*/) { return false; }

    /// One accumulator for each trade of each job, in order. Throws `MachineError`.
    virtual std::vector<Accumulator> run(std::span<const Job> jobs, std::uint64_t seed,
                                         const OnProgress& on_progress) = 0;

    /// Simulates each training and fits its rule, as engine/device/regression.hpp says.
    virtual std::vector<Rule> train(std::span<const Training> trainings, std::uint64_t seed) = 0;

    /// Simulates as `train` does but fits nothing, and copies each one's `Training::outputs` to its
    /// place in `outputs`. By default it throws `MachineError`.
    virtual void trace(std::span<const Training> trainings, std::uint64_t seed,
                       std::span<float* const> outputs);

    /// As `trace`, but into new memory of the device itself, which has just the first `paths` of
    /// each output with no gaps. They are all written on return.
    virtual Resident trace_in_place(const Training& training, std::size_t paths,
                                    std::uint64_t seed);

    /// Runs jobs of adjoint kernels, which have no `trades`. Memory does not grow with the paths.
    virtual std::vector<AdjointSums> differentiate(std::span<const Job> jobs,
                                                   std::uint64_t seed) = 0;

    /// Does what it can of `differentiate` on the host, and returns the rest, to be called once.
    /// Unlike any other call, it may be made while another thread uses the device.
    using ReadyAdjoints = std::function<std::vector<AdjointSums>()>;
    virtual ReadyAdjoints get_ready(std::span<const Job> jobs, std::uint64_t seed) {
        return [=, this] { return differentiate(jobs, seed); };
    }

    /// Fits these leverages, as the other calls do for those that they need. By default the calling
    /// thread does it.
    virtual void fit(std::span<const ir::Leverage* const> leverages);

    /// Sets each problem's readings, which it has room for. By default the calling thread does it.
    virtual void solve(std::span<pde::Problem* const> problems);

    /// Simulates a Gaussian market, and measures netting sets on it. By default it throws
    /// `MachineError`.
    virtual gaussian::Results net(const gaussian::Program& program, std::uint64_t seed);

    /// For work on rows of so many paths, a multiple of 4,096. It must not outlive the device. By
    /// default it throws `MachineError`.
    virtual std::unique_ptr<RowStore> open_rows(std::size_t paths, std::uint64_t seed);
};

}  // namespace ulam
