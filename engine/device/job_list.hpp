#pragma once

#include <optional>
#include <unordered_map>

#include "engine/device/device.hpp"

namespace ulam {

/// A hash that is equal for equal simulations.
std::uint64_t simulation_hash(const Simulation& simulation);

/// Gathers what is to be settled into jobs, so that equal paths are simulated once.
class JobList {
public:
    /// `simulation` and `own` must outlive the list. Without a `hash`, the paths are not shared.
    void add(const Simulation& simulation, std::optional<std::uint64_t> hash,
             const PathRange& paths, const double* own);
    /// As `add`, on the paths of the last call.
    void add_to_last(const double* own);

    [[nodiscard]] bool empty() const { return jobs_.empty(); }
    /// The accumulators that `run` will give.
    [[nodiscard]] std::size_t size() const { return job_of_.size(); }
    [[nodiscard]] double path_steps() const;
    /// An accumulator for each call of `add`, in order.
    std::vector<Accumulator> run(Device& device, std::uint64_t seed,
                                 const OnProgress& on_progress = nullptr) const;

private:
    std::vector<Job> jobs_;
    /// The job that each call of `add` went to.
    std::vector<std::size_t> job_of_;
    std::unordered_multimap<std::uint64_t, std::size_t> by_hash_;
};

}  // namespace ulam
