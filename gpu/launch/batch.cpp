#include "gpu/launch/batch.hpp"

#include <algorithm>
#include <utility>

#include "engine/device/regression.hpp"
#include "gpu/launch/batch_builder.hpp"

namespace ulam::gpu {
namespace {

/// The bytes of a training batch's workspace, unless one training alone needs more.
constexpr std::size_t most_training_workspace = std::size_t{1} << 30;

/// The card waits for the first batch to be packed, so that one is small.
constexpr std::size_t first_batch_jobs = 2048;
constexpr std::size_t most_batch_jobs = 32'768;

/// Blocks that are enough to fill a large card.
constexpr std::size_t blocks_of_a_card = 1024;
/// Trades that take about as long to settle as their paths do to simulate.
constexpr std::size_t fewest_settled = 32;

/// A warp settles its trades one after another. On a card that is mostly idle, it is quicker to
/// simulate the same paths so many times over, each for a share of the trades.
std::size_t free_repeats(std::span<const Job> jobs) {
    std::size_t blocks = 0;
    for (const Job& job : jobs.first(std::min(jobs.size(), blocks_of_a_card)))
        blocks += cut(job).chunks * blocks_per_chunk;
    return std::max<std::size_t>(blocks_of_a_card / std::max<std::size_t>(blocks, 1), 1);
}

std::size_t rule_bytes(const Training& training) {
    return sizeof(float) * training.decisions * training.layout().lanes();
}

std::size_t sums_bytes(const Training& training) {
    const int width = regression::Columns{training.layout().terms}.width();
    return sizeof(double) * fit_parts * width * (width + 1) / 2;
}

std::size_t workspace_bytes(const Training& training) {
    return rule_bytes(training) + sums_bytes(training) + sizeof(double) * training.all_paths() +
           sizeof(float) * training.outputs();
}

/// `records` have one number of regressors. The longest go first, so that each round's launch
/// covers just those that still have a decision to fit.
void add_fits(int regressors, std::vector<FitRecord> records, BatchBuilder& builder,
              std::vector<TrainingBatch::Fit>& fits) {
    std::stable_sort(records.begin(), records.end(), [](const FitRecord& a, const FitRecord& b) {
        return a.decisions > b.decisions;
    });
    const unsigned offset = builder.packer.append(records);
    int parts = 1;
    for (const FitRecord& record : records)
        parts = std::clamp(record.paths / fit_tile, parts, fit_parts);
    const auto add = [&](FitPhase phase, int blocks_each, int round) {
        fits.push_back({regressors,
                        {phase, offset, blocks_each, round},
                        static_cast<unsigned>(records.size() * blocks_each)});
    };
    add(FitPhase::standardise, records.front().decisions * (regressors + 1), 0);
    for (int round = 0; !records.empty(); ++round) {
        add(FitPhase::accumulate, parts, round);
        add(FitPhase::solve, 1, round);
        while (!records.empty() && records.back().decisions == round + 1) records.pop_back();
    }
}

TrainingBatch make_training_batch(std::span<const Training> trainings, std::uint64_t seed) {
    TrainingBatch result;
    for (const Training& training : trainings) result.rule_bytes += rule_bytes(training);
    result.workspace_bytes = result.rule_bytes;
    const auto take = [&](std::size_t bytes) {
        constexpr std::size_t line = 256;
        const std::size_t offset = (result.workspace_bytes + line - 1) / line * line;
        result.workspace_bytes = offset + bytes;
        return offset;
    };
    BatchBuilder builder;
    std::map<int, std::vector<FitRecord>> by_regressors;
    std::size_t rule = 0;
    for (const Training& training : trainings) {
        const Job job = {training.simulation, {Purpose::training, 0, training.paths}, {}};
        JobRecord record = cut(job);
        record.outputs = take(sizeof(float) * training.outputs());
        builder.add(job, record, {});
        by_regressors[training.layout().regressors].push_back(
            {record.outputs, take(sizeof(double) * training.all_paths()),
             take(sums_bytes(training)), rule, static_cast<int>(training.all_paths()),
             training.decisions, training.hedge_stiffness});
        rule += rule_bytes(training);
    }
    for (auto& [regressors, records] : by_regressors) {
        add_fits(regressors, std::move(records), builder, result.fits);
    }
    result.batch = std::move(builder).finish(seed);
    return result;
}

}  // namespace

void for_each_batch(std::span<const Job> jobs, std::uint64_t seed, std::vector<char>& memory,
                    const std::function<void(const LaunchBatch&)>& run) {
    std::size_t most_jobs = first_batch_jobs;
    BatchBuilder builder(std::move(memory), most_jobs);
    const auto run_batch = [&] {
        LaunchBatch batch = std::move(builder).finish(seed);
        run(batch);
        most_jobs = std::min(8 * most_jobs, most_batch_jobs);
        builder = BatchBuilder(std::move(batch.data), most_jobs);
    };
    const std::size_t repeats = free_repeats(jobs);
    for (const Job& job : jobs) {
        const JobRecord record = cut(job);
        const std::size_t share = std::max((job.trades.size() - 1) / repeats + 1, fewest_settled);
        for (std::span<const double* const> rest = job.trades; !rest.empty();) {
            if (builder.room(record) == 0) run_batch();
            const std::size_t taken = std::min({rest.size(), share, builder.room(record)});
            builder.add(job, record, rest.first(taken));
            rest = rest.subspan(taken);
        }
    }
    if (!jobs.empty()) run_batch();
    memory = std::move(builder.packer).finish();
}

std::vector<Rule> train_in_batches(std::span<const Training> trainings, std::uint64_t seed,
                                   const std::function<void(const TrainingBatch&, float*)>& run) {
    std::vector<Rule> rules;
    while (!trainings.empty()) {
        std::size_t count = 0;
        for (std::size_t bytes = 0; count < trainings.size(); ++count) {
            bytes += workspace_bytes(trainings[count]);
            if (count > 0 && bytes > most_training_workspace) break;
        }
        const TrainingBatch batch = make_training_batch(trainings.first(count), seed);
        std::vector<float> numbers(batch.rule_bytes / sizeof(float));
        run(batch, numbers.data());
        const float* next = numbers.data();
        for (const Training& training : trainings.first(count)) {
            next += rules.emplace_back(next, next + rule_bytes(training) / sizeof(float)).size();
        }
        trainings = trainings.subspan(count);
    }
    return rules;
}

}  // namespace ulam::gpu
