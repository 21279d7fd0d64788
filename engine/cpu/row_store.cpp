#include "engine/cpu/row_store.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>

#include "engine/cpu/interpreter.hpp"
#include "engine/cpu/row_tasks.hpp"
#include "engine/random/sobol.hpp"
#include "engine/runtime/flush_to_zero.hpp"
#include "engine/runtime/heartbeat.hpp"
#include "engine/runtime/parallel.hpp"
#include "engine/runtime/profile.hpp"

namespace ulam::cpu {
namespace {

/// The memory of all the threads' draws, unless one alone needs more.
constexpr std::size_t draw_bytes = std::size_t{1} << 30;

/// One replicate's paths from `first` on.
struct PathBlock {
    unsigned replicate;
    std::uint32_t first;
    int count;
};

struct alignas(64) Slot {
    float paths[slot_size];
};

/// Makes the draws of one block of paths at a time.
class Drawer {
public:
    Drawer(const rows::Draws& draws, const rows::DrawLayout& layout, const PhiloxKeys& keys,
           std::size_t paths)
        : draws_(draws), layout_(layout), keys_(keys), paths_(paths) {}

    /// Writes the layout's rows, each of `block_paths`.
    void draw(const PathBlock& block, float* made) {
        // Each stream has a slot for each of four steps.
        normals_.resize(4 * draws_.streams.size());
        const unsigned word = replicate_word(block.replicate, Purpose::training);
        const auto blend = [&](int step, int slot) {
            for (const rows::Blend& one : layout_.blends)
                rows::blend_on_cpu(one, layout_.weights.data(), normals_[slot].paths, 4 * slot_size,
                                   step, block.count, made);
        };
        const std::size_t streams = draws_.streams.size();
        for (int point = 0; point < layout_.points; ++point) {
            for (std::size_t i = 0; i < streams; ++i)
                simd_.sobol_normals(&sobol_tables()[(point * streams + i) * sobol_table_words],
                                    block.first, scramble_of(point, draws_.streams[i], word, keys_),
                                    block.count, normals_[4 * i].paths);
            blend(point - layout_.points, 0);
        }
        for (int step = 0; streams_at(step) > 0; step += 4) {
            const unsigned needed = streams_at(step);
            for (unsigned i = 0; i < needed; ++i) {
                if (i >= draws_.given_streams) {
                    simd_.philox_normals({step / 4U, draws_.streams[i], block.first, word}, keys_,
                                         block.count, normals_[4 * i].paths);
                    continue;
                }
                for (int k = 0; k < 4 && step + k < draws_.steps; ++k)
                    std::copy_n(draws_.given + ((step + k) * draws_.given_streams + i) * paths_ +
                                    block.replicate * (paths_ / replicates) + block.first,
                                block.count, normals_[4 * i + k].paths);
            }
            for (int k = 0; k < 4; ++k) blend(step + k, k);
        }
        for (const rows::Blend& one : layout_.blends) {
            for (int i = 0; i < rows::blend_motions && layout_.points > 0; ++i) {
                if (one.steps[i] > 0)
                    bridge(made + std::size_t{one.first_rows[i]} * block_paths, one.steps[i],
                           block.count);
            }
        }
    }

private:
    [[nodiscard]] unsigned streams_at(int step) const {
        unsigned needed = 0;
        for (const rows::Blend& one : layout_.blends) {
            if (std::ranges::max(one.steps) > step) needed = std::max(needed, one.end_stream);
        }
        return needed;
    }

    /// Makes a motion's normals pass through its skeleton, as `Bridge` says.
    void bridge(float* motion, int steps, int count) const {
        const auto point = [&](int i) { return motion + (i - layout_.points) * block_paths; };
        // Each split's fresh normal lies at the next point, which need not be its `right`.
        std::vector<Slot> skeleton(layout_.points);
        std::copy_n(point(0), count, skeleton[0].paths);
        for (int i = 1; const Split& split : draws_.bridge.splits) {
            const auto c = static_cast<float>(split.c);
            const auto s = static_cast<float>(split.s);
            simd_.transform(skeleton[split.left].paths, point(i++), skeleton[split.right].paths,
                            {c, s, s, -c}, count);
        }
        const std::vector<int>& knots = draws_.bridge.knots;
        for (int i = 0; i < layout_.points; ++i) {
            const int end = i + 1 < layout_.points ? knots[i + 1] : draws_.steps;
            float* mean = skeleton[i].paths;
            const auto scale = static_cast<float>(1 / std::sqrt(end - knots[i]));
            simd_.transform(mean, mean, mean, {scale, 0, scale, 0}, count);
            for (int step = knots[i]; step < std::min(end, steps); ++step) {
                const Fill fill = fill_weights(end - step);
                float* normal = motion + std::ptrdiff_t{step} * block_paths;
                simd_.transform(
                    mean, normal, normal,
                    {1, static_cast<float>(-fill.pull), 1, static_cast<float>(fill.spread)}, count);
            }
        }
    }

    const rows::Draws& draws_;
    const rows::DrawLayout& layout_;
    PhiloxKeys keys_;
    std::size_t paths_;
    Simd<float> simd_ = best_simd<float>();
    std::vector<Slot> normals_;
};

class HostRows final : public RowStore {
public:
    HostRows(std::size_t paths, std::uint64_t seed, unsigned threads, BytecodeOf bytecode_of)
        : RowStore(paths, seed), threads_(threads), bytecode_of_(std::move(bytecode_of)) {}

    [[nodiscard]] Room room() const override {
        return {std::size_t{1} << 30, std::size_t{3} << 29};
    }

    std::shared_ptr<std::byte> allocate(std::size_t bytes) override {
        constexpr std::align_val_t line{256};
        return {static_cast<std::byte*>(operator new(bytes, line)),
                [](std::byte* memory) { operator delete(memory, line); }};
    }
    void zero(void* to, std::size_t bytes) override { std::memset(to, 0, bytes); }
    void upload(void* to, const void* from, std::size_t bytes) override {
        std::memcpy(to, from, bytes);
    }
    void download(void* to, const void* from, std::size_t bytes) override {
        std::memcpy(to, from, bytes);
    }

    void trace(const rows::Draws& draws, std::span<const Traced> traces) override {
        const InPhase running(Phase::kernel);
        const TracedRows traced(draws, traces);
        std::vector<const Bytecode*> bytecodes;
        for (const Simulation& simulation : traced.simulations)
            bytecodes.push_back(&bytecode_of_(simulation.kernel));
        const std::size_t bytes = traced.layout.rows * block_paths * sizeof(float);
        const auto threads =
            static_cast<unsigned>(std::clamp<std::size_t>(draw_bytes / bytes, 1, threads_));
        if (drawn_bytes_ < threads * bytes) {
            drawn_.reset();
            drawn_ = allocate(drawn_bytes_ = threads * bytes);
        }
        const PhiloxKeys keys = philox_keys(seed_);
        struct alignas(128) Worker {
            Drawer drawer;
            Interpreter<float> floats;
            Interpreter<double> doubles;
        };
        std::vector workers(
            threads,
            Worker{{draws, traced.layout, keys, paths_}, {floats_, keys}, {doubles_, keys}});
        const auto each = static_cast<std::uint32_t>(paths_ / replicates);
        const std::uint32_t blocks = (each + block_paths - 1) / block_paths;
        parallel_for(replicates * blocks, threads, [&](std::size_t task, unsigned index) {
            [[maybe_unused]] const FlushToZero flush;
            const auto first = static_cast<std::uint32_t>(task % blocks * block_paths);
            const PathBlock block = {static_cast<unsigned>(task / blocks), first,
                                     std::min<int>(block_paths, static_cast<int>(each - first))};
            Worker& worker = workers[index];
            auto* const made = reinterpret_cast<float*>(drawn_.get() + index * bytes);
            worker.drawer.draw(block, made);
            for (std::size_t i = 0; i < traces.size(); ++i) {
                const Job job = {&traced.simulations[i], {}, {}};
                const auto write = [&](auto& interpreter) {
                    interpreter.load(job, *bytecodes[i]);
                    interpreter.write_given(made, block.count,
                                            traces[i].outputs + block.replicate * each + first,
                                            paths_);
                };
                if (job.simulation->kernel->precision == Precision::mixed) {
                    write(worker.floats);
                } else {
                    write(worker.doubles);
                }
            }
        });
    }

    void regress(std::span<const rows::Fit> fits) override {
        const InPhase running(Phase::kernel);
        parallel_for(fits.size(), threads_, [&](std::size_t i, unsigned) {
            [[maybe_unused]] const FlushToZero flush;
            for (int mark = fits[i].marks - 1; mark-- > 0; Heartbeat::beat())
                rows::fit_on_cpu(fits[i], mark, static_cast<unsigned>(paths_));
        });
    }

private:
    std::vector<double> run(const Tasks& tasks) override {
        const InPhase running(Phase::kernel);
        std::vector<double> results(tasks.results);
        const rows::Work work = {tasks.tasks.data(), tasks.items.data(), tasks.formulas.data(),
                                 results.data(), static_cast<unsigned>(paths_)};
        parallel_for(tasks.count, threads_, [&](std::size_t task, unsigned) {
            [[maybe_unused]] const FlushToZero flush;
            rows::do_task_on_cpu(tasks.stage, work, static_cast<unsigned>(task));
        });
        return results;
    }

    unsigned threads_;
    BytecodeOf bytecode_of_;
    Simd<float> floats_ = best_simd<float>();
    Simd<double> doubles_ = best_simd<double>();
    std::shared_ptr<std::byte> drawn_;
    std::size_t drawn_bytes_ = 0;
};

}  // namespace

std::unique_ptr<RowStore> make_row_store(std::size_t paths, std::uint64_t seed, unsigned threads,
                                         BytecodeOf bytecode_of) {
    return std::make_unique<HostRows>(paths, seed, threads, std::move(bytecode_of));
}

}  // namespace ulam::cpu
