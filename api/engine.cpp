#include "api/engine.hpp"

#include "engine/cpu/cpu_device.hpp"
#include "engine/parallel.hpp"
#include "engine/profile.hpp"
#include "engine/stopwatch.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/inventory.hpp"

namespace ulam {
namespace {

/// What starting and stopping CUDA costs, and what one round trip costs once it has started.
constexpr double cold_gpu_seconds = 0.4;
constexpr double warm_gpu_seconds = 2e-4;

}  // namespace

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

double Engine::crossover() const { return threads_ * (gpu_ ? warm_gpu_seconds : cold_gpu_seconds); }

Device& Engine::choose(const Guess& core_seconds, std::string& reason) {
    if (choice_.kind == DeviceChoice::Kind::cpu) return cpu();
    if (choice_.kind == DeviceChoice::Kind::gpu) return gpu();
    try {
        if (gpu::has_driver() && core_seconds(planner_) < crossover()) {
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
    priced.run = run(
        [&](Planner& planner) {
            return gauge_core_seconds(trades, market, settings, crossover(),
                                      {planner, cpu(), threads_});
        },
        [&](const Workshop& workshop) {
            priced.valuation = price_book(trades, market, settings, workshop);
        },
        on_progress);
    return priced;
}

}  // namespace ulam
