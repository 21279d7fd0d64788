#include "gpu/launch/adjoint_batch.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>
#include <utility>

#include "gpu/launch/batch_builder.hpp"

namespace ulam::gpu {
namespace {

constexpr std::size_t most_workspace = std::size_t{1} << 30;
/// The most sums by chunk that one job may have, for each replicate.
constexpr std::size_t most_chunk_sums = std::size_t{1} << 17;
constexpr std::size_t block_threads = warps_per_block * 32;
/// A warp packs the active paths of several tiles, unless their tapes are longer than this.
constexpr std::size_t longest_packed_tape = 4096;
constexpr unsigned packed_tiles = 4;

std::size_t tangents_on_path(const Simulation& simulation) {
    return simulation.kernel->reverse.value().table_tangents;
}

/// The sums of each replicate, as `JobRecord::width` has them.
std::size_t card_width(const Simulation& simulation) {
    return AdjointSums::width(simulation) + simulation.tables.size() * tangents_on_path(simulation);
}

JobRecord cut_adjoint(const Job& job) {
    const std::size_t width = card_width(*job.simulation);
    // A chunk has enough tiles to pack, where that leaves enough chunks to fill a card.
    const std::size_t wanted = std::clamp<std::size_t>(job.paths.count / 256, 16, 256);
    JobRecord record = cut(job, std::clamp<std::size_t>(most_chunk_sums / width, 1, wanted));
    record.tape_length = static_cast<unsigned>(tape_length(*job.simulation));
    record.kept_tiles = record.tape_length > longest_packed_tape ? 1 : packed_tiles;
    record.parameter_sums = static_cast<unsigned>(AdjointSums::width(*job.simulation));
    record.width = static_cast<unsigned>(width);
    return record;
}

std::size_t chunk_bytes(const JobRecord& record) {
    return sizeof(double) * replicates * record.chunks * record.width;
}

/// The bytes of the card that a job's sums take, and those of its tables that are not yet `made`.
std::size_t card_bytes(const Job& job, std::unordered_set<const ir::Table*>& made) {
    const Simulation& simulation = *job.simulation;
    std::size_t bytes =
        chunk_bytes(cut_adjoint(job)) + sizeof(double) * replicates * card_width(simulation);
    for (std::size_t i = 0; i < simulation.tables.size(); ++i) {
        // A table's rows are the size of eight replicates' adjoints.
        const std::size_t cells = AdjointSums::cells(*simulation.tables[i]);
        if (made.insert(simulation.tables[i].get()).second)
            bytes += 8 * cells * sizeof(std::int64_t);
        if (!simulation.tangents[i].wants_any()) continue;
        const std::size_t weights = tangents_on_path(simulation);
        bytes +=
            cells * (weights > 0 ? weights * sizeof(float) : replicates * sizeof(std::int64_t));
    }
    return bytes;
}

TangentsRecord tangents_of(const ir::Table& table, const TableTangents& wanted, Packer& packer) {
    const auto record_of = [&](const ir::Table& one) {
        return TableRecord{packer.append_once(one.spans), packer.append_once(one.columns),
                           packer.append_leverage(one), one.leverage_step};
    };
    TangentsRecord record = {record_of(table),
                             {},
                             0,
                             static_cast<int>(table.spans.size()),
                             wanted.thetas.empty() ? 0 : packer.append(wanted.thetas)};
    for (const ir::SharedTable& tangent : wanted.tangents)
        record.tangents[record.tangent_count++] = record_of(*tangent);
    return record;
}

/// Returns the end of the job's `numbers`.
const double* unpack_sums(const Simulation& simulation, const double* numbers, AdjointSums& sums) {
    const std::size_t width = AdjointSums::width(simulation);
    const std::size_t on_path = tangents_on_path(simulation);
    const double* pulled_back = numbers + replicates * card_width(simulation);
    std::copy_n(pulled_back, sums.tangents.size(), sums.tangents.begin());
    for (unsigned replicate = 0; replicate < replicates; ++replicate) {
        std::copy_n(numbers, width, &sums.parameters[replicate * width]);
        numbers += width;
        for (std::size_t table = 0; table < simulation.tables.size(); ++table, numbers += on_path)
            std::copy_n(numbers, on_path,
                        &sums.tangents[(table * replicates + replicate) * ir::most_tangents]);
    }
    return pulled_back + sums.tangents.size();
}

/// The workspace starts with each job's parameters and tangents, so that one copy fetches them.
std::size_t first_numbers(const AdjointWork& work) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < work.jobs.size(); ++i)
        count +=
            replicates * card_width(*work.jobs[i]->simulation) + work.results[i]->tangents.size();
    return count;
}

/// Fetches the tables' adjoints into the results, and the `first_numbers` into `numbers`.
void fetch_work(const AdjointWork& work, const Fetch& fetch, std::vector<double>& numbers) {
    if (work.jobs.empty()) return;
    numbers.resize(std::max(numbers.size(), first_numbers(work)));
    fetch(numbers.data(), 0, first_numbers(work) * sizeof(double));
    auto offset = work.tables.begin();
    for (AdjointSums* sums : work.results) {
        for (auto& table : sums->tables) {
            if (!table.empty()) fetch(table.data(), *offset, table.size() * sizeof(std::int64_t));
            ++offset;
        }
    }
}

void unpack_work(const AdjointWork& work, const double* numbers) {
    for (std::size_t i = 0; i < work.jobs.size(); ++i)
        numbers = unpack_sums(*work.jobs[i]->simulation, numbers, *work.results[i]);
}

AdjointBatch make_batch(AdjointWork& work, std::uint64_t seed, unsigned resident_blocks,
                        std::size_t most_tape_bytes, std::vector<char> memory) {
    AdjointBatch result;
    result.workspace_bytes = first_numbers(work) * sizeof(double);
    const auto take = [&](std::size_t bytes) {
        // A cell's weights are read in one load.
        constexpr std::size_t alignment = 16;
        const std::size_t first = (result.workspace_bytes + alignment - 1) / alignment * alignment;
        result.workspace_bytes = first + bytes;
        return first;
    };
    BatchBuilder builder(std::move(memory));
    std::vector<FoldRecord> folds;
    std::vector<PullBackRecord> pull_backs;
    std::vector<WeightsRecord> weighings;
    std::map<const Kernel*, std::size_t> tape_lengths;
    std::size_t fetched = 0;
    for (const Job* job : work.jobs) {
        const Simulation& simulation = *job->simulation;
        JobRecord record = cut_adjoint(*job);
        record.outputs = take(chunk_bytes(record));
        folds.push_back({record.outputs, fetched, record.chunks, replicates * record.width});
        fetched += sizeof(double) * replicates * record.width;
        std::vector<TableSums> table_sums(simulation.tables.size());
        for (std::size_t i = 0; i < table_sums.size(); ++i) {
            const TableTangents& wanted = simulation.tangents[i];
            const ir::Table& table = *simulation.tables[i];
            const std::size_t cells = AdjointSums::cells(table);
            if (const std::size_t width = tangents_on_path(simulation);
                width > 0 && wanted.wants_any()) {
                if (wanted.wants_cells || wanted.tangents.size() > width)
                    throw std::logic_error("more is wanted of a table than its kernel gives");
                table_sums[i] = {take(cells * width * sizeof(float)), 0};
                weighings.push_back({tangents_of(table, wanted, builder.packer),
                                     table_sums[i].first, static_cast<int>(width)});
            } else if (wanted.wants_any()) {
                table_sums[i] = {take(replicates * cells * sizeof(std::int64_t)),
                                 cells * sizeof(std::int64_t)};
                if (!wanted.tangents.empty())
                    pull_backs.push_back(
                        {tangents_of(table, wanted, builder.packer), table_sums[i], fetched});
            }
            work.tables.push_back(table_sums[i].first);
            fetched += sizeof(double) * replicates * ir::most_tangents;
        }
        record.table_sums = builder.packer.append(table_sums);
        builder.add(*job, record, {});
        const Kernel& kernel = *simulation.kernel;
        const int kept =
            kept_numbers(kernel.reverse->first_segment_sum, kernel.sampling, kernel.factors);
        std::size_t& length = tape_lengths[&kernel];
        length = std::max<std::size_t>(length, record.kept_tiles * (record.tape_length + kept));
    }
    result.fold_records = builder.packer.append(folds);
    result.jobs = static_cast<unsigned>(work.jobs.size());
    result.pull_back_records = builder.packer.append(pull_backs);
    result.pull_backs = static_cast<unsigned>(pull_backs.size());
    result.weights_records = builder.packer.append(weighings);
    result.weighings = static_cast<unsigned>(weighings.size());
    result.batch = std::move(builder).finish(seed);
    for (const LaunchBatch::KernelLaunch& launch : result.batch.launches) {
        const std::size_t length = tape_lengths.at(launch.kernel.get());
        const std::size_t number =
            launch.kernel->precision == Precision::mixed ? sizeof(float) : sizeof(double);
        const std::size_t block_bytes = std::max<std::size_t>(length, 1) * number * block_threads;
        const auto blocks = static_cast<unsigned>(std::clamp<std::size_t>(
            most_tape_bytes / block_bytes, 1, std::min(resident_blocks, launch.blocks)));
        result.tapes.push_back(
            {{take(sizeof(double)), static_cast<unsigned>(length), launch.blocks * warps_per_block},
             blocks});
        result.tape_bytes = std::max(result.tape_bytes, blocks * block_bytes);
    }
    return result;
}

}  // namespace

AdjointBatcher::AdjointBatcher(std::span<const Job> jobs, std::uint64_t seed,
                               unsigned resident_blocks, std::size_t most_tape_bytes,
                               Scratch memory)
    : scratch(std::move(memory)),
      jobs_(jobs),
      seed_(seed),
      resident_blocks_(resident_blocks),
      most_tape_bytes_(most_tape_bytes) {
    results_.reserve(jobs.size());
    for (const Job& job : jobs) {
        results_.emplace_back(*job.simulation);
        waiting_.push_back(&job);
    }
    // One launch of many jobs fills a card, where several launches of a few do not. Within it the
    // longest go first, so that none starts last.
    std::ranges::stable_sort(waiting_, {}, [](const Job* job) {
        return std::pair(job->simulation->kernel.get(), job->path_steps());
    });
    pack_next();
}

void AdjointBatcher::pack_next() {
    std::unordered_set<const ir::Table*> made;
    for (std::size_t bytes = 0; !waiting_.empty(); waiting_.pop_back()) {
        bytes += card_bytes(*waiting_.back(), made);
        if (!work_.jobs.empty() && bytes > most_workspace) break;
        work_.jobs.push_back(waiting_.back());
        work_.results.push_back(&results_[waiting_.back() - jobs_.data()]);
    }
    if (!work_.jobs.empty())
        batch_ =
            make_batch(work_, seed_, resident_blocks_, most_tape_bytes_, std::move(scratch.data));
}

std::vector<AdjointSums> AdjointBatcher::run(const std::function<void(const AdjointBatch&)>& start,
                                             const Fetch& fetch) {
    AdjointWork awaited;
    while (!work_.jobs.empty()) {
        fetch_work(awaited, fetch, scratch.sums);
        start(batch_);
        unpack_work(awaited, scratch.sums.data());
        scratch.data = std::move(batch_.batch.data);
        awaited = std::exchange(work_, {});
        pack_next();
    }
    fetch_work(awaited, fetch, scratch.sums);
    unpack_work(awaited, scratch.sums.data());
    return std::move(results_);
}

}  // namespace ulam::gpu
