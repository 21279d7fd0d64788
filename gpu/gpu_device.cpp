#include "gpu/gpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/parallel.hpp"
#include "engine/random/sobol.hpp"
#include "gpu/codegen.hpp"
#include "gpu/driver.hpp"
#include "gpu/nvrtc.hpp"
#include "gpu/wave.hpp"
#include "models/errors.hpp"

namespace ulam {
namespace {

using namespace gpu;

constexpr unsigned block_threads = warps_per_block * 32;
constexpr const char* tally_source = "#include \"gpu/kernels/tally.cuh\"\n";
static_assert(sizeof(Tally) == (replicates + 2) * sizeof(double));

Card usable_card(int ordinal) {
    const std::vector<Card> cards = find_cards();
    if (ordinal < 0 || ordinal >= std::ssize(cards)) {
        throw MachineError(fmt::format("there is no gpu:{}: this machine has {}, numbered from 0",
                                       ordinal, cards.size()));
    }
    if (driver_version() / 1000 < nvrtc_version() / 1000) {
        throw MachineError(
            fmt::format("the NVIDIA driver is for CUDA {}, and the toolkit is CUDA {}",
                        driver_version() / 1000, nvrtc_version() / 1000));
    }
    return cards[ordinal];
}

class GpuDevice final : public Device {
public:
    GpuDevice(int ordinal, unsigned threads, const std::filesystem::path& cache)
        : card_(usable_card(ordinal)),
          compiler_(card_.architecture),
          cache_(cache),
          threads_(thread_count(threads)),
          context_(ordinal) {}

    [[nodiscard]] std::string kind() const override { return "gpu"; }
    [[nodiscard]] std::string description() const override { return card_.name; }

    std::vector<Tally> run(std::span<const Job> jobs, std::uint64_t seed,
                           const OnProgress& on_progress) override {
        context_.make_current();
        load_kernels(jobs);
        double work = 0;
        for (const Job& job : jobs) work += job.path_steps();
        double done = 0;
        std::vector<Tally> tallies;
        for_each_wave(jobs, seed, [&](const Wave& wave) {
            tallies.resize(tallies.size() + wave.trades);
            run_wave(wave, std::span(tallies).last(wave.trades));
            done += wave.path_steps;
            if (on_progress) on_progress(std::min(done / work, 1.0));
        });
        return tallies;
    }

private:
    /// Compiles what is new, several at once. Shapes often come to the same source.
    void load_kernels(std::span<const Job> jobs) {
        for (const Job& job : jobs) {
            const auto& kernel = job.simulation->kernel;
            const Function*& function = by_kernel_[kernel];
            if (!function) function = &by_source_[generate_source(*kernel)];
            if (kernel->sampling != Sampling::philox && sobol_.bytes == 0) {
                context_.upload(sobol_, sobol_tables().data(), sobol_tables().size_bytes());
            }
        }
        std::vector<std::pair<const std::string*, Function*>> missing;
        for (auto& [source, function] : by_source_) {
            if (!function.handle) missing.emplace_back(&source, &function);
        }
        if (missing.empty()) return;

        const std::string fingerprint = compiler_.fingerprint() + "\n";
        std::vector<std::string> images(missing.size());
        parallel_for(missing.size(), threads_, [&](std::size_t i, unsigned) {
            const std::string& source = *missing[i].first;
            const std::optional<std::string> cached = cache_.find(fingerprint + source);
            images[i] = cached ? *cached : compiler_.compile(source).image;
            if (!cached) cache_.store(fingerprint + source, images[i]);
        });
        for (std::size_t i = 0; i < missing.size(); ++i) {
            Function* function = missing[i].second;
            *function = context_.load(images[i], function == tally_ ? "tally" : "simulate");
        }
    }

    void run_wave(const Wave& wave, std::span<Tally> out) {
        context_.upload(data_, wave.data.data(), wave.data.size());
        context_.reserve(partials_, wave.partials * sizeof(Partial));
        context_.reserve(tallies_, out.size_bytes());
        for (const Wave::KernelLaunch& launch : wave.launches) {
            context_.launch(
                *by_kernel_.at(launch.kernel), launch.blocks, block_threads,
                {&launch.arguments, &data_.address, &sobol_.address, &partials_.address});
        }
        const DevicePointer trades = data_.address + wave.trade_records;
        context_.launch(*tally_, static_cast<unsigned>(wave.trades), tally_threads,
                        {&trades, &partials_.address, &tallies_.address});
        context_.download(out.data(), tallies_, out.size_bytes());
    }

    Card card_;
    Compiler compiler_;
    KernelCache cache_;
    unsigned threads_;
    Context context_;
    std::map<std::string, Function> by_source_;
    std::map<std::shared_ptr<const Kernel>, const Function*> by_kernel_;
    const Function* tally_ = &by_source_[tally_source];
    Buffer sobol_;
    Buffer data_;
    Buffer partials_;
    Buffer tallies_;
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(int ordinal, unsigned threads,
                                        const std::filesystem::path& cache) {
    return std::make_unique<GpuDevice>(ordinal, threads, cache);
}

}  // namespace ulam
