#include "api/engine.hpp"

#include <algorithm>
#include <cmath>

#include "engine/cpu/cpu_device.hpp"
#include "engine/exact/exact_price.hpp"
#include "engine/parallel.hpp"
#include "engine/profile.hpp"
#include "engine/stopwatch.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/inventory.hpp"
#include "models/market_index.hpp"

namespace ulam {
namespace {

/// What starting CUDA costs, and what one round trip costs once it has started.
constexpr double cold_gpu_seconds = 0.8;
constexpr double warm_gpu_seconds = 2e-4;
/// Normals a second on one core, with the steps that use them.
constexpr double core_rate = 5e8;

/// What a trade typically needs for the default tolerance. One step suits Sobol points well.
double guess_paths(const Plan& plan, const Settings& settings) {
    if (settings.paths) return static_cast<double>(*settings.paths);
    const Tolerance& tolerance = settings.tolerance;
    const double typical_price = 0.08 * plan.size;
    const double tighter =
        Tolerance().value * (tolerance.relative ? 1 : typical_price) / tolerance.value;
    const bool easy = plan.simulation.kernel->sampling == Sampling::sobol;
    const double usual = settings.rng == Rng::philox ? 0x1p22 : 0x1p20;
    return std::min(easy ? 0x1p16 * tighter : usual * tighter * tighter,
                    static_cast<double>(settings.max_paths));
}

}  // namespace

double guess_core_seconds(std::span<const Trade> trades, const Market& market,
                          const Settings& settings, Planner& planner) {
    const MarketIndex index(market);
    const std::size_t samples = std::min<std::size_t>(trades.size(), 257);
    double normals = 0;
    for (std::size_t i = 0; i < samples; ++i) {
        const Trade& trade = trades[i * trades.size() / samples];
        try {
            const Position position = index.resolve(trade);
            if (settings.exact && has_exact_method(position)) continue;
            const Plan plan = planner.plan(position, settings);
            // Starting and settling a path costs about as much as a step.
            // Training costs about ten steps a path and date, and the dual bound dwarfs the rest.
            const double training = !plan.exercise ? 0
                                    : settings.upper_bound
                                        ? 0x1p26
                                        : 10.0 * replicates * plan.exercise->paths;
            const auto assets = static_cast<double>(underlying_names(trade.terms).size());
            const double sweeps = settings.greeks == Greeks::none    ? 1
                                  : settings.greeks == Greeks::first ? 4
                                                                     : 4 + 6 * assets;
            normals += (sweeps * guess_paths(plan, settings) + training) *
                       (plan.simulation.steps + 1) * plan.simulation.kernel->factors *
                       static_cast<double>(trades.size()) / static_cast<double>(samples);
        } catch (const FieldError&) {
            // It costs nothing, and pricing reports it.
        }
    }
    return normals / core_rate * (settings.precision == Precision::full ? 4 : 1);
}

Engine::Engine(DeviceChoice choice, unsigned threads)
    : choice_(choice), threads_(thread_count(threads)) {}

Engine::Engine(std::unique_ptr<Device> device, unsigned threads)
    : choice_{DeviceChoice::Kind::cpu}, threads_(thread_count(threads)), cpu_(std::move(device)) {}

Device& Engine::cpu() {
    if (!cpu_) cpu_ = make_cpu_device(threads_);
    return *cpu_;
}

Device& Engine::gpu() {
    try {
        if (!gpu_) gpu_ = make_gpu_device(choice_.ordinal, threads_);
    } catch (const MachineError& error) {
        throw MachineError(std::string("no usable GPU: ") + error.what());
    }
    return *gpu_;
}

Device& Engine::choose(const Guess& core_seconds, std::string& reason) {
    if (choice_.kind == DeviceChoice::Kind::cpu) return cpu();
    if (choice_.kind == DeviceChoice::Kind::gpu) return gpu();
    try {
        const double on_cpu = core_seconds(planner_) / threads_;
        if (gpu::has_driver() && on_cpu < (gpu_ ? warm_gpu_seconds : cold_gpu_seconds)) {
            reason = "chose the CPU: this job is too small to repay starting a GPU";
            return cpu();
        }
        reason = "chose the GPU: this job is large enough to repay starting it";
        return gpu();
    } catch (const MachineError& error) {
        reason = std::string("fell back to the CPU: ") + error.what();
        return cpu();
    }
}

RunInfo Engine::run(const Guess& core_seconds, const std::function<void(const Workshop&)>& job,
                    const OnProgress& on_progress) {
    const Stopwatch stopwatch;
    const InPhase working(Phase::host);
    std::string reason;
    Device& device = choose(core_seconds, reason);
    job({planner_, device, threads_, on_progress});
    return {device.kind(), device.description(), reason, stopwatch.seconds()};
}

PricedBook Engine::price(std::span<const Trade> trades, const Market& market,
                         const Settings& settings, const OnProgress& on_progress) {
    check(settings);
    PricedBook priced;
    priced.run =
        run([&](Planner& planner) { return guess_core_seconds(trades, market, settings, planner); },
            [&](const Workshop& workshop) {
                priced.valuation = price_book(trades, market, settings, workshop);
            },
            on_progress);
    return priced;
}

}  // namespace ulam
