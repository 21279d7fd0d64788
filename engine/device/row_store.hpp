#pragma once

#include "engine/device/device.hpp"
#include "engine/rows/draws.hpp"

namespace ulam {

/// A simulation under `Sampling::given`, whose `streams` are positions among a `Draws`' motions.
struct Traced {
    const Simulation* simulation;
    /// Where it writes on the device: by event, then output, then path.
    float* outputs;
};

/// Traces with their motions laid out.
struct TracedRows {
    TracedRows(const rows::Draws& draws, std::span<const Traced> traces);

    rows::DrawLayout layout;
    /// The traces' own, but their `streams` are the motions' first rows.
    std::vector<Simulation> simulations;
};

/// A device's memory, and the work that it does there on rows. Work runs in the order it is asked
/// for, and any call may throw `MachineError`.
class RowStore {
public:
    RowStore(std::size_t paths, std::uint64_t seed) : paths_(paths), seed_(seed) {}
    RowStore(const RowStore&) = delete;
    RowStore& operator=(const RowStore&) = delete;
    virtual ~RowStore() = default;

    [[nodiscard]] std::size_t paths() const { return paths_; }

    /// The bytes that are worth taking for a batch of trades while they are regressed, and for what
    /// is kept of many batches. No result depends on them.
    struct Room {
        std::size_t scratch;
        std::size_t kept;
    };
    [[nodiscard]] virtual Room room() const = 0;

    /// The memory must not outlive the store.
    virtual std::shared_ptr<std::byte> allocate(std::size_t bytes) = 0;
    virtual void zero(void* to, std::size_t bytes) = 0;
    virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
    virtual void download(void* to, const void* from, std::size_t bytes) = 0;

    /// Makes the draws, a few paths at a time, and runs the simulations on them.
    virtual void trace(const rows::Draws& draws, std::span<const Traced> traces) = 0;
    /// Fits trades that have been surveyed.
    virtual void regress(std::span<const rows::Fit> fits) = 0;

    /// Runs the tasks of a stage before `Stage::fit`, and returns so many results.
    template <class Task, class Item = char>
    std::vector<double> run(rows::Stage stage, const std::vector<Task>& tasks, std::size_t results,
                            const std::vector<Item>& items = {},
                            std::span<const rows::Formula> formulas = {}) {
        if (tasks.empty()) return std::vector<double>(results);
        return run({stage, tasks.size(), std::as_bytes(std::span(tasks)),
                    std::as_bytes(std::span(items)), formulas, results});
    }

protected:
    struct Tasks {
        rows::Stage stage;
        std::size_t count;
        std::span<const std::byte> tasks;
        std::span<const std::byte> items;
        std::span<const rows::Formula> formulas;
        std::size_t results;
    };
    virtual std::vector<double> run(const Tasks& tasks) = 0;

    std::size_t paths_;
    std::uint64_t seed_;
};

}  // namespace ulam
