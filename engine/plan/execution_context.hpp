#pragma once

#include "engine/device/device.hpp"
#include "engine/plan/plan.hpp"

namespace ulam {

class WorkerGroup;

/// What a job runs with: the compiled kernels, a device and the host's threads.
struct ExecutionContext {
    Planner& planner;
    Device& device;
    /// The host's threads, for planning.
    unsigned threads = 1;
    OnProgress on_progress = nullptr;
    /// The devices that share the job, or null.
    WorkerGroup* workers = nullptr;

    /// Whether the host has threads to spare while the device works.
    [[nodiscard]] bool works_beside_device() const { return threads > 1 && device.kind() == "gpu"; }
    /// Whether the rows of tables are made in the host's memory. A GPU makes its own.
    [[nodiscard]] bool has_host_rows() const { return device.kind() != "gpu"; }

    [[nodiscard]] ExecutionContext reporting_to(OnProgress other) const {
        return {planner, device, threads, std::move(other), workers};
    }
};

}  // namespace ulam
