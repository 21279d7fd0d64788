#include "gpu/wave.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "engine/random/bridge.hpp"

namespace ulam::gpu {
namespace {

constexpr unsigned warp_size = 32;
/// Enough that one trade alone fills the largest cards several times over.
constexpr unsigned most_chunks = 1024;
/// Steps of each thread that outweigh finding its job and adding up its sums.
constexpr int least_thread_steps = 64;
constexpr std::size_t most_partials = (std::size_t{256} << 20) / sizeof(Partial);
constexpr std::size_t most_data = std::size_t{64} << 20;
/// Under a second on a large card, so that progress shows.
constexpr double most_path_steps = 2e11;

/// Chunks and tiles fix the order of additions, so they depend on the paths and steps alone.
JobRecord cut(const Job& job) {
    const Kernel& kernel = *job.simulation->kernel;
    const int work = std::max(job.simulation->steps, 1) * kernel.factors;
    const int per_thread =
        std::clamp(least_thread_steps / work, 1, most_paths_per_thread(kernel.carried));
    const unsigned tile = per_thread * warp_size;
    const unsigned tiles = (job.paths.count + tile - 1) / tile;
    const unsigned chunk_tiles = std::max<unsigned>(least_thread_steps / work / per_thread,
                                                    (tiles + most_chunks - 1) / most_chunks);
    JobRecord record{};
    record.purpose = job.paths.purpose;
    record.first_path = job.paths.first;
    record.paths = job.paths.count;
    record.chunk_paths = chunk_tiles * tile;
    record.chunks = (tiles + chunk_tiles - 1) / chunk_tiles;
    record.paths_per_thread = per_thread;
    return record;
}

class WaveBuilder {
public:
    /// How many more of the job's trades fit.
    [[nodiscard]] std::size_t room(const JobRecord& record) const {
        if (wave_.data.size() > most_data || wave_.path_steps > most_path_steps) return 0;
        return (most_partials - wave_.partials) / (record.chunks * replicates);
    }

    void add(const Job& job, JobRecord record, std::span<const double* const> trades) {
        const Simulation& simulation = *job.simulation;
        Group& group = groups_[simulation.kernel];
        record.first_block = group.blocks;
        record.run_count = static_cast<int>(simulation.runs.size());
        record.points = static_cast<int>(simulation.splits.size()) + 1;
        record.trades = static_cast<unsigned>(trades.size());
        record.first_partial = static_cast<unsigned>(wave_.partials);
        record.runs = append(simulation.runs);
        record.streams = append(simulation.streams);
        if (simulation.kernel->precision == Precision::mixed) {
            append_numbers<float>(simulation, trades, record);
        } else {
            append_numbers<double>(simulation, trades, record);
        }
        for (const Run& run : simulation.runs) {
            group.longest_segment = std::max(group.longest_segment, run.segment_steps);
        }
        group.jobs.push_back(record);
        group.blocks += record.chunks * blocks_per_chunk;
        for (std::size_t i = 0; i < trades.size(); ++i) {
            trades_.push_back({static_cast<unsigned>(wave_.partials), record.chunks});
            wave_.partials += record.chunks * replicates;
        }
        wave_.path_steps += job.path_steps();
    }

    Wave finish(std::uint64_t seed) && {
        for (const auto& [kernel, group] : groups_) {
            const unsigned fills = kernel->precision == Precision::mixed
                                       ? append_fills<float>(group.longest_segment)
                                       : append_fills<double>(group.longest_segment);
            const Launch arguments = {philox_keys(seed), append(group.jobs),
                                      static_cast<unsigned>(group.jobs.size()), fills};
            wave_.launches.push_back({kernel, arguments, group.blocks});
        }
        wave_.trade_records = append(trades_);
        wave_.trades = trades_.size();
        return std::move(wave_);
    }

private:
    struct Group {
        std::vector<JobRecord> jobs;
        unsigned blocks = 0;
        int longest_segment = 0;
    };

    /// Starts a table, aligned for any of them, and returns its offset.
    unsigned begin_table() {
        wave_.data.resize((wave_.data.size() + 15) / 16 * 16);
        return static_cast<unsigned>(wave_.data.size());
    }

    template <class T>
    void push(const T* items, std::size_t count) {
        const auto* bytes = reinterpret_cast<const char*>(items);
        wave_.data.insert(wave_.data.end(), bytes, bytes + count * sizeof(T));
    }

    template <class T>
    unsigned append(const std::vector<T>& items) {
        const unsigned offset = begin_table();
        push(items.data(), items.size());
        return offset;
    }

    template <class Real>
    void push_rounded(const double* numbers, std::size_t count) {
        std::size_t at = wave_.data.size();
        wave_.data.resize(at + count * sizeof(Real));
        for (std::size_t i = 0; i < count; ++i, at += sizeof(Real)) {
            const auto rounded = static_cast<Real>(numbers[i]);
            std::memcpy(&wave_.data[at], &rounded, sizeof rounded);
        }
    }

    template <class Real>
    void append_numbers(const Simulation& simulation, std::span<const double* const> trades,
                        JobRecord& record) {
        record.splits = begin_table();
        for (const Split& split : simulation.splits) {
            const SplitRecord<Real> rounded = {split.left, split.right, static_cast<Real>(split.c),
                                               static_cast<Real>(split.s)};
            push(&rounded, 1);
        }
        record.shared = begin_table();
        push_rounded<Real>(simulation.shared.data(), simulation.shared.size());
        record.stretches = begin_table();
        push_rounded<Real>(simulation.stretches.data(), simulation.stretches.size());
        record.own = begin_table();
        for (const double* own : trades)
            push_rounded<Real>(own, simulation.kernel->prepare.own.lanes);
    }

    template <class Real>
    unsigned append_fills(int longest_segment) {
        std::vector<FillRecord<Real>> fills;
        for (int left = 0; left <= longest_segment; ++left) {
            const Fill fill = fill_weights(left);
            fills.push_back({static_cast<Real>(fill.spread), static_cast<Real>(fill.pull)});
        }
        return append(fills);
    }

    Wave wave_;
    std::map<std::shared_ptr<const Kernel>, Group> groups_;
    std::vector<TradeRecord> trades_;
};

}  // namespace

void for_each_wave(std::span<const Job> jobs, std::uint64_t seed,
                   const std::function<void(const Wave&)>& run) {
    WaveBuilder builder;
    for (const Job& job : jobs) {
        const JobRecord record = cut(job);
        for (std::span<const double* const> rest = job.trades; !rest.empty();) {
            if (builder.room(record) == 0) run(std::exchange(builder, {}).finish(seed));
            const std::size_t taken = std::min(rest.size(), builder.room(record));
            builder.add(job, record, rest.first(taken));
            rest = rest.subspan(taken);
        }
    }
    if (!jobs.empty()) run(std::move(builder).finish(seed));
}

}  // namespace ulam::gpu
