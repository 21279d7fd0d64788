#include "api/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/rank_group.hpp"
#include "engine/cpu/cpu_device.hpp"
#include "engine/runtime/heartbeat.hpp"
#include "engine/runtime/parallel.hpp"
#include "engine/runtime/profile.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "engine/workers/checkpoint.hpp"
#include "engine/workers/local_group.hpp"
#include "gpu/gpu_device.hpp"
#include "gpu/inventory.hpp"

namespace ulam {
namespace {

/// What starting and stopping CUDA costs, and what one round trip costs once it has started.
constexpr double cold_gpu_seconds = 0.4;
constexpr double warm_gpu_seconds = 2e-4;
/// A second card is worth its cost where the first would take several times as long.
constexpr double cores_before_second_card = 5000;
/// What a job's buffers on a card may grow to.
constexpr std::size_t room_of_a_rank = std::size_t{2} << 30;

/// Ranks on one machine that are not bound to their cores would each take them all.
unsigned threads_of_rank(unsigned requested, const Ranks* ranks) {
    if (requested > 0 || !ranks) return thread_count(requested);
    return std::clamp(std::thread::hardware_concurrency() / ranks->local_size, 1U, thread_count(0));
}

/// One call's hold on an engine.
class Turn {
public:
    Turn(std::timed_mutex& mutex, std::atomic<std::thread::id>& caller)
        : lock_(mutex, std::defer_lock), caller_(caller) {
        if (caller == std::this_thread::get_id())
            throw InputError("an engine cannot be called from its own progress callback");
        // GCC 12's thread sanitizer does not see a lock that is timed by the steady clock.
        constexpr std::chrono::milliseconds patience(20);
        while (!lock_.try_lock_until(std::chrono::system_clock::now() + patience))
            Heartbeat::beat();
        caller = std::this_thread::get_id();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { caller_ = std::thread::id(); }

private:
    std::unique_lock<std::timed_mutex> lock_;
    std::atomic<std::thread::id>& caller_;
};

}  // namespace

Engine::Engine(DeviceChoice choice, unsigned threads, Ranks* ranks)
    : choice_(std::move(choice)), threads_(threads_of_rank(threads, ranks)), ranks_(ranks) {}

Engine::Engine(std::unique_ptr<Device> device, unsigned threads)
    : choice_{DeviceChoice::Kind::cpu}, threads_(thread_count(threads)), cpu_(std::move(device)) {}

Engine::Engine(std::vector<std::unique_ptr<Device>> devices, unsigned threads)
    : choice_{DeviceChoice::Kind::cpu},
      threads_(thread_count(threads)),
      others_(std::move(devices)) {
    if (others_.empty()) throw InputError("an engine needs a device");
    cpu_ = std::move(others_.front());
    others_.erase(others_.begin());
}

int Engine::card() const {
    if (!ranks_ || ranks_->local_rank == 0) return choice_.ordinal;
    if (choice_.all_cards) return static_cast<int>(ranks_->local_rank % gpu::find_cards().size());
    const std::size_t place = ranks_->local_rank % (choice_.others.size() + 1);
    return place == 0 ? choice_.ordinal : choice_.others[place - 1];
}

Device& Engine::cpu() {
    if (!cpu_) cpu_ = make_cpu_device(threads_);
    return *cpu_;
}

Device& Engine::gpu() {
    try {
        if (!gpu_) gpu_ = make_gpu_device(card(), threads_);
    } catch (const MachineError& error) {
        throw MachineError(std::string("no usable GPU: ") + error.what());
    }
    return *gpu_;
}

void Engine::start_other_cards() {
    if (has_started_others_) return;
    std::vector<int> ordinals = choice_.others;
    if (choice_.all_cards) {
        // Another model might round differently.
        const std::vector<gpu::Card> cards = gpu::find_cards();
        ordinals.clear();
        for (int i = 0; i < std::ssize(cards); ++i) {
            if (i != choice_.ordinal && cards[i].name == cards[choice_.ordinal].name)
                ordinals.push_back(i);
        }
    }
    std::vector<std::unique_ptr<Device>> devices(ordinals.size());
    parallel_for(devices.size(), devices.size(), [&](std::size_t i, unsigned) {
        devices[i] = make_gpu_device(ordinals[i], threads_);
    });
    others_ = std::move(devices);
    has_started_others_ = true;
}

double Engine::crossover() const {
    return threads_ * (ranks_ ? ranks_->size : 1) * (gpu_ ? warm_gpu_seconds : cold_gpu_seconds);
}

Engine::Chosen Engine::choose(const Guess& core_seconds) {
    if (choice_.kind == DeviceChoice::Kind::cpu) return {&cpu()};
    if (choice_.kind == DeviceChoice::Kind::gpu) return {&gpu()};
    if (!gpu::has_driver()) return {&cpu(), "chose the CPU: there is no GPU to use", false};
    try {
        const double seconds = core_seconds(planner_);
        if (seconds < crossover())
            return {&cpu(), "chose the CPU: this job is too small to repay starting a GPU", false};
        // Ranks cannot start a job again, so each makes sure of its room beforehand.
        if (has_other_ranks() && !gpu_) {
            gpu();
            if (gpu::free_bytes(card()) < room_of_a_rank) {
                gpu_.reset();
                return {&cpu(), "fell back to the CPU: the card is full", false};
            }
        }
        const double second_card = has_started_others_ ? warm_gpu_seconds : cold_gpu_seconds;
        return {&gpu(), "chose the GPU: this job is large enough to repay starting it",
                seconds > cores_before_second_card * second_card};
    } catch (const MachineError& error) {
        return {&cpu(), std::string("fell back to the CPU: ") + error.what(), false};
    }
}

RunInfo Engine::run(const Guess& core_seconds,
                    const std::function<void(const ExecutionContext&)>& job,
                    const OnProgress& on_progress) {
    const Heartbeat heartbeat([this, earlier = cancellations_.load()] {
        if (cancellations_ != earlier) throw Cancelled();
    });
    const Turn turn(turn_, caller_);
    const ThreadPool::Use use(&pool_);
    const Stopwatch stopwatch;
    const InPhase working(Phase::host);
    RunInfo run;
    try {
        run = run_on(choose(core_seconds), job, on_progress);
    } catch (const gpu::Unavailable& error) {
        if (!may_fall_back()) throw;
        // Whoever filled the card may want what is ours too.
        others_.clear();
        has_started_others_ = false;
        gpu_.reset();
        run = run_on({&cpu(), std::string("fell back to the CPU: ") + error.what(), false}, job,
                     on_progress);
    }
    run.seconds = stopwatch.seconds();
    const std::lock_guard lock(last_run_mutex_);
    return last_run_ = run;
}

bool Engine::may_fall_back() {
    return choice_.kind == DeviceChoice::Kind::automatic && !has_other_ranks() &&
           (!checkpoint_ || checkpoint_->release_hardware());
}

RunInfo Engine::run_on(Chosen chosen, const std::function<void(const ExecutionContext&)>& job,
                       const OnProgress& on_progress) {
    auto [device, reason, wants_others] = std::move(chosen);
    std::unique_ptr<WorkerGroup> workers;
    if (has_other_ranks()) {
        workers = std::make_unique<RankGroup>(*ranks_);
        if (std::ranges::count(ranks_->gather(device->kind()), device->kind()) < ranks_->size &&
            device == gpu_.get()) {
            device = &cpu();
            reason = "chose the CPU, as another rank did";
        }
    } else if (wants_others && !ranks_) {
        if (device == gpu_.get()) start_other_cards();
        if (!others_.empty()) workers = std::make_unique<LocalGroup>(others_);
    }
    std::string hardware = device->description();
    if (workers) hardware = fmt::format("{} × {}", workers->size(), hardware);
    if (checkpoint_) {
        checkpoint_->require_hardware(hardware);
        if (!workers) workers = std::make_unique<LocalGroup>(std::span(others_).first(0));
        workers->checkpoint = checkpoint_;
    }
    job({planner_, *device, threads_, on_progress, workers.get()});
    return {device->kind(), hardware, reason, 0,
            ranks_ ? std::optional(ranks_->size) : std::nullopt};
}

Price Engine::price_one(const Terms& terms, const Market& market, const Settings& settings) {
    const Trade trade = {"", terms};
    Outcome outcome = std::move(price({&trade, 1}, market, settings).valuation.trades.front());
    if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
    return std::get<Price>(std::move(outcome));
}

PricedBook Engine::price(std::span<const Trade> trades, const Market& market,
                         const Settings& settings, const OnProgress& on_progress) {
    check(settings);
    PricedBook priced;
    priced.run = run(
        [&](Planner& planner) {
            return gauge_core_seconds(trades, market, settings, crossover(),
                                      {planner, cpu(), threads_});
        },
        [&](const ExecutionContext& context) {
            priced.valuation = price_book(trades, market, settings, context);
        },
        on_progress);
    return priced;
}

}  // namespace ulam
