#include "tools/bench/sides.hpp"

#include <fmt/format.h>

#include "engine/cpu/cpu_device.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/inventory.hpp"

namespace ulam::bench {

Sides::Sides(const DeviceChoice& device, unsigned threads, std::vector<std::string>& notes)
    : one_core({DeviceChoice::Kind::cpu}, 1), all_cores({DeviceChoice::Kind::cpu}, threads) {
    notes.push_back(fmt::format("CPU: {}.", make_cpu_device(threads)->description()));
    if (device.kind == DeviceChoice::Kind::cpu) {
        notes.emplace_back("GPU: not timed, as --device cpu asks.");
        return;
    }
    if (device.kind == DeviceChoice::Kind::automatic && !gpu::has_driver()) {
        notes.emplace_back("GPU: none on this machine.");
        return;
    }
    try {
        auto card = make_gpu_device(device.ordinal, threads);
        notes.push_back(fmt::format("GPU: {}.", card->description()));
        gpu = std::make_unique<Engine>(std::move(card), threads);
    } catch (const MachineError& error) {
        if (device.kind == DeviceChoice::Kind::gpu)
            throw MachineError(fmt::format("no usable GPU: {}", error.what()));
        notes.emplace_back("GPU: none that can be used; `ulam devices` says why.");
    }
}

}  // namespace ulam::bench
