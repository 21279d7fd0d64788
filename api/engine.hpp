#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "api/cost.hpp"
#include "api/device_choice.hpp"
#include "api/ranks.hpp"
#include "engine/pricing/pricer.hpp"
#include "engine/runtime/thread_pool.hpp"

namespace ulam {

class Checkpoint;

struct PricedBook {
    Valuation valuation;
    RunInfo run;
};

/// Prices books, and keeps its devices, kernels and threads warm between them. Calls from several
/// threads take turns, since each uses the whole device.
class Engine {
public:
    /// 0 threads means all that the process may use. With `ranks`, which must outlive it, they
    /// share each job: every one must make the same calls, and gets the whole result.
    explicit Engine(DeviceChoice choice = {}, unsigned threads = 0, Ranks* ranks = nullptr);
    /// Prices everything on this device, or shares it among these.
    explicit Engine(std::unique_ptr<Device> device, unsigned threads = 0);
    explicit Engine(std::vector<std::unique_ptr<Device>> devices, unsigned threads = 0);

    /// A bad trade is refused, and the rest are priced. Throws `InputError` for bad settings,
    /// `MachineError` if the device fails or a GPU that was asked for cannot be used, `Cancelled`,
    /// and whatever `on_progress` throws. The engine can be used again after any of them.
    PricedBook price(std::span<const Trade> trades, const Market& market, const Settings& settings,
                     const OnProgress& on_progress = nullptr);
    /// Of one unit. It throws the `FieldError` that refuses the trade.
    Price price_one(const Terms& terms, const Market& market, const Settings& settings = {});

    /// About how long one core would take over a job. It is asked only under `Kind::automatic`.
    using Guess = std::function<double(Planner&)>;
    /// Any other job, on the device that suits its size. It throws as `price` does. If the card
    /// turns out to be full under `Kind::automatic`, `job` is called again for the CPU.
    RunInfo run(const Guess& core_seconds, const std::function<void(const ExecutionContext&)>& job,
                const OnProgress& on_progress = nullptr);

    /// From any thread: the calls that are running or waiting throw `Cancelled`. Later ones do not.
    void cancel() { ++cancellations_; }

    /// Later calls replay what it holds, and add to it. Null ends that. No call may be running.
    void keep_work_in(Checkpoint* checkpoint) { checkpoint_ = checkpoint; }

    /// Of the latest call that ended well.
    [[nodiscard]] RunInfo last_run() const {
        const std::lock_guard lock(last_run_mutex_);
        return last_run_;
    }

    [[nodiscard]] const DeviceChoice& choice() const { return choice_; }
    [[nodiscard]] unsigned threads() const { return threads_; }
    /// The first GPU that it would use. Throws `MachineError`.
    [[nodiscard]] int card() const;

private:
    struct Chosen {
        Device* device;
        std::string reason = {};
        bool wants_others = true;
    };

    Chosen choose(const Guess& core_seconds);
    /// Returns the `RunInfo` but for its time.
    RunInfo run_on(Chosen chosen, const std::function<void(const ExecutionContext&)>& job,
                   const OnProgress& on_progress);
    /// After a job has found the card unavailable: whether it may start again on the CPU.
    bool may_fall_back();
    [[nodiscard]] bool has_other_ranks() const { return ranks_ && ranks_->size > 1; }
    /// The seconds of one core above which a GPU is quicker.
    [[nodiscard]] double crossover() const;
    Device& cpu();
    Device& gpu();
    void start_other_cards();

    DeviceChoice choice_;
    unsigned threads_;
    Ranks* ranks_ = nullptr;
    Checkpoint* checkpoint_ = nullptr;
    RunInfo last_run_;
    mutable std::mutex last_run_mutex_;
    Planner planner_;
    ThreadPool pool_;
    std::unique_ptr<Device> cpu_;
    std::unique_ptr<Device> gpu_;
    std::vector<std::unique_ptr<Device>> others_;
    bool has_started_others_ = false;

    std::timed_mutex turn_;
    std::atomic<std::thread::id> caller_;
    std::atomic<std::uint64_t> cancellations_ = 0;
};

}  // namespace ulam
