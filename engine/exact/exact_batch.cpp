#include "engine/exact/exact_batch.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "engine/runtime/heartbeat.hpp"
#include "engine/runtime/parallel.hpp"

namespace ulam {
namespace {

/// The first batch is small, since the device waits for it. Each later one is twice the last.
constexpr std::size_t first_posed_bytes = std::size_t{4} << 20;
constexpr std::size_t most_posed_bytes = std::size_t{128} << 20;

/// One thread's work: some shifts of one request.
struct ExactTask {
    ExactRequest* request;
    std::size_t first;
    std::size_t count;
    /// The shift to begin with. Threads that began with the same one would wait for one table.
    std::size_t offset;
    exact::PendingValues values = {};

    [[nodiscard]] std::size_t shift_at(std::size_t place) const {
        return first + (offset + place) % count;
    }
};

/// Each shift may make a table, and a batch ends only between tasks.
std::size_t most_shifts_of(const ExactTrade& trade) {
    constexpr std::size_t most = 256;
    constexpr std::size_t most_table_spans = 640;
    const std::optional<QuotedSurface>& surface = trade.vanilla().surface;
    return surface
               ? std::clamp<std::size_t>(most_table_spans / (surface->times.size() + 1), 1, most)
               : most;
}

/// Whether two trades seem to be on one underlying. Only speed depends on it.
bool share_tables(const ExactTrade& one, const ExactTrade& other) {
    return one.vanilla().forward.spot == other.vanilla().forward.spot;
}

/// A GPU's batch lasts as long as its longest solve, so those with many dates go together. Requests
/// that read tables keep their order, which lets neighbours share them.
std::vector<ExactRequest*> longest_first(std::span<ExactRequest* const> requests) {
    std::vector<ExactRequest*> order(requests.begin(), requests.end());
    std::ranges::stable_sort(order, std::greater(), [](const ExactRequest* request) {
        const exact::Vanilla& vanilla = request->trade.vanilla();
        return vanilla.surface ? 0 : vanilla.dates.size();
    });
    return order;
}

class ExactBatcher {
public:
    ExactBatcher(std::span<ExactRequest* const> requests, const ExecutionContext& context)
        : context_(context) {
        std::size_t first_alike = 0;
        for (ExactRequest* request : longest_first(requests)) {
            if (!tasks_.empty() && !share_tables(tasks_.back().request->trade, request->trade))
                order_by_shifts(std::exchange(first_alike, tasks_.size()));
            const std::size_t count = request->values.size();
            // Each part plans the trade's grids again, so there are no more than the threads need.
            const std::size_t parts = std::max(
                (count + most_shifts_of(request->trade) - 1) / most_shifts_of(request->trade),
                std::min(std::size_t{2} * context.threads / requests.size(), count / 16));
            for (std::size_t part = 0; part < parts; ++part) {
                const std::size_t first = count * part / parts;
                tasks_.push_back({request, first, count * (part + 1) / parts - first,
                                  request->trade.vanilla().surface ? 7 * tasks_.size() : 0});
            }
        }
        order_by_shifts(first_alike);
    }

    void run() {
        const bool overlaps = context_.works_beside_device();
        std::span<ExactTask> solved;
        for (std::span<ExactTask> posed = pose(); !posed.empty();) {
            std::span<ExactTask> next;
            alongside(
                overlaps && (next_task_ < tasks_.size() || !solved.empty()), [&] { solve(posed); },
                [&] {
                    finish(solved);
                    next = pose();
                });
            solved = std::exchange(posed, next);
            if (context_.on_progress)
                context_.on_progress(static_cast<double>(solved.end() - std::span(tasks_).begin()) /
                                     static_cast<double>(tasks_.size()));
        }
        finish(solved);
    }

private:
    /// Brings together the tasks from `first` on that have the same shifts. Then their tables are
    /// made once, and go to the device once.
    void order_by_shifts(std::size_t first) {
        std::ranges::stable_sort(std::span(tasks_).subspan(first), {}, &ExactTask::first);
    }

    std::span<ExactTask> pose() {
        const std::size_t first = next_task_;
        const ir::TableCache& tables = context_.planner.tables();
        const std::size_t made_before = tables.bytes_made();
        std::atomic<std::size_t> next = first;
        std::atomic<std::size_t> bytes = 0;
        const auto threads =
            static_cast<unsigned>(std::min<std::size_t>(context_.threads, tasks_.size() - first));
        parallel_for(threads, threads, [&](std::size_t, unsigned) {
            while (bytes + (tables.bytes_made() - made_before) < batch_bytes_ || next == first) {
                const std::size_t i = next++;
                if (i >= tasks_.size()) return;
                Heartbeat::beat();
                ask(tasks_[i]);
                bytes += tasks_[i].values.bytes();
            }
        });
        next_task_ = std::min<std::size_t>(next, tasks_.size());
        batch_bytes_ = std::min(2 * batch_bytes_, most_posed_bytes);
        return std::span(tasks_).subspan(first, next_task_ - first);
    }

    void ask(ExactTask& task) {
        ExactRequest& request = *task.request;
        ExactTrade trade = request.trade;
        Shift shift;
        for (std::size_t i = 0; i < task.count; ++i) {
            const std::size_t which = task.shift_at(i);
            try {
                request.read_shift(which, shift);
                trade.ask(shift, task.values);
            } catch (const FieldError& error) {
                task.values.add({});
                const std::lock_guard lock(mutex_);
                if (!request.failure || which < request.failure->first)
                    request.failure.emplace(which, error);
            }
        }
    }

    void solve(std::span<ExactTask> tasks) const {
        std::vector<pde::Problem*> problems;
        for (ExactTask& task : tasks) {
            for (pde::Problem& problem : task.values.problems) problems.push_back(&problem);
        }
        if (!problems.empty()) context_.device.solve(problems);
    }

    void finish(std::span<ExactTask> tasks) const {
        parallel_for(tasks.size(), context_.threads, [&](std::size_t i, unsigned) {
            ExactTask& task = tasks[i];
            for (std::size_t place = 0; place < task.count; ++place)
                task.request->values[task.shift_at(place)] = task.values[place];
            task.values = {};
        });
    }

    const ExecutionContext& context_;
    std::vector<ExactTask> tasks_;
    std::size_t next_task_ = 0;
    std::size_t batch_bytes_ = first_posed_bytes;
    std::mutex mutex_;
};

}  // namespace

void value_exactly(std::span<ExactRequest* const> requests, const ExecutionContext& context) {
    ExactBatcher(requests, context).run();
}

}  // namespace ulam
