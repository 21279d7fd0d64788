#pragma once

#include <memory>
#include <span>

#include "api/cost.hpp"
#include "engine/pricer.hpp"

namespace ulam {

struct DeviceChoice {
    enum class Kind : std::uint8_t { automatic, cpu, gpu };
    Kind kind = Kind::automatic;
    int ordinal = 0;
};

struct PricedBook {
    Valuation valuation;
    RunInfo run;
};

/// Prices books, and keeps its devices and kernels warm between them. For one thread at a time.
class Engine {
public:
    /// 0 threads means all that the process may use.
    explicit Engine(DeviceChoice choice = {}, unsigned threads = 0);
    /// Prices everything on this device.
    explicit Engine(std::unique_ptr<Device> device, unsigned threads = 0);

    /// A bad trade is refused, and the rest are priced. Throws `InputError` for bad settings, and
    /// `MachineError` if the device fails or a GPU that was asked for cannot be used.
    PricedBook price(std::span<const Trade> trades, const Market& market, const Settings& settings,
                     const OnProgress& on_progress = nullptr);

    /// About how long one core would take over a job. It is asked only under `Kind::automatic`.
    using Guess = std::function<double(Planner&)>;
    /// Any other job, on the device that suits its size. Throws `MachineError`, as `price` does.
    RunInfo run(const Guess& core_seconds, const std::function<void(const Workshop&)>& job,
                const OnProgress& on_progress = nullptr);

    [[nodiscard]] const DeviceChoice& choice() const { return choice_; }
    [[nodiscard]] unsigned threads() const { return threads_; }

private:
    Device& choose(const Guess& core_seconds, std::string& reason);
    /// The seconds of one core above which a GPU is quicker.
    [[nodiscard]] double crossover() const;
    Device& cpu();
    Device& gpu();

    DeviceChoice choice_;
    unsigned threads_;
    Planner planner_;
    std::unique_ptr<Device> cpu_;
    std::unique_ptr<Device> gpu_;
};

}  // namespace ulam
