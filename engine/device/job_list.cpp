#include "engine/device/job_list.hpp"

#include <algorithm>
#include <bit>

#include "models/base/hash.hpp"

namespace ulam {

std::uint64_t simulation_hash(const Simulation& simulation) {
    std::uint64_t result = mix(simulation.steps, simulation.runs.size());
    for (const std::uint32_t stream : simulation.streams) result = mix(result, stream);
    const auto add = [&](double number) {
        result = mix(result, std::bit_cast<std::uint64_t>(number));
    };
    for (const double number : simulation.shared) add(number);
    // Simulations that differ in any segment nearly always do in the first and the last ones too.
    constexpr std::size_t at_each_end = 48;
    const std::size_t count = simulation.segments.size();
    for (std::size_t i = 0; i < count; ++i) {
        if (i == at_each_end && count > 2 * at_each_end) i = count - at_each_end;
        add(simulation.segments[i]);
    }
    for (const ir::SharedTable& table : simulation.tables)
        result = mix(result, std::hash<ir::SharedTable>()(table));
    return result;
}

void JobList::add(const Simulation& simulation, std::optional<std::uint64_t> hash,
                  const PathRange& paths, const double* own) {
    std::size_t place = jobs_.size();
    if (hash) {
        const auto [first, last] = by_hash_.equal_range(*hash);
        const auto same = std::find_if(first, last, [&](const auto& candidate) {
            const Job& job = jobs_[candidate.second];
            return job.paths == paths && *job.simulation == simulation;
        });
        place = (same == last ? by_hash_.emplace(*hash, place) : same)->second;
    }
    if (place == jobs_.size()) jobs_.push_back({&simulation, paths, {}});
    jobs_[place].trades.push_back(own);
    job_of_.push_back(place);
}

void JobList::add_to_last(const double* own) {
    const std::size_t place = job_of_.back();
    jobs_[place].trades.push_back(own);
    job_of_.push_back(place);
}

double JobList::path_steps() const {
    double sum = 0;
    for (const Job& job : jobs_) sum += job.path_steps();
    return sum;
}

std::vector<Accumulator> JobList::run(Device& device, std::uint64_t seed,
                                      const OnProgress& on_progress) const {
    if (jobs_.empty()) return {};
    std::vector<Accumulator> by_job = device.run(jobs_, seed, on_progress);
    if (std::is_sorted(job_of_.begin(), job_of_.end())) return by_job;
    std::vector<std::size_t> next = {0};
    for (const Job& job : jobs_) next.push_back(next.back() + job.trades.size());
    std::vector<Accumulator> accumulators;
    accumulators.reserve(by_job.size());
    for (const std::size_t job : job_of_) accumulators.push_back(by_job[next[job]++]);
    return accumulators;
}

}  // namespace ulam
